// This folder gives an attempt the secrets that it names, and masks them in its log, its result and its error.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { CONNECTION, type HandedSecret, type SecretUse } from "../../model/secrets/secret.ts";
import { ExplainedFailure } from "../outcomes.ts";
import { SECRET_PREFIX } from "./own.ts";

const MASK = "***";
/** A shorter piece of a secret would match ordinary text, and gives little away. */
const MIN_FRAGMENT = 6;

export const escapeXml = (value: string): string =>
  value.replace(/[<>&"']/g, (sign) => `&${{ "<": "lt", ">": "gt", "&": "amp", '"': "quot" }[sign] ?? "apos"};`);

/** The characters that the value alone decides, at each of the three offsets it can have in a longer base64 text. */
function base64Fragments(value: string): string[] {
  const bytes = Buffer.byteLength(value);
  return [0, 1, 2].flatMap((offset) =>
    (["base64", "base64url"] as const).map((alphabet) =>
      Buffer.from(" ".repeat(offset) + value)
        .toString(alphabet)
        .slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes) * 4) / 3)),
    ),
  );
}

function spellings(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const component = encodeURIComponent(value);
  return [
    ...[value, escapeXml(value), json, ascii, ascii.replaceAll("/", "\\/")],
    ...[component, component.replaceAll("'", "%27"), encodeURI(value)],
    new URLSearchParams({ value }).toString().slice("value=".length),
    ...[Buffer.from(value).toString("base64"), Buffer.from(value).toString("base64url")],
    ...base64Fragments(value).filter((fragment) => fragment.length >= MIN_FRAGMENT),
  ];
}

/** The secrets that one attempt has read, and the means to keep them out of what it leaves behind. */
export class Secrets {
  readonly #folder: string | undefined;
  readonly #stored: HandedSecret[];
  /** The instance's own are read once for each attempt. Undefined stands for one that it doesn't have. */
  readonly #own = new Map<string, string | undefined>();
  /** Each value that has been read, and its name. */
  readonly #names = new Map<string, string>();
  readonly #spellings = new Set<string>();
  readonly #shortest: number;

  /** A value of fewer than `shortest` characters is not hidden. */
  constructor(folder: string | undefined, stored: HandedSecret[] = [], shortest = 1) {
    this.#shortest = shortest;
    this.#folder = folder;
    this.#stored = stored;
  }

  /** `reader` is the id of the script that names it. Steps of different teams may get different stored secrets. */
  read(name: string, reader = CONNECTION): string {
    if (!this.#own.has(name)) this.#own.set(name, process.env[SECRET_PREFIX + name] ?? this.#readFile(name));
    const value = this.#own.get(name) ?? this.#readStored(name, reader);
    if (this.#names.has(value)) return value;
    this.#names.set(value, name);
    this.hide(value);
    if (/^\w+:\/\//.test(value) && URL.canParse(value)) {
      // A webhook's address is secret for its path, which an error page may quote by itself.
      const url = new URL(value);
      const path = url.pathname + url.search;
      if (url.protocol.startsWith("http") && path.length >= MIN_FRAGMENT) this.hide(path);
      this.hidePassword(url);
    }
    return value;
  }

  /** For what arrives after the attempt that read them: hides each of these that this process has. */
  hideAll(uses: SecretUse[]): void {
    // The attempt may have read a stored value where this process has one of its own.
    for (const { value } of this.#stored) this.hide(value ?? "");
    for (const { name, reader } of uses)
      try {
        this.read(name, reader);
      } catch (error) {
        if (!(error instanceof ExplainedFailure)) throw error;
      }
  }

  #readFile(name: string): string | undefined {
    try {
      if (this.#folder) return new TextDecoder().decode(readFileSync(join(this.#folder, name))).replace(/\r?\n$/, "");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT")
        throw new ExplainedFailure(`Can't read the secret ${name}: ${(error as Error).message}.`);
    }
    return undefined;
  }

  #readStored(name: string, reader: string): string {
    const value = this.#stored.find((each) => each.name === name && each.reader === reader)?.value;
    if (value === null) throw new ExplainedFailure(`The stored secret ${name} can't be decrypted. Set it again.`);
    if (value !== undefined) return value;
    const file = this.#folder ? join(this.#folder, name) : `${name} in secrets_dir`;
    throw new ExplainedFailure(
      `The secret ${name} is not set. Store it, set TICKWELL_SECRET_${name}, or create the file ${file}.`,
    );
  }

  hide(value: string): void {
    if (value.trim().length >= this.#shortest) for (const spelling of spellings(value)) this.#spellings.add(spelling);
  }

  hidePassword(url: URL): void {
    for (const password of [url.password, percentDecode(url.password), url.searchParams.get("password") ?? ""])
      this.hide(password);
  }

  /** For an origin that is itself a secret: a name that tells it from other such origins. */
  nameFor(origin: string): string {
    const holder = [...this.#names].find(([value]) => value.replace(/\/$/, "").toLowerCase() === origin);
    return holder ? `secrets.${holder[1]}` : this.mask(origin);
  }

  /** Where secrets lie in the text: in order, and joined where they overlap. */
  #spans(text: string): [number, number][] {
    const found: [number, number][] = [];
    for (const spelling of this.#spellings)
      for (let at = text.indexOf(spelling); at >= 0; at = text.indexOf(spelling, at + spelling.length))
        found.push([at, at + spelling.length]);
    const spans: [number, number][] = [];
    for (const span of found.sort((a, b) => a[0] - b[0])) {
      const last = spans.at(-1);
      if (last && span[0] < last[1]) last[1] = Math.max(last[1], span[1]);
      else spans.push(span);
    }
    return spans;
  }

  /** Also makes the text storable: no NUL, and no half of a surrogate pair. */
  mask(text: string): string {
    let masked = "";
    let at = 0;
    for (const [start, end] of this.#spans(text)) {
      masked += text.slice(at, start) + MASK;
      at = end;
    }
    return (masked + text.slice(at)).replace(/\0|\p{Surrogate}/gu, "\uFFFD");
  }

  /** How much of the text can be masked now. The rest may be the beginning of a secret. */
  settledLength(text: string): number {
    let length = text.length;
    for (const spelling of this.#spellings) {
      const first = spelling.charAt(0);
      let at = text.indexOf(first, text.length - spelling.length + 1);
      while (at >= 0 && at < length && !spelling.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
      if (at >= 0) length = Math.min(length, at);
    }
    if (length === text.length) return length;
    return this.#spans(text).find(([start, end]) => start < length && length < end)?.[0] ?? length;
  }

  /** How much of a text that follows a gap may be the end of a secret. */
  severedLength(text: string): number {
    let length = 0;
    for (const spelling of this.#spellings)
      for (let size = spelling.length - 1; size > length; size--)
        if (text.startsWith(spelling.slice(-size))) length = size;
    return this.#spans(text).find(([start, end]) => start < length && length < end)?.[1] ?? length;
  }
}
