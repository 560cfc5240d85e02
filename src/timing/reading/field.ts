import { LRUCache } from "lru-cache";
import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import { badValue } from "../error.ts";

export const UNITS = ["months", "days", "weekdays", "hours", "minutes", "seconds"] as const;
export type Unit = (typeof UNITS)[number];
type Syntax = "cron" | "mask";

/** A day that only the month can place. */
export type MovingDay =
  | { type: "from_end"; back: number; workday: boolean }
  | { type: "workday"; day: number }
  | { type: "nth"; weekday: number; nth: number | "last" };

/** The values that one unit may take. Weekdays are 1–7, Monday first. */
export interface Field {
  source: string;
  /** Ascending. */
  values: number[];
  /** `below[v]` counts the values under `v`, so `values[below[v]]` is the first from `v` on. */
  below: Uint8Array;
  moving: MovingDay[];
  /** Names every value. */
  full: boolean;
  /** Begins with `*` or `?`, on which cron's day rule and the daylight saving rule turn. */
  star: boolean;
  /** The n of `/n`, else 0. */
  every: number;
}

export const RANGES: Record<Unit, { min: number; max: number; noun: Text; names?: string[] }> = {
  months: {
    min: 1,
    max: 12,
    noun: text("months", "месяцев"),
    names: ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"],
  },
  days: { min: 1, max: 31, noun: text("days of the month", "чисел месяца") },
  weekdays: {
    min: 1,
    max: 7,
    noun: text("weekdays", "дней недели"),
    names: ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"],
  },
  hours: { min: 0, max: 23, noun: text("hours", "часов") },
  minutes: { min: 0, max: 59, noun: text("minutes", "минут") },
  seconds: { min: 0, max: 59, noun: text("seconds", "секунд") },
};

/** Ten years of each unit: the longest `/n` and the longest interval. */
export const MAX_EVERY: Record<Unit, number> = {
  months: 120,
  days: 3660,
  weekdays: 0,
  hours: 3660 * 24,
  minutes: 3660 * 1440,
  seconds: 3660 * 86_400,
};

const lowest = (unit: Unit, syntax: Syntax): number =>
  unit === "weekdays" && syntax === "cron" ? 0 : RANGES[unit].min;

/** NaN for anything but a value of the unit. */
function readValue(word: string, unit: Unit, syntax: Syntax): number {
  const { max, names } = RANGES[unit];
  const min = lowest(unit, syntax);
  const named = syntax === "cron" && names ? names.indexOf(word) + 1 : 0;
  // SUN is 0, so that SUN/2 runs through the week.
  if (named) return word === "SUN" ? 0 : named;
  return /^\d+$/.test(word) && Number(word) >= min && Number(word) <= max ? Number(word) : Number.NaN;
}

function readRange(item: string, unit: Unit, syntax: Syntax): number[] | null {
  const parts = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d{1,9}))?$/.exec(item);
  if (!parts) return null;
  const [, star, first = "", last, stride] = parts;
  const { min, max } = RANGES[unit];
  const size = max - min + 1;
  const step = Number(stride ?? 1);
  const from = star ? lowest(unit, syntax) : readValue(first, unit, syntax);
  let to = last ? readValue(last, unit, syntax) : star || stride ? max : from;
  if (syntax === "cron" && to < from) to += size;
  if (!(from <= to) || step === 0 || (star === "?" && syntax === "mask")) return null;
  const values: number[] = [];
  for (let value = from; value <= to; value += step) values.push(((value - min + size) % size) + min);
  return values;
}

function readMovingDay(item: string, unit: Unit): MovingDay | null {
  if (unit === "days") {
    const last = /^L(?:-([0-2]?\d|30))?(W)?$/.exec(item);
    if (last) return { type: "from_end", back: Number(last[1] ?? 0), workday: Boolean(last[2]) };
    const day = item.endsWith("W") && readValue(item.slice(0, -1), unit, "cron");
    return day ? { type: "workday", day } : null;
  }
  const parts = unit === "weekdays" && /^(\w+)(?:L|#([1-5]))$/.exec(item);
  if (!parts) return null;
  const weekday = readValue(parts[1] ?? "", unit, "cron");
  return Number.isNaN(weekday) ? null : { type: "nth", weekday: weekday || 7, nth: Number(parts[2]) || "last" };
}

function badItem(item: string, unit: Unit, syntax: Syntax): Error {
  const { max, noun, names = [] } = RANGES[unit];
  const range = `${lowest(unit, syntax)}–${max}`;
  const form = text(
    `${noun.en} within ${range}, written like 5, 1,3, 2-6, * or */2`,
    `список ${noun.ru} в пределах ${range} вида 5, 1,3, 2-6, * или */2`,
  );
  if (syntax === "mask") return badValue(`preset.${unit}`, item, form);
  return badValue("preset.cron", item, form, /^[a-z]+$/i.test(item) ? nearest(item.slice(0, 3), names) : null);
}

function readField(source: string, unit: Unit, syntax: Syntax): Field {
  const { min, max, noun } = RANGES[unit];
  const counted = syntax === "mask" && unit !== "weekdays" && /^\/\d+$/.test(source);
  const every = counted ? Number(source.slice(1)) : 0;
  if (counted && (every < 1 || every > MAX_EVERY[unit])) {
    const most = MAX_EVERY[unit];
    const form = text(`/n with 1 to ${most} ${noun.en}`, `/n, где n — от 1 до ${most}`);
    throw badValue(`preset.${unit}`, source, form);
  }
  const chosen = new Set<number>();
  const moving: MovingDay[] = [];
  for (const item of counted ? ["*"] : source.split(",").map((part) => part.trim())) {
    const range = readRange(item.toUpperCase(), unit, syntax);
    const day = !range && syntax === "cron" && readMovingDay(item.toUpperCase(), unit);
    if (day) moving.push(day);
    else if (!range) throw badItem(item || source, unit, syntax);
    for (const value of range ?? []) chosen.add(value);
  }
  const below = new Uint8Array(max + 2);
  for (let value = 0, count = 0; value <= max; value++) below[value + 1] = chosen.has(value) ? ++count : count;
  const values = [...chosen].sort((a, b) => a - b);
  return { source, values, below, moving, full: values.length > max - min, star: /^[*?]/.test(source), every };
}

// Many expressions are made of few distinct fields, which they share.
const fields = new LRUCache<string, Field>({ max: 5000 });

export function parseField(source: string, unit: Unit, syntax: Syntax): Field {
  const key = `${syntax} ${unit} ${source}`;
  const known = fields.get(key);
  if (known) return known;
  const field = readField(source, unit, syntax);
  fields.set(key, field);
  return field;
}
