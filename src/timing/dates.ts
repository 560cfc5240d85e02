import { DAY, mod } from "./units.ts";

// Dates without a zone. Days are numbered from 1 January 1970, and so are months.
// A set of one month's days is a number with a bit for each, the 1st lowest.

export interface Month {
  index: number;
  first: number;
  length: number;
}

/** Chooses some days of any month. */
export type DaySet = (month: Month) => number;

/** Counted from March of the year 0, so that a leap day comes last in its year. */
function firstDayOf(index: number): number {
  const months = index + 1970 * 12 - 2;
  const year = (months / 12) | 0;
  const leapDays = ((year / 4) | 0) - ((year / 100) | 0) + ((year / 400) | 0);
  return year * 365 + leapDays + (((153 * (months % 12) + 2) / 5) | 0) - 719_468;
}

export function monthAt(index: number): Month {
  const first = firstDayOf(index);
  return { index, first, length: firstDayOf(index + 1) - first };
}

export function monthOf(day: number): Month {
  // The mean length of a month places a day within one month of its own.
  const guess = monthAt(Math.floor(day / 30.436875));
  if (day < guess.first) return monthAt(guess.index - 1);
  return day < guess.first + guess.length ? guess : monthAt(guess.index + 1);
}

export const yearOf = ({ index }: Month): number => 1970 + Math.floor(index / 12);

/** The day of 1 January. */
export const newYear = (year: number): number => firstDayOf((year - 1970) * 12);

/** Monday is 1 and Sunday is 7. */
export const weekdayOf = (day: number): number => mod(day + 3, 7) + 1;

/** Null for a date that doesn't exist, such as 30 February. */
export function dayOf(year: number, month: number, date: number): number | null {
  if (!(year >= 1600 && month >= 1 && month <= 12)) return null;
  const { first, length } = monthAt((year - 1970) * 12 + month - 1);
  return date >= 1 && date <= length ? first + date - 1 : null;
}

/** "2027-03-26" */
export const formatDay = (day: number): string => new Date(day * DAY * 1000).toISOString().slice(0, 10);

/** The days of a month that pass a test. */
export function daysWhere({ first, length }: Month, test: (day: number) => boolean): number {
  let days = 0;
  for (let date = 0; date < length; date++) if (test(first + date)) days |= 1 << date;
  return days;
}

/** The days of a month from `first` to `last`, both included. */
export function daysBetween(month: Month, first: number, last: number): number {
  const [from, to] = [Math.max(first - month.first, 0), Math.min(last - month.first + 1, month.length)];
  return from < to ? (-1 >>> (32 - to)) & (-1 << from) : 0;
}

export function listDays(month: Month, days: number): number[] {
  const list: number[] = [];
  for (let rest = days; rest; rest &= rest - 1) list.push(month.first + 31 - Math.clz32(rest & -rest));
  return list;
}
