import { startOf } from "../../language/clip.ts";
import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import { badValue, TimingError } from "../error.ts";
import { formatWall, readPasted } from "../recurrence/pasted.ts";
import { wallOf } from "../recurrence/stored.ts";
import type { CronDialect, Kind, Preset } from "../spec.ts";
import { DAY, END_SECOND, formatTime, MINUTE, parseDuration, parseTime } from "../units.ts";
import { fromLocal } from "../zones/zones.ts";
import { readCron, readDialect } from "./dialects.ts";
import { MAX_EVERY, parseField, UNITS, type Unit } from "./field.ts";
import { parseYears } from "./years.ts";

const MAX_EXPRESSION = 1000;
const MAX_SQL = 20_000;
export const MAX_RULE = 20_000;

/** Checks one value of a preset and returns its stored form; undefined leaves the key out. */
type Reader = (value: unknown, field: string, zone: string) => unknown;

const absent = (value: unknown): boolean => value === undefined || value === null || value === "";

const optional =
  (read: Reader, fallback?: unknown): Reader =>
  (value, field, zone) =>
    absent(value) ? fallback : read(value, field, zone);

const isWhole = (value: unknown, min: number, max: number): value is number =>
  typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;

/** A length of time, as a number of the field's own units or with units of its own, such as "2h". */
const length =
  (unit: number, max: number): Reader =>
  (value, field) => {
    const count = typeof value === "string" ? Number(parseDuration(value)) / unit : value;
    if (isWhole(count, 1, max)) return count;
    throw badValue(
      field,
      value,
      text(
        `a whole number from 1 to ${max}, or a length such as "2h"`,
        `целое число от 1 до ${max} или длительность вида "2h"`,
      ),
    );
  };

function readString(value: unknown, field: string, max: number, form: Text): string {
  if (typeof value === "string" && value.length > max) {
    throw badValue(field, value, text(`at most ${max} characters`, `не более ${max} символов`));
  }
  if (typeof value === "string" && value.trim() && !value.includes("\0")) return value.trim();
  throw badValue(field, value, form);
}

const readTime: Reader = (value, field) => {
  const second = parseTime(value);
  if (second !== null && second < DAY) return formatTime(second);
  throw badValue(field, value, text('a time from "00:00" to "23:59:59"', 'время от "00:00" до "23:59:59"'));
};

const list =
  (min: number, max: number, form: Text, word?: string): Reader =>
  (value, field) => {
    if (!Array.isArray(value) || !value.length || value.length > MAX_EXPRESSION) throw badValue(field, value, form);
    const items = new Set<unknown>(value);
    for (const item of items) {
      if (!isWhole(item, min, max) && !(word && item === word)) throw badValue(field, item, form);
    }
    const numbers = [...items].filter((item) => typeof item === "number").sort((a, b) => a - b);
    return items.has(word) ? [...numbers, word] : numbers;
  };

const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** Without an offset, an instant is read in the timing's zone, never the host's. */
const instant =
  (round: (seconds: number) => number): Reader =>
  (value, field, zone) => {
    const typed = value instanceof Date ? value.toJSON() : value;
    const parts = typeof typed === "string" ? INSTANT.exec(typed.trim()) : null;
    const [, date, time = "00:00", seconds = ":00", fraction = "", offset] = parts ?? [];
    const reading = `${date}T${time}${seconds}`;
    const wall = new Date(`${reading}${fraction}Z`);
    // Date would roll 30 February over into March.
    if (wall.toJSON()?.startsWith(reading)) {
      const at = offset ? Date.parse(reading + fraction + offset.toUpperCase()) : fromLocal(zone, wall.getTime());
      const second = round(at / 1000);
      if (second >= -DAY && second < END_SECOND) return new Date(second * 1000).toISOString().replace(".000", "");
    }
    const example = '"2027-03-01T09:00:00Z"';
    throw badValue(
      field,
      value,
      text(`a date and time since 1970, like ${example}`, `дата не ранее 1970 года вида ${example}`),
    );
  };

/** An instant as the zone's clock shows it. One without an offset stays as written, even if the clock skips it. */
const localTime: Reader = (value, field, zone) => {
  const secondIn = (name: string): number => Date.parse(String(instant(Math.floor)(value, field, name))) / 1000;
  const floating = typeof value === "string" && !INSTANT.exec(value.trim())?.[5];
  return formatWall(floating ? secondIn("UTC") : wallOf(zone, secondIn(zone)));
};

const readWorkingDays: Reader = (value, field, zone) => {
  const form = text(
    "a list of places among the month's working days, such as [1, 3, -1], where -1 is the last",
    "список номеров рабочих дней месяца, например [1, 3, -1], где -1 — последний",
  );
  if (Array.isArray(value) && value.includes(0)) throw badValue(field, 0, form);
  return list(-31, 31, form)(value, field, zone);
};

const readExpression: Reader = (value, field) => {
  const form = text('a cron expression such as "0 9 * * 1-5"', 'выражение cron, например "0 9 * * 1-5"');
  return readString(value, field, MAX_EXPRESSION, form);
};

/** Plain numbers are stored sorted and without repeats; anything else as typed. */
export function readMask(value: unknown, unit: Unit | "years"): string | undefined {
  const isNumber = (item: unknown): boolean => typeof item === "number" || typeof item === "bigint";
  const typed = isNumber(value) || (Array.isArray(value) && value.every(isNumber)) ? String(value) : value;
  if (absent(typeof typed === "string" ? typed.trim() : typed)) return undefined;
  const form = text('a mask such as "1,15" or "*/5"', 'маска, например "1,15" или "*/5"');
  const source = readString(typed, `preset.${unit}`, MAX_EXPRESSION, form);
  if (unit === "years") return parseYears(source, "preset.years") ? source : undefined;
  const { values } = parseField(source, unit, "mask");
  return /^[\d,\s]+$/.test(source) ? values.join() : source;
}

const readFlag: Reader = (value, field) => {
  if (typeof value === "boolean") return value || undefined;
  throw badValue(field, value, text("true or false", "true или false"));
};

const anchor = optional(instant(Math.floor));
const WEEKDAYS = text(
  "a list of weekdays from 0 to 7 (both are Sunday), such as [1, 3, 5]",
  "список дней недели от 0 до 7 (оба — воскресенье), например [1, 3, 5]",
);
const DAYS = text(
  'a list of days from 1 to 31 or "last", such as [1, 15, "last"]',
  'список чисел от 1 до 31 или "last", например [1, 15, "last"]',
);

const MASK_KEYS = ["years", ...UNITS] as const;

const READERS: Record<Kind, Record<string, Reader>> = {
  interval: {
    every_minutes: optional(length(MINUTE, MAX_EVERY.minutes)),
    every_seconds: optional(length(1, MAX_EVERY.seconds)),
    anchor,
  },
  daily: { time: readTime },
  weekly: { time: readTime, weekdays: list(0, 7, WEEKDAYS) },
  monthly: { time: readTime, days: optional(list(1, 31, DAYS, "last")), working_days: optional(readWorkingDays) },
  cron: { cron: readExpression, dialect: optional(readDialect) },
  mask: { ...Object.fromEntries(MASK_KEYS.map((unit) => [unit, (value: unknown) => readMask(value, unit)])), anchor },
  rrule: {
    rrule: (value, field) =>
      readString(
        value,
        field,
        MAX_RULE,
        text('a rule such as "FREQ=WEEKLY;BYDAY=TU"', 'правило вида "FREQ=WEEKLY;BYDAY=TU"'),
      ),
    anchor: optional(localTime),
  },
  query: {
    connection: (value, field) => readString(value, field, 200, text("a connection's name", "имя подключения")),
    sql: (value, field) => readString(value, field, MAX_SQL, text("an SQL query", "SQL-запрос")),
    refresh_seconds: optional(length(1, DAY), 60),
  },
  // Rounded up, because a run is never early.
  once: { at: instant(Math.ceil) },
  on_start: { once_per_boot: optional(readFlag), unless_cron_ran: optional(readFlag) },
  manual: {},
  after: {},
  webhook: {
    verify: optional((value, field) => {
      if (value === "github" || value === "standard") return value;
      throw badValue(field, value, text("github or standard", "github или standard"));
    }),
    secret: optional((value) => String(value).trim()),
    if: optional((value, field) => readString(value, field, MAX_SQL, text("a condition", "условие"))),
  },
  watch: {},
};

/** The stored form of a preset, and the timing's zone, which the preset may name. */
export function readPreset(kind: Kind, given: unknown, zone: string): { preset: Preset; zone: string } {
  if (typeof given !== "object" || given === null || Array.isArray(given)) {
    throw badValue("preset", given, text("an object", "объект"));
  }
  const readers = READERS[kind];
  const keys = Object.keys(readers);
  const values = new Map(Object.entries(given));
  for (const key of values.keys()) {
    if (keys.includes(key)) continue;
    const form = text(`a key of ${kind} (${keys.join(", ")})`, `ключ для ${kind} (${keys.join(", ")})`);
    throw badValue(`preset.${startOf(key, 60)}`, key, form, nearest(key, keys));
  }
  const preset: Preset = {};
  for (const [key, read] of Object.entries(readers)) {
    const value = read(values.get(key), `preset.${key}`, zone);
    if (value !== undefined) preset[key] = value;
  }
  if (kind === "rrule") return { preset: readPasted(preset, zone), zone };
  if (kind === "monthly" && !preset.days && !preset.working_days) throw badValue("preset.days", undefined, DAYS);
  if (preset.working_days && preset.days)
    throw new TimingError(
      "preset.working_days",
      text("Give days or working_days, not both.", "Укажите либо days, либо working_days."),
    );
  if (kind === "cron") return readCron(String(preset.cron), preset.dialect as CronDialect | undefined, zone);
  if (kind === "interval" && "every_minutes" in preset === "every_seconds" in preset) {
    const message = text(
      "An interval takes exactly one of every_minutes and every_seconds.",
      "Для интервала укажите что-то одно: every_minutes или every_seconds.",
    );
    throw new TimingError("preset.every_minutes", message);
  }
  return { preset, zone };
}
