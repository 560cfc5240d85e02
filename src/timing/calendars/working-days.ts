// This folder knows which dates are working days, and what that does to a timing's ticks.
// Holiday data and files are read elsewhere, into the plain dates that `WorkingDays` is made from.

import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { type Text, text } from "../../language/text.ts";
import { daysBetween, daysWhere, type Month, monthOf, weekdayOf, yearOf } from "../dates.ts";
import { coversDay, type DateRange, parseEntry } from "./entries.ts";

/** All that a calendar says. Each field wins over those before it. */
export interface CalendarDates {
  weekend: number[];
  /** From holidays and files, by day: the name of a day off, or null for a working day. */
  dated: [day: number, name: Text | null][];
  days_off: string[];
  working_days: string[];
  /** The years that are no guess: those from `from` to `to`, and if `only` is given, only those in it. */
  known: { from: number; to: number; only?: number[] };
}

export const DAY_OFF = text("a day off", "нерабочий день");
export const WEEKEND = text("the weekend", "выходной");

const entries = (written: string[]): DateRange[] => written.flatMap((each) => parseEntry(each) ?? []);

/** One version of a calendar. It never changes, so any number of schedules share it. */
export class WorkingDays {
  readonly dates: CalendarDates;
  /** A digest of the dates. */
  readonly id: string;
  private readonly dated: Map<number, Text | null>;
  private readonly off: DateRange[];
  private readonly working: DateRange[];
  private readonly months = new LRUCache<number, number>({ max: 240 });

  constructor(dates: CalendarDates) {
    this.dates = dates;
    this.id = hash("sha256", JSON.stringify(dates)).slice(0, 20);
    this.dated = new Map(dates.dated);
    this.off = entries(dates.days_off);
    this.working = entries(dates.working_days);
  }

  /** The dates are stored once, so whatever is written down or compared holds only their id. */
  toJSON(): string {
    return this.id;
  }

  /** The working days of a month, as bits. */
  in(month: Month): number {
    const known = this.months.get(month.index);
    if (known !== undefined) return known;
    const listed = (list: DateRange[]): number =>
      list.reduce(
        (days, entry) =>
          days |
          (entry.yearly
            ? daysWhere(month, (day) => coversDay(entry, month, day))
            : daysBetween(month, entry.from, entry.to)),
        0,
      );
    const days = (daysWhere(month, (day) => !this.usualName(day)) & ~listed(this.off)) | listed(this.working);
    this.months.set(month.index, days);
    return days;
  }

  /** What makes a day a day off; null for a working day. */
  dayOff(day: number): Text | null {
    const month = monthOf(day);
    return (this.in(month) >>> (day - month.first)) & 1 ? null : (this.usualName(day) ?? DAY_OFF);
  }

  /** The day itself if it is a working day, or else the nearest one in that direction. */
  nearest(day: number, step: 1 | -1): number | null {
    for (let moved = 0; moved <= LONGEST_BREAK; moved++)
      if (!this.dayOff(day + moved * step)) return day + moved * step;
    return null;
  }

  /** Whether the day lies beyond what the calendar knows. */
  isGuess(day: number): boolean {
    const year = yearOf(monthOf(day));
    const { from, to, only } = this.dates.known;
    return year < from || year > to || (only !== undefined && !only.includes(year));
  }

  /** What a day is called before `days_off` and `working_days` apply; null for a working day. */
  private usualName(day: number): Text | null {
    const name = this.dated.get(day);
    if (name !== undefined) return name;
    return this.dates.weekend.includes(weekdayOf(day)) ? WEEKEND : null;
  }
}

/** Every year of a calendar has a working day, so no run of days off is longer than this. */
export const LONGEST_BREAK = 2 * 366;

/** For a timing that speaks of working days and names no calendar. */
export const MONDAY_TO_FRIDAY = new WorkingDays({
  weekend: [6, 7],
  dated: [],
  days_off: [],
  working_days: [],
  known: { from: 0, to: 9999 },
});
