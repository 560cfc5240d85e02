import { dayOf, type Month } from "../dates.ts";
import { mod } from "../units.ts";

/** One item of `days_off` or `working_days`, with both ends included. Yearly ends are numbers like 1224. */
export interface DateRange {
  yearly: boolean;
  from: number;
  to: number;
}

const LEAP_YEAR = 2000;

function readEnd(written: string): { yearly: boolean; value: number } | null {
  const [, year, month, date] = /^(?:(\d{4})-)?(\d\d)-(\d\d)$/.exec(written.trim()) ?? [];
  const day = dayOf(Number(year ?? LEAP_YEAR), Number(month), Number(date));
  return day === null ? null : { yearly: !year, value: year ? day : Number(month) * 100 + Number(date) };
}

/** Reads "2027-01-05", "12-24", or a range of either such as "12-20..01-04". Null if it is none of these. */
export function parseEntry(written: string): DateRange | null {
  const [first = "", last = first, extra] = written.split("..");
  const [from, to] = [readEnd(first), readEnd(last)];
  if (!from || !to || extra !== undefined || from.yearly !== to.yearly) return null;
  return from.yearly || from.value <= to.value ? { yearly: from.yearly, from: from.value, to: to.value } : null;
}

/** `month` is the one that holds the day. */
export function coversDay({ yearly, from, to }: DateRange, month: Month, day: number): boolean {
  const value = yearly ? (mod(month.index, 12) + 1) * 100 + day - month.first + 1 : day;
  return from <= to ? value >= from && value <= to : value >= from || value <= to;
}
