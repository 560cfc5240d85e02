import { text } from "../../language/text.ts";
import { badValue } from "../error.ts";

const FIRST_YEAR = 1970;
export const LAST_YEAR = 9999;

/** The years that a timing is limited to, as ranges with both ends included. */
export type Years = { from: number; to: number; step: number }[];

/** Reads "2027", "2027-2030", "2028/2" and lists of them. Null stands for every year. */
export function parseYears(source: string, field: string): Years | null {
  if (source === "*") return null;
  return source.split(",").map((item) => {
    const [, star, first, last, stride] = /^(?:(\*)|(\d{4})(?:-(\d{4}))?)(?:\/(\d{1,4}))?$/.exec(item.trim()) ?? [];
    const from = star ? FIRST_YEAR : Number(first);
    const to = Number(last ?? (star || stride ? LAST_YEAR : from));
    const step = Number(stride ?? 1);
    if (from >= FIRST_YEAR && from <= to && step > 0) return { from, to, step };
    const form = text("years since 1970, written like 2027, 2027-2030 or *", "годы от 1970 вида 2027, 2027-2030 или *");
    throw badValue(field, item, form);
  });
}

export const hasYear = (years: Years, year: number): boolean =>
  years.some(({ from, to, step }) => year >= from && year <= to && (year - from) % step === 0);
