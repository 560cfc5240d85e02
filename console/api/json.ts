import { isSafeNumber, LosslessNumber, parse, stringify } from "lossless-json";

// JSON that keeps every digit. A number that a double would round is held as a `LosslessNumber`.

export type Json = Record<string, unknown>;

export const isWide = (value: unknown): value is LosslessNumber => value instanceof LosslessNumber;

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isWide(value);

export const exactNumber = (digits: string): number | LosslessNumber =>
  isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits);

export const readJson = <T>(text: string): T => parse(text, null, exactNumber) as T;
export const writeJson = (value: unknown, indent?: number): string => stringify(value, null, indent) ?? "";

/** The order of an object's keys makes no difference, and neither does a key whose value is undefined. */
export function same(a: unknown, b: unknown): boolean {
  if (isObject(a) && isObject(b)) return Object.keys({ ...a, ...b }).every((key) => same(a[key], b[key]));
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => same(item, b[at]));
  return a === b || (isWide(a) && isWide(b) && String(a) === String(b));
}
