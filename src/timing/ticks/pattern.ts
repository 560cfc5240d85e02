import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { badValue } from "../error.ts";
import { type Field, parseField, UNITS, type Unit } from "../reading/field.ts";
import { fromQuartz } from "../reading/quartz.ts";
import { LAST_YEAR, parseYears, type Years } from "../reading/years.ts";
import type { Dialect, Preset, QueryRow, TimingSpec } from "../spec.ts";
import { HOUR, MINUTE, parseTime } from "../units.ts";

/** What every repeating kind comes down to, so that one search and one wording serve them all. */
export interface Pattern extends Record<Unit, Field> {
  /** Null stands for every year. */
  years: Years | null;
  /** A day need match only one of `days` and `weekdays`. */
  either: boolean;
  /** The smallest field given, if it is `/n`: the smaller ones come from the anchor. */
  pace: Unit | null;
}

const MACROS = new Map([
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@weekly", "0 0 * * 0"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@hourly", "0 * * * *"],
]);

function unixFields(expression: string): string[] {
  const words = (MACROS.get(expression.toLowerCase()) ?? expression).split(" ");
  if (words.length === 5) words.unshift("0");
  if (words.length !== 6) {
    const form = text(
      "five cron fields (minute, hour, day, month, weekday), six with seconds first, or a name such as @daily (a year needs the dialect quartz or aws)",
      "выражение cron из пяти полей (минута, час, число, месяц, день недели), из шести с секундами в начале или имя вроде @daily (для года нужен диалект quartz или aws)",
    );
    throw badValue("preset.cron", expression, form, nearest(expression, MACROS.keys()));
  }
  return words;
}

export function cronPattern(expression: string, dialect: Dialect = "unix"): Pattern {
  const words = dialect === "unix" ? unixFields(expression) : fromQuartz(expression, dialect);
  const field = (index: number, unit: Unit): Field => parseField(words[index] ?? "", unit, "cron");
  const days = field(3, "days");
  const weekdays = field(5, "weekdays");
  return {
    years: parseYears(words[6] ?? "*", "preset.cron"),
    months: field(4, "months"),
    days,
    weekdays,
    hours: field(2, "hours"),
    minutes: field(1, "minutes"),
    seconds: field(0, "seconds"),
    either: !days.star && !weekdays.star,
    pace: null,
  };
}

function maskPattern(mask: Preset): Pattern {
  const given = UNITS.filter((unit) => mask[unit]);
  // Weekdays are no smaller than days.
  const smallest = given.at(-1) === "weekdays" && mask.days ? "days" : given.at(-1);
  const pace = smallest && String(mask[smallest]).startsWith("/") ? smallest : null;
  const field = (unit: Unit, empty = "*"): Field => parseField(String(mask[unit] || empty), unit, "mask");
  return {
    years: parseYears(String(mask.years || "*"), "preset.years"),
    months: field("months"),
    days: field("days"),
    weekdays: field("weekdays"),
    hours: field("hours"),
    minutes: field("minutes"),
    seconds: field("seconds", pace ? "*" : "0"),
    either: false,
    pace,
  };
}

export const periodOf = (preset: Preset): number => Number(preset.every_seconds ?? Number(preset.every_minutes) * 60);

function timePattern(time: unknown, days: unknown, weekdays: unknown): Pattern {
  const second = parseTime(time) ?? 0;
  const clock = `${second % MINUTE} ${Math.floor(second / MINUTE) % 60} ${Math.floor(second / HOUR)}`;
  return cronPattern(`${clock} ${String(days).replace("last", "L")} * ${String(weekdays)}`);
}

/** A timing ticks whenever one of its patterns does. `once` and `on_start` have none. */
export function patternsOf({ kind, preset }: TimingSpec, rows?: QueryRow[] | null): Pattern[] {
  switch (kind) {
    case "interval":
      return [maskPattern({ seconds: `/${periodOf(preset)}` })];
    case "daily":
    case "weekly":
    case "monthly":
      return [timePattern(preset.time, preset.days ?? "*", preset.weekdays ?? "*")];
    case "cron":
      return [cronPattern(String(preset.cron), preset.dialect as Dialect | undefined)];
    case "mask":
      return [maskPattern(preset)];
    case "query":
      return (rows ?? []).map(maskPattern);
    default:
      return [];
  }
}

/** The last year in which a pattern can tick. */
export const lastYearOf = ({ years }: Pattern): number => (years ? Math.max(...years.map(({ to }) => to)) : LAST_YEAR);

export const usesAnchor = (pattern: Pattern): boolean => UNITS.some((unit) => pattern[unit].every > 0);

/** Whether the pattern takes its time of day from the anchor. */
export const inheritsTime = ({ pace }: Pattern): boolean => pace === "months" || pace === "days";
