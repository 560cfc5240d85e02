import { type Month, monthOf, weekdayOf, yearOf } from "../dates.ts";
import type { MovingDay } from "../reading/field.ts";
import { hasYear } from "../reading/years.ts";
import { mod } from "../units.ts";
import type { Pattern } from "./pattern.ts";

const firstDateOf = (month: Month, weekday: number): number => mod(weekday - weekdayOf(month.first), 7) + 1;

const bit = (month: Month, date: number): number => (date >= 1 && date <= month.length ? 1 << (date - 1) : 0);

/** The Monday to Friday nearest to a date, never in another month. */
function nearestWeekday(month: Month, date: number): number {
  if (!bit(month, date)) return 0;
  const weekday = weekdayOf(month.first + date - 1);
  if (weekday === 6) return date === 1 ? 3 : date - 1;
  if (weekday === 7) return date === month.length ? date - 2 : date + 1;
  return date;
}

function place(month: Month, day: MovingDay): number {
  if (day.type === "workday") return nearestWeekday(month, day.day);
  if (day.type === "from_end") {
    return day.workday ? nearestWeekday(month, month.length - day.back) : month.length - day.back;
  }
  const first = firstDateOf(month, day.weekday);
  return first + 7 * (day.nth === "last" ? Math.floor((month.length - first) / 7) : day.nth - 1);
}

/** The days of a month on which a pattern ticks. */
export function daysIn(month: Month, pattern: Pattern, anchorDay: number): number {
  const { years, months, days, weekdays } = pattern;
  if (years && !hasYear(years, yearOf(month))) return 0;
  const number = mod(month.index, 12);
  if (months.below[number + 1] === months.below[number + 2]) return 0;
  if (months.every) {
    const origin = monthOf(anchorDay);
    if (mod(month.index - origin.index, months.every)) return 0;
    if (pattern.pace === "months") return bit(month, Math.min(anchorDay - origin.first + 1, month.length));
  }
  const whole = -1 >>> (32 - month.length);
  let byDate = days.full && !days.every ? whole : 0;
  if (days.every) {
    const first = mod(anchorDay - month.first, days.every) + 1;
    for (let date = first; date <= month.length; date += days.every) byDate |= bit(month, date);
  } else if (!days.full) for (const date of days.values) byDate |= bit(month, date);
  for (const day of days.moving) byDate |= bit(month, place(month, day));

  let byWeekday = weekdays.full ? whole : 0;
  const everySeventh = 0x10204081;
  if (!weekdays.full) for (const day of weekdays.values) byWeekday |= everySeventh << (firstDateOf(month, day) - 1);
  for (const day of weekdays.moving) byWeekday |= bit(month, place(month, day));
  return (pattern.either ? byDate | byWeekday : byDate & byWeekday) & whole;
}
