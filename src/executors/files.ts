// The folders in which an attempt's processes leave files, and find those of upstream runs.

import { randomUUID } from "node:crypto";
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  opendirSync,
  openSync,
  readdirSync,
  readSync,
  rmdirSync,
  writeFileSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { sized } from "../language/size.ts";
import type { AttemptContext, Outcome } from "../model/runs/attempt.ts";
import { ExplainedFailure, errorIn, ownError } from "../model/runs/error-words.ts";
import { BLOCK_BYTES, type FileChunk, type FileSource, MAX_FILES, MAX_FILES_BYTES } from "../model/runs/log.ts";
import { pack, unpack } from "../model/runs/packing.ts";
import { failed, messageOf } from "./outcomes.ts";
import type { RunnerClient } from "./runner/client.ts";
import type { MaskedLog } from "./secrets/masked-log.ts";
import type { Masker } from "./secrets/masker.ts";

export interface FoundFile {
  name: string;
  path: string;
  size: number;
}

/** So many things that are not files are named in the log. */
const MOST_NAMED = 10;
const SMALL_FOLDER_BYTES = 4096;

/** A key's slashes make folders, unless that would lead anywhere else. */
const folderOf = (key: string): string =>
  key.split("/").some((part) => /^\.{0,2}$/.test(part)) ? key.replaceAll("/", "%2F") : key;

/** It follows no link, and doesn't wait for a pipe's writer, even if a job has just put one in the file's place. */
export function openPlain(path: string): number {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  if (fstatSync(fd).isFile()) return fd;
  closeSync(fd);
  throw new Error(`${path} is not a plain file`);
}

/** The plain files of a folder by name, up to one more than may be stored, and a few names of other things. */
function contentsOf(folder: string): { files: FoundFile[]; others: string[] } {
  const [files, others]: [FoundFile[], string[]] = [[], []];
  const own = lstatSync(folder, { throwIfNoEntry: false });
  if (!own?.isDirectory()) return { files, others };
  const entries = opendirSync(folder);
  try {
    for (let entry = entries.readSync(); entry && files.length <= MAX_FILES; entry = entries.readSync()) {
      const path = join(folder, entry.name);
      const found = entry.isFile() ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
      // A job of another user must not have us read, through a hard link, what it can't read itself.
      if (found && (found.nlink === 1 || found.uid === own.uid))
        files.push({ name: entry.name, path, size: found.size });
      else if (others.length < MOST_NAMED) others.push(entry.name);
    }
  } finally {
    entries.closeSync();
  }
  return { files: files.sort((a, b) => (a.name < b.name ? -1 : 1)), others };
}

/** All the steps of an attempt share these. Nothing is made until a process or an e-mail needs it. */
export class AttemptFiles {
  readonly #context: AttemptContext;
  readonly #runner: RunnerClient;
  readonly #log: MaskedLog;
  readonly #secrets: Masker;
  /** The names of given files that hold a secret of another attempt. A copy under such a name holds it too. */
  readonly #secret_names = new Set<string>();
  #own: string | undefined;
  #upstream: string | undefined;
  #filling: Promise<void> | undefined;
  /** Whether it lacks some of what earlier attempts made, so that it must not take the place of theirs. */
  #incomplete = false;

  constructor(context: AttemptContext, runner: RunnerClient, log: MaskedLog, secrets: Masker) {
    this.#context = context;
    this.#runner = runner;
    this.#log = log;
    this.#secrets = secrets;
  }

  /** The variables that name the folders. */
  async environment(): Promise<Record<string, string>> {
    const own = await this.#open();
    return { TICKWELL_FILES: own, ...(this.#upstream && { TICKWELL_UPSTREAM_FILES: this.#upstream }) };
  }

  /** What its steps have made so far, and then the files of upstream runs, with their keys. */
  async list(): Promise<(FoundFile & { key?: string })[]> {
    const own = contentsOf(await this.#open()).files;
    const keys = Object.keys(this.#context.upstream);
    return [...own, ...keys.flatMap((key) => contentsOf(this.#folderFor(key)).files.map((file) => ({ ...file, key })))];
  }

  /** Stores the files with the attempt, and removes the folders. It gives a failure if they can't be stored. */
  async collect(outcome: Outcome): Promise<Outcome> {
    if (!this.#filling && !this.#context.file_sources?.some(({ key }) => key === null)) return outcome;
    try {
      // A failure to fill the folders is in the outcome already.
      await (this.#filling?.catch(() => {}) ?? this.#open());
      if (this.#own && isEmpty(this.#own)) {
        this.#runner.discard(this.#own);
        this.#own = undefined;
      }
      if (this.#own && !this.#incomplete) await this.#keepAll(this.#own);
      return outcome;
    } catch (error) {
      const said = error instanceof ExplainedFailure ? error.said : ownError("files_not_stored", messageOf(error));
      this.#note(errorIn("en", said));
      if (outcome.status === "error") return { ...outcome, error: [outcome.error, said] };
      return failed(error instanceof ExplainedFailure ? "permanent" : "unknown", said);
    } finally {
      for (const folder of [this.#own, this.#upstream])
        if (folder && existsSync(folder)) await rm(folder, { recursive: true, force: true }).catch(() => {});
    }
  }

  async #open(): Promise<string> {
    this.#filling ??= this.#fill();
    await this.#filling;
    const own = String(this.#own);
    // An earlier step may have removed it.
    if (!existsSync(own)) mkdirSync(own, { recursive: true, mode: 0o700 });
    return own;
  }

  async #fill(): Promise<void> {
    const keys = Object.keys(this.#context.upstream);
    this.#own = this.#runner.newFolder();
    // A job of another user must be able to read it. Nobody else can learn its name.
    if (keys.length > 0) this.#upstream = join(this.#runner.workspace(), randomUUID());
    for (const key of keys) mkdirSync(this.#folderFor(key), { recursive: true, mode: 0o755 });
    for (const source of this.#context.file_sources ?? []) {
      this.#incomplete ||= source.key === null;
      await this.#fetch(source, source.key === null ? this.#own : this.#folderFor(source.key));
      if (source.key === null) this.#incomplete = this.#context.signal.aborted;
    }
  }

  #folderFor(key: string): string {
    return join(String(this.#upstream), folderOf(key));
  }

  async #fetch({ key, gone, ...attempt }: FileSource, folder: string): Promise<void> {
    const whose = key === null ? ownError("earlier_attempt") : `"${key}"`;
    if (gone) throw new ExplainedFailure(ownError("files_removed", whose));
    const lacking = new Map<string, number>();
    for (let last: FileChunk | undefined; ; await breathe()) {
      const after = last && { name: last.name, position: last.position };
      const chunks = await this.#context.readFiles({ ...attempt, after });
      if (chunks.length === 0) break;
      for (last of chunks) {
        writeFileSync(join(folder, last.name), unpack(last.packed), { flag: "a", mode: 0o644 });
        if (last.secret) this.#secret_names.add(last.name);
        lacking.set(last.name, (lacking.get(last.name) ?? last.total) - last.size);
      }
    }
    const [broken] = [...lacking].find(([, bytes]) => bytes !== 0) ?? [];
    if (broken) throw new ExplainedFailure(ownError("file_incomplete", broken, whose));
  }

  async #keepAll(folder: string): Promise<void> {
    const { files, others } = contentsOf(folder);
    for (const name of others) this.#note(`"${name}" in TICKWELL_FILES is not a plain file, and is not stored.`);
    const bytes = files.reduce((sum, { size }) => sum + size, 0);
    if (files.length > MAX_FILES) throw new ExplainedFailure(ownError("too_many_files", MAX_FILES));
    if (bytes > MAX_FILES_BYTES) throw new ExplainedFailure(ownError("files_too_large", sized(MAX_FILES_BYTES), bytes));
    for (const file of files) await this.#keep(file);
  }

  async #keep({ name, path, size: total }: FoundFile): Promise<void> {
    const block = Buffer.allocUnsafe(Math.min(total, BLOCK_BYTES));
    const holdsSecret = this.#secrets.scanner();
    const fd = openPlain(path);
    try {
      let position = 0;
      let secret = this.#secret_names.has(name);
      do {
        const size = total && readSync(fd, block, 0, Math.min(block.length, total - position), position);
        if (size === 0 && total > 0) throw new Error(`"${name}" changed while it was read`);
        const bytes = block.subarray(0, size);
        // Masking would spoil the file for those who need it, so it is marked instead.
        secret ||= holdsSecret(bytes);
        this.#context.keepFile({ name, total, position, size, packed: pack(bytes), secret: secret ? 1 : 0 });
        position += size;
        await breathe();
      } while (position < total);
    } finally {
      closeSync(fd);
    }
  }

  #note(line: string): void {
    this.#log.write(`${/(^|\n)$/.test(this.#log.tail) ? "" : "\n"}${line}\n`);
    this.#log.flush();
  }
}

/** Most jobs leave nothing, and this is then all that their folder costs. */
function isEmpty(folder: string): boolean {
  try {
    // A folder that has grown is not listed, since a job may have put millions of files there.
    return lstatSync(folder).size <= SMALL_FOLDER_BYTES && readdirSync(folder).length === 0;
  } catch {
    return isRemovedEmpty(folder);
  }
}

/** Another user's folder may be closed to us. Removing it then tells whether it was empty. */
function isRemovedEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}
