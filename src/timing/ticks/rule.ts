import { type DayOffPolicy, nthWorkingDays, obeying } from "../calendars/moves.ts";
import { LONGEST_BREAK } from "../calendars/working-days.ts";
import { type DaySet, daysBetween, type Month, newYear } from "../dates.ts";
import { type Field, parseField } from "../reading/field.ts";
import { DAY, FIRST_SECOND, HOUR, MINUTE, mod } from "../units.ts";
import type { Zone } from "../zones/zones.ts";
import { daysIn } from "./days.ts";
import { countsElapsed, inheritsTime, lastYearOf, type Pattern, usesAnchor } from "./pattern.ts";
import type { Window } from "./window.ts";

/** An elapsed `/n`: the first `width` seconds of every `period` since `origin`. */
interface Grid {
  origin: number;
  period: number;
  width: number;
}

/** Counts the work of one search. */
interface Effort {
  steps: number;
}

/** The seconds that one number holds, a bit each, when a day's ticks are marked. */
export const WORD = 30;

const ELAPSED_UNITS = [
  ["hours", HOUR],
  ["minutes", MINUTE],
  ["seconds", 1],
] as const;

const firstFrom = (field: Field, value: number): number | undefined => field.values[field.below[value] ?? 0];

function datesOf(pattern: Pattern, anchorDay: number, policy: DayOffPolicy | null): DaySet {
  const { slice, working, dates = (month) => daysIn(month, pattern, anchorDay) } = pattern;
  if (policy && working) return nthWorkingDays(policy.days, working);
  const inSlice: DaySet = (month) => {
    const days = slice ? daysBetween(month, slice.first, slice.last) : 0;
    return days && days & dates(month);
  };
  const own = slice ? inSlice : dates;
  return policy ? obeying(countsElapsed(pattern) ? { ...policy, action: "skip" } : policy, own) : own;
}

/**
 * A pattern tied to its anchor. It answers for one local day at a time: `from` and `to` are seconds of that day,
 * `to` excluded, and `midnight` is the instant at which the day began by the current offset.
 */
export class Rule {
  /** A fixed rule ticks after a gap and once in a repeat; an open one follows the clock. */
  readonly fixed: boolean;
  /** Goes by elapsed time, whatever the clock shows. */
  readonly elapsed: boolean;
  /** A search need not look outside these seconds. */
  readonly begins: number;
  readonly ends: number;
  /** No tick comes before this second. */
  private readonly start: number;
  /** Nor outside these seconds of any day. */
  private readonly opens: number;
  private readonly closes: number;
  private readonly dates: DaySet;
  private readonly hours: Field;
  private readonly minutes: Field;
  private readonly seconds: Field;
  private readonly grids: Grid[] = [];
  /** The distance between ticks, where a grid of single seconds sets it. */
  private readonly stride: number = 0;
  private month: number | null = null;
  private days = 0;

  constructor(pattern: Pattern, zone: Zone, anchor: number, policy: DayOffPolicy | null) {
    const wall = anchor + zone.spanAt(anchor).offset;
    const clockField = (unit: "hours" | "minutes" | "seconds", value: number): Field =>
      inheritsTime(pattern) ? parseField(String(Math.floor(value)), unit, "mask") : pattern[unit];
    const { slice } = pattern;
    // One day allows for the zone's offset.
    const margin = policy && policy.action !== "skip" ? LONGEST_BREAK : 1;
    this.start = usesAnchor(pattern) && !slice ? anchor : FIRST_SECOND;
    this.begins = slice ? Math.max((slice.first - margin) * DAY, FIRST_SECOND) : this.start;
    this.ends = ((slice ? slice.last + 1 : newYear(lastYearOf(pattern) + 1)) + margin) * DAY;
    this.opens = slice?.from ?? 0;
    this.closes = slice?.to ?? DAY;
    this.dates = datesOf(pattern, Math.floor(wall / DAY), policy);
    this.hours = clockField("hours", mod(wall, DAY) / HOUR);
    this.minutes = clockField("minutes", mod(wall, HOUR) / MINUTE);
    this.seconds = clockField("seconds", mod(wall, MINUTE));
    this.fixed = pattern.dates !== undefined || [this.hours, this.minutes].every((field) => !field.star && !field.full);
    for (const [unit, length] of ELAPSED_UNITS) {
      const period = pattern[unit].every * length;
      if (!period) continue;
      const width = pattern.pace === unit ? 1 : length;
      this.grids.push({ origin: anchor - mod(wall, width), period, width });
      if (width === 1) this.stride = period;
    }
    this.elapsed = this.grids.length > 0 && this.hours.full;
  }

  daysIn(month: Month): number {
    if (month.index !== this.month) {
      this.month = month.index;
      this.days = this.dates(month);
    }
    return this.days;
  }

  /** The first tick from `from` on, or `to` if there is none. */
  first(from: number, to: number, midnight: number, effort: Effort): number {
    let second = Math.max(from, this.start - midnight, this.opens);
    while (second < to) {
      const onClock = this.firstOnClock(second);
      second = onClock;
      for (const { origin, period, width } of this.grids) {
        const phase = mod(midnight + second - origin, period);
        if (phase >= width) second += period - phase;
      }
      effort.steps++;
      if (second === onClock) break;
    }
    return second < this.closes ? Math.min(second, to) : to;
  }

  /** Marks its ticks half a minute at a time: after the first, the rest of them depend on the seconds alone. */
  mark(marks: Int32Array, from: number, to: number, midnight: number): void {
    const effort = { steps: 0 };
    const halves = [0, 0];
    for (let second = 0; second < MINUTE; second++) {
      const ticks = this.stride ? second % this.stride === 0 : firstFrom(this.seconds, second) === second;
      const half = Math.floor(second / WORD);
      if (ticks) halves[half] = (halves[half] ?? 0) | (1 << (second % WORD));
    }
    for (let second = this.first(from, to, midnight, effort); second < to; ) {
      const word = (second / WORD) | 0;
      const skip = second - word * WORD;
      const end = Math.min((word + 1) * WORD, to, this.closes);
      const bits = this.stride ? (halves[0] ?? 0) : (halves[word & 1] ?? 0) >> skip;
      marks[word] = (marks[word] ?? 0) | ((bits & ((1 << (end - second)) - 1)) << skip);
      second = this.first(end, to, midnight, effort);
    }
  }

  /** Whether any of the rule's times of day is inside a window. */
  reaches(window: Window): boolean {
    return window.some(({ from, to }) => this.firstOnClock(from) < to);
  }

  /** Two of the rule's days with the same phase tick at the same times. */
  phase(midnight: number): string {
    if (midnight < this.start) return midnight + DAY <= this.start ? "early" : "first";
    return this.grids.map(({ origin, period }) => mod(midnight - origin, period)).join();
  }

  private firstOnClock(from: number): number {
    for (let second = from | 0; second < DAY; ) {
      const hour = (second / HOUR) | 0;
      const minute = ((second / MINUTE) | 0) % 60;
      const nextHour = firstFrom(this.hours, hour) ?? 24;
      const nextMinute = firstFrom(this.minutes, minute) ?? 60;
      if (nextHour > hour) second = nextHour * HOUR;
      else if (nextMinute > minute) second = hour * HOUR + nextMinute * MINUTE;
      else {
        const nextSecond = firstFrom(this.seconds, second % MINUTE) ?? 60;
        second += nextSecond - (second % MINUTE);
        if (nextSecond < 60) return second;
      }
    }
    return DAY;
  }
}
