import { loadLosslessJson } from "../packages/on-demand.cjs";

// JSON that keeps every digit. Use it wherever the text may hold users' data: params, results, bodies, definitions.
// A number that a double can't hold is "wide": a whole one is a `bigint`, and any other is a `WideDecimal`.

/** Making a `bigint` takes more than linear time, so a longer number is kept as its digits. */
const MAX_BIGINT_DIGITS = 1000;
/** A number with 16 digits, or with a three-digit exponent. A false match inside a string only costs time. */
const MAY_BE_WIDE = /(?:^|[\s:,[])-?(?:[\d.]{16}|[\d.]+[eE][+-]?\d{3})/;

/** Lets `writeJson` learn that `JSON.stringify` met a `WideDecimal`, without looking at each value itself. */
let decimalsWritten = 0;

/** A number with more digits than a double holds, such as 12345678901234567.89. */
export class WideDecimal {
  readonly digits: string;

  constructor(digits: string) {
    this.digits = digits;
  }

  toString(): string {
    return this.digits;
  }

  valueOf(): number {
    return Number(this.digits);
  }

  toJSON(): string {
    decimalsWritten++;
    return this.digits;
  }
}

export type Wide = bigint | WideDecimal;

export const isWide = (value: unknown): value is Wide => typeof value === "bigint" || value instanceof WideDecimal;

/** Whether a value is a list or a map. `typeof` alone would take a `WideDecimal` for a map. */
export const isCollection = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !(value instanceof WideDecimal);

export const isJsonNumber = (text: string): boolean => /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text);

const sameNumber = (a: string, b: string): boolean => a === b || loadLosslessJson().compareNumber(a, b) === 0;

/** The value of a number written as in JSON: a plain number if that loses nothing. */
export function readNumber(digits: string): number | Wide {
  const number = Number(digits);
  if (/^-?\d+$/.test(digits) && digits.length <= MAX_BIGINT_DIGITS)
    return Number.isSafeInteger(number) ? number : BigInt(digits);
  return Number.isFinite(number) && sameNumber(digits, String(number)) ? number : new WideDecimal(digits);
}

/** `JSON.parse` that keeps wide numbers. */
// biome-ignore lint/suspicious/noExplicitAny: it stands in for JSON.parse, whose callers know what they stored
export function readJson(json: string): any {
  if (!MAY_BE_WIDE.test(json)) return JSON.parse(json);
  return loadLosslessJson().parse(json, null, { parseNumber: readNumber, onDuplicateKey: ({ newValue }) => newValue });
}

/** `JSON.stringify` that writes wide numbers as numbers. */
export function writeJson(value: unknown, indent?: number): string {
  // Some applications give BigInt a `toJSON`, which would turn it into a string without a word.
  if (!("toJSON" in BigInt.prototype))
    try {
      const before = decimalsWritten;
      const json = JSON.stringify(value, null, indent);
      if (decimalsWritten === before) return json;
    } catch {
      // It met a bigint. Any other failure happens again below.
    }
  // Each wide number is written as a string with a mark that no data can hold, and then loses its quotes.
  const mark = crypto.randomUUID();
  function marked(this: Record<string, unknown>, key: string, item: unknown): unknown {
    const wide = isWide(item) ? item : this[key];
    return isWide(wide) ? `${mark}${wide}` : item;
  }
  return JSON.stringify(value, marked, indent)?.replace(new RegExp(`"${mark}([^"]+)"`, "g"), "$1");
}

/** A copy of a JSON value with each wide number replaced. */
function mapWide(value: unknown, replace: (wide: Wide) => unknown): unknown {
  if (isWide(value)) return replace(value);
  if (!isCollection(value)) return value;
  if (Array.isArray(value)) return value.map((item) => mapWide(item, replace));
  const copy: Record<string, unknown> = { ...value };
  for (const key in copy) copy[key] = mapWide(copy[key], replace);
  return copy;
}

/**
 * A copy as functions and modules see it, made of JavaScript's own types. A wide fraction becomes text, unless it is
 * only a double printed in full, as many programs print 0.1: 0.10000000000000001.
 */
export const forScript = <T>(value: T): T => mapWide(value, wideForScript) as T;

function wideForScript(wide: Wide): unknown {
  if (typeof wide === "bigint") return wide;
  const number = Number(wide);
  return Number.isFinite(number) && sameNumber(wide.digits, number.toPrecision(17)) ? number : wide.digits;
}
