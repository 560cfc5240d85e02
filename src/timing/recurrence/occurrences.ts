import { text } from "../../language/text.ts";
import { type DaySet, daysBetween, listDays, monthAt, monthOf } from "../dates.ts";
import { CYCLE, DAY, END_SECOND, HOUR, MINUTE, mod } from "../units.ts";
import { type Complete, RuleDates } from "./dates.ts";
import type { DateStamp } from "./lines.ts";
import { badRule } from "./rule.ts";

const MAX_TIMES = 48;

/** Days that share their times. A rule's occurrences are those of all its series, which have none in common. */
export interface Series {
  days: DaySet;
  /** Seconds of the day, ascending. They are every combination of some hours, minutes and seconds. */
  times: number[];
}

const timesOf = ({ BYHOUR, BYMINUTE, BYSECOND }: Complete): number[] =>
  BYHOUR.flatMap((hour) =>
    BYMINUTE.flatMap((minute) => BYSECOND.map((second) => hour * HOUR + minute * MINUTE + second)),
  );

/** `apart` asks for one series for each time of day, so that single occurrences can be taken out. */
export function seriesOf(rule: Complete, start: number, apart: boolean): Series[] {
  const dates = new RuleDates(rule, Math.floor(start / DAY));
  const times = timesOf(rule);
  const everyDay: DaySet = (month) => dates.in(month);
  const { BYSETPOS } = rule;
  if (!BYSETPOS && !apart) return [{ days: everyDay, times }];
  if (times.length > MAX_TIMES)
    throw badRule(
      text(
        `With BYSETPOS or a timed EXDATE, a rule may have at most ${MAX_TIMES} times of day.`,
        `С BYSETPOS или EXDATE со временем в правиле может быть не больше ${MAX_TIMES} значений времени суток.`,
      ),
    );
  return times.flatMap((time, index) => {
    if (!BYSETPOS) return { days: everyDay, times: [time] };
    // BYSETPOS counts occurrences. Each day has the same times, so a position is one day's place and one time.
    const places = BYSETPOS.filter((place) => mod(place > 0 ? place - 1 : place, times.length) === index).map(
      (place) => (place > 0 ? Math.ceil(place / times.length) : Math.floor(place / times.length)),
    );
    return places.length > 0 ? { days: dates.at(places), times: [time] } : [];
  });
}

/** The wall second after the last occurrence. `toWall` places an UNTIL that is given in UTC. */
export function endOf(rule: Complete, start: number, series: Series[], toWall: (utc: number) => number): number {
  const { UNTIL, COUNT } = rule;
  if (UNTIL) return (UNTIL.utc ? toWall(UNTIL.wall) : UNTIL.wall) + (UNTIL.timed ? 1 : DAY);
  if (!COUNT) return END_SECOND;
  const startDay = Math.floor(start / DAY);
  const limit = Math.min(start + CYCLE, END_SECOND);
  let left = COUNT;
  for (let month = monthOf(startDay); month.first * DAY < limit; month = monthAt(month.index + 1)) {
    const sets = series.map(({ days }) => days(month));
    const any = sets.reduce((all, days) => all | days, 0) & daysBetween(month, startDay, Infinity);
    for (const day of listDays(month, any)) {
      const today = series.filter((_, index) => ((sets[index] ?? 0) >>> (day - month.first)) & 1);
      const count = today.reduce((sum, { times }) => sum + times.length, 0);
      if (day > startDay && count < left) {
        left -= count;
        continue;
      }
      const walls = today.flatMap(({ times }) => times.map((time) => day * DAY + time)).filter((wall) => wall >= start);
      const last = walls[left - 1];
      if (last !== undefined) return last + 1;
      left -= walls.length;
    }
  }
  return limit;
}

/** A series without the occurrences that EXDATE names. A date alone takes out its whole day. */
export function excluding({ days, times }: Series, excluded: DateStamp[]): Series {
  const byMonth = new Map<number, number>();
  for (const { wall, timed } of excluded) {
    if (timed && mod(wall, DAY) !== times[0]) continue;
    const day = Math.floor(wall / DAY);
    const { index, first } = monthOf(day);
    byMonth.set(index, (byMonth.get(index) ?? 0) | (1 << (day - first)));
  }
  return { days: (month) => days(month) & ~(byMonth.get(month.index) ?? 0), times };
}
