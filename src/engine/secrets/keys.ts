// This folder has the keys that encrypt stored secrets (this file), and takes a secret from the database to one
// attempt.

import { hkdfSync, randomBytes } from "node:crypto";
import { closeSync, fsyncSync, mkdirSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { text } from "../../language/text.ts";
import { decrypt, encrypt } from "../../model/encryption.ts";
import { conflict } from "../../model/errors.ts";
import { KEY_VARIABLE, type SecretEntry } from "../../model/secrets/secret.ts";
import type { SealedSecret } from "../../store/secrets/secrets.ts";

const MIN_KEY_LENGTH = 32;

export interface Key {
  id: string;
  bytes: Buffer;
}

type Named = Pick<SecretEntry, "name" | "team">;

const derive = (phrase: string, purpose: string, length: number): Buffer =>
  Buffer.from(hkdfSync("sha256", phrase, "tickwell secrets", purpose, length));

const keyOf = (phrase: string): Key => ({
  id: derive(phrase, "id", 8).toString("hex"),
  bytes: derive(phrase, "key", 32),
});

/** `\s` also matches a byte order mark. */
const phrasesIn = (list: string): string[] => list.split(/[\s,]+/).filter(Boolean);

/** The name and the team are authenticated too, so a value that is copied to another row doesn't open there. */
const labelOf = ({ name, team }: Named): string => JSON.stringify([team, name]);

export function seal(key: Key, secret: Named, value: string): Pick<SealedSecret, "key_id" | "sealed"> {
  return { key_id: key.id, sealed: encrypt(key.bytes, value, labelOf(secret)) };
}

/** The keys that this process has: those it was given, then those in its file. The first is the newest. */
export class SecretKeys {
  /** Null for a database in memory, whose key needs to last no longer than it does. */
  readonly file: string | null;
  private readonly given: string[];
  private filed: string[] = [];
  private keys: Key[];

  constructor(given: string, file: string | null) {
    this.file = file;
    this.given = phrasesIn(given);
    this.keys = this.given.map(keyOf);
    this.reload();
  }

  get ids(): string[] {
    return this.keys.map((key) => key.id);
  }

  find(id: string): Key | undefined {
    return this.keys.find((key) => key.id === id);
  }

  /** The first key that was given, if any was. */
  newestGiven(): Key | undefined {
    const [phrase] = this.given;
    if (phrase === undefined) return undefined;
    if (phrase.length >= MIN_KEY_LENGTH) return keyOf(phrase);
    throw conflict(
      "secrets_key",
      text(
        `${KEY_VARIABLE} is too short: a key has at least ${MIN_KEY_LENGTH} characters. Make one with "openssl rand -base64 32".`,
        `${KEY_VARIABLE} слишком короткий: в ключе не меньше ${MIN_KEY_LENGTH} символов. Создайте его командой «openssl rand -base64 32».`,
      ),
    );
  }

  newestFiled(): Key | undefined {
    return this.keys[this.given.length];
  }

  /** A file that can't be read holds no key, and whatever needs one says so. */
  reload(): void {
    try {
      if (this.file) this.hold(phrasesIn(readFileSync(this.file, "utf8")));
    } catch {
      this.hold([]);
    }
  }

  /** Puts a new key at the top of the file. The old ones stay, for earlier backups and in case the change fails. */
  make(): Key {
    const phrase = randomBytes(32).toString("base64url");
    this.hold(this.file ? prepend(this.file, phrase) : [phrase, ...this.filed]);
    return keyOf(phrase);
  }

  /** Null if its key is not here, or it has been tampered with. */
  open(secret: SealedSecret): string | null {
    return this.decrypt(secret.key_id, secret.sealed, labelOf(secret));
  }

  decrypt(key_id: string, sealed: string, label: string): string | null {
    // Another process on this data folder may have just made the key.
    if (!this.find(key_id)) this.reload();
    const key = this.find(key_id);
    try {
      return key ? decrypt(key.bytes, sealed, label) : null;
    } catch {
      return null;
    }
  }

  private hold(filed: string[]): void {
    if (filed.join() === this.filed.join()) return;
    this.filed = filed;
    this.keys = [...this.given, ...filed].map(keyOf);
  }
}

/** The key is safely on the disk before anything is encrypted with it. Gives all the file's keys. */
function prepend(file: string, phrase: string): string[] {
  const draft = `${file}.new`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    // "a+" reads a missing file as empty, and fails on one that is there but can't be read.
    const phrases = [phrase, ...phrasesIn(readFileSync(file, { encoding: "utf8", flag: "a+" }))];
    rmSync(draft, { force: true });
    writeFileSync(draft, `${phrases.join("\n")}\n`, { mode: 0o600, flag: "wx", flush: true });
    renameSync(draft, file);
    const folder = openSync(dirname(file), "r");
    fsyncSync(folder);
    closeSync(folder);
    return phrases;
  } catch (error) {
    const { message } = error as Error;
    throw conflict(
      "secrets_key",
      text(
        `Can't write the key of the stored secrets (${message}). Mend that, or set ${KEY_VARIABLE}.`,
        `Не удалось записать ключ хранимых секретов (${message}). Исправьте это или задайте ${KEY_VARIABLE}.`,
      ),
    );
  }
}
