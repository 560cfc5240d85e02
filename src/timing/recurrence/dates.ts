import {
  type DaySet,
  daysWhere,
  listDays,
  type Month,
  monthAt,
  monthOf,
  newYear,
  weekdayOf,
  yearOf,
} from "../dates.ts";
import { DAY, HOUR, MINUTE, mod } from "../units.ts";
import type { Recurrence } from "./rule.ts";

export type Complete = Recurrence & Required<Pick<Recurrence, "BYHOUR" | "BYMINUTE" | "BYSECOND">>;

/** What a rule leaves unsaid comes from its start, which is in wall seconds. */
export function completed(rule: Recurrence, start: number): Complete {
  const day = Math.floor(start / DAY);
  const month = monthOf(day);
  const whole = {
    ...rule,
    BYHOUR: rule.BYHOUR ?? [Math.floor(mod(start, DAY) / HOUR)],
    BYMINUTE: rule.BYMINUTE ?? [Math.floor(mod(start, HOUR) / MINUTE)],
    BYSECOND: rule.BYSECOND ?? [mod(start, MINUTE)],
  };
  if (rule.BYDAY || rule.BYMONTHDAY || rule.BYYEARDAY || rule.FREQ === "DAILY") return whole;
  if (rule.FREQ === "WEEKLY" || rule.BYWEEKNO) return { ...whole, BYDAY: [{ weekday: weekdayOf(day), nth: 0 }] };
  const BYMONTH = rule.BYMONTH ?? (rule.FREQ === "YEARLY" ? [mod(month.index, 12) + 1] : undefined);
  return { ...whole, BYMONTH, BYMONTHDAY: [day - month.first + 1] };
}

/** Whether a list names this place, counted from 0, among `size`: from the front as 1, or from the back as -1. */
const names = (list: number[], place: number, size: number): boolean =>
  list.includes(place + 1) || list.includes(place - size);

/** The days that pass a rule's BY parts, in the periods that its INTERVAL picks. */
export class RuleDates {
  private readonly rule: Recurrence;
  private readonly origin: number;
  private lastMonth = { index: Number.NaN, days: 0 };
  private lastPeriod = { index: Number.NaN, days: [] as number[] };

  constructor(rule: Recurrence, startDay: number) {
    this.rule = rule;
    this.origin = this.periodOf(startDay, monthOf(startDay));
  }

  in(month: Month): number {
    if (month.index === this.lastMonth.index) return this.lastMonth.days;
    const { BYMONTH, INTERVAL } = this.rule;
    const year = yearOf(month);
    const [first, next] = [newYear(year), newYear(year + 1)];
    const passes = (day: number): boolean =>
      (this.periodOf(day, month) - this.origin) % INTERVAL === 0 && this.passes(day, month, first, next - first);
    const days = BYMONTH && !BYMONTH.includes(mod(month.index, 12) + 1) ? 0 : daysWhere(month, passes);
    this.lastMonth = { index: month.index, days };
    return days;
  }

  /** Of each period's days, only those at these places: 1 is the first, and -1 the last. */
  at(places: number[]): DaySet {
    return (month) =>
      listDays(month, this.in(month)).reduce((bits, day) => {
        const days = this.daysOfPeriod(this.periodOf(day, month));
        return names(places, days.indexOf(day), days.length) ? bits | (1 << (day - month.first)) : bits;
      }, 0);
  }

  /** The number of the day, week, month or year that holds a day. */
  private periodOf(day: number, month: Month): number {
    const { FREQ, WKST } = this.rule;
    if (FREQ === "DAILY") return day;
    if (FREQ === "WEEKLY") return Math.floor((day + 4 - WKST) / 7);
    return FREQ === "MONTHLY" ? month.index : yearOf(month);
  }

  private daysOfPeriod(index: number): number[] {
    const { FREQ, WKST } = this.rule;
    if (FREQ === "DAILY") return [index];
    if (index === this.lastPeriod.index) return this.lastPeriod.days;
    const firstOf = (period: number): number =>
      FREQ === "WEEKLY" ? period * 7 - 4 + WKST : FREQ === "MONTHLY" ? monthAt(period).first : newYear(period);
    const [first, end] = [firstOf(index), firstOf(index + 1)];
    const days: number[] = [];
    for (let month = monthOf(first); month.first < end; month = monthAt(month.index + 1))
      days.push(...listDays(month, this.in(month)).filter((day) => day >= first && day < end));
    this.lastPeriod = { index, days };
    return days;
  }

  private passes(day: number, month: Month, yearStart: number, yearLength: number): boolean {
    const { FREQ, BYMONTH, BYMONTHDAY, BYYEARDAY, BYWEEKNO, BYDAY, WKST } = this.rule;
    if (BYMONTHDAY && !names(BYMONTHDAY, day - month.first, month.length)) return false;
    if (BYYEARDAY && !names(BYYEARDAY, day - yearStart, yearLength)) return false;
    if (BYDAY) {
      const [first, length] = FREQ === "YEARLY" && !BYMONTH ? [yearStart, yearLength] : [month.first, month.length];
      const [before, after] = [Math.floor((day - first) / 7), Math.floor((first + length - 1 - day) / 7)];
      const today = weekdayOf(day);
      const fits = (nth: number): boolean => nth === 0 || nth === before + 1 || nth === -after - 1;
      if (!BYDAY.some(({ weekday, nth }) => weekday === today && fits(nth))) return false;
    }
    if (!BYWEEKNO) return true;
    // A week belongs to the year that holds its middle day.
    const middle = day - mod(weekdayOf(day) - WKST, 7) + 3;
    const year = yearOf(monthOf(middle));
    const before = Math.floor((middle - newYear(year)) / 7);
    return names(BYWEEKNO, before, before + 1 + Math.floor((newYear(year + 1) - 1 - middle) / 7));
  }
}
