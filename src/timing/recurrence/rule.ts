// This folder reads RFC 5545's recurrence rules, and turns them into the patterns that the tick search takes.
// A rule is tested against one month at a time, so the age of its anchor costs nothing.

import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import { badValue, TimingError } from "../error.ts";
import { type DateStamp, parseStamp } from "./lines.ts";

const RULE_FIELD = "preset.rrule";
const FREQUENCIES = ["DAILY", "WEEKLY", "MONTHLY", "YEARLY"] as const;
const WEEKDAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];

/** The parts that list numbers, with their bounds. Where these go below zero, they count from the end. */
const LISTS = {
  BYSECOND: [0, 59],
  BYMINUTE: [0, 59],
  BYHOUR: [0, 23],
  BYMONTHDAY: [-31, 31],
  BYYEARDAY: [-366, 366],
  BYWEEKNO: [-53, 53],
  BYMONTH: [1, 12],
  BYSETPOS: [-366, 366],
} as const;
type List = keyof typeof LISTS;
const PARTS = ["FREQ", "INTERVAL", "COUNT", "UNTIL", "WKST", "BYDAY", ...Object.keys(LISTS)];

/** Weekdays are 1–7, Monday first. */
export interface Recurrence extends Partial<Record<List, number[]>> {
  FREQ: (typeof FREQUENCIES)[number];
  INTERVAL: number;
  WKST: number;
  COUNT?: number;
  UNTIL?: DateStamp;
  /** An `nth` of 0 stands for each such weekday. */
  BYDAY?: { weekday: number; nth: number }[];
}

export const badRule = (message: Text): TimingError => new TimingError(RULE_FIELD, message);

function readNumber(part: string, written: string, min: number, max: number): number {
  const value = /^[+-]?\d{1,9}$/.test(written) ? Number(written) : Number.NaN;
  if (value >= min && value <= max && (value !== 0 || min === 0)) return value;
  const zero = min < 0 ? text(" except 0", ", кроме 0") : text("", "");
  const form = text(`${part} from ${min} to ${max}${zero.en}`, `${part} от ${min} до ${max}${zero.ru}`);
  throw badValue(RULE_FIELD, written, form);
}

function readWeekday(part: string, written: string): number {
  if (WEEKDAYS.includes(written)) return WEEKDAYS.indexOf(written) + 1;
  const names = WEEKDAYS.join(", ");
  throw badValue(RULE_FIELD, written, text(`one of ${names} in ${part}`, `одно из значений ${names} в ${part}`));
}

function readFrequency(written: string | undefined): Recurrence["FREQ"] {
  const known = FREQUENCIES.find((each) => each === written);
  if (known) return known;
  if (["HOURLY", "MINUTELY", "SECONDLY"].includes(written ?? ""))
    throw badRule(
      text(
        `FREQ=${written} is not supported. For periods shorter than a day use an interval, such as every: 2h.`,
        `FREQ=${written} не поддерживается. Для периодов короче суток возьмите интервал, например every: 2h.`,
      ),
    );
  const form = text(
    "FREQ to be DAILY, WEEKLY, MONTHLY or YEARLY",
    "FREQ со значением DAILY, WEEKLY, MONTHLY или YEARLY",
  );
  throw badValue(RULE_FIELD, written, form, nearest(written ?? "", FREQUENCIES));
}

function readParts(source: string): Map<string, string> {
  const parts = new Map<string, string>();
  for (const item of source.toUpperCase().replace(/\s/g, "").split(";").filter(Boolean)) {
    const [, name = item, value = ""] = /^([^=]*)=(.*)$/.exec(item) ?? [];
    const form = text("a part of a rule, such as FREQ=WEEKLY", "часть правила, например FREQ=WEEKLY");
    if (!PARTS.includes(name)) throw badValue(RULE_FIELD, name, form, nearest(name, PARTS));
    if (parts.has(name)) throw badRule(text(`${name} is given twice.`, `${name} указано дважды.`));
    parts.set(name, value);
  }
  return parts;
}

/** RFC 5545 gives these no meaning. */
function refuseClashes(rule: Recurrence): void {
  const { FREQ } = rule;
  const counted = rule.BYDAY?.some(({ nth }) => nth !== 0);
  const clashes: [unknown, string, string][] = [
    [rule.COUNT && rule.UNTIL, "COUNT", "UNTIL"],
    [rule.BYWEEKNO && FREQ !== "YEARLY", "BYWEEKNO", `FREQ=${FREQ}`],
    [rule.BYYEARDAY && FREQ !== "YEARLY", "BYYEARDAY", `FREQ=${FREQ}`],
    [rule.BYMONTHDAY && FREQ === "WEEKLY", "BYMONTHDAY", `FREQ=${FREQ}`],
    [counted && (FREQ === "DAILY" || FREQ === "WEEKLY"), "BYDAY=<n>", `FREQ=${FREQ}`],
    [counted && rule.BYWEEKNO, "BYDAY=<n>", "BYWEEKNO"],
  ];
  const [, one, other] = clashes.find(([clash]) => clash) ?? [];
  if (one) throw badRule(text(`${one} can't be combined with ${other}.`, `${one} нельзя сочетать с ${other}.`));
}

/** Reads the value of an RRULE line. */
export function parseRule(source: string): Recurrence {
  const parts = readParts(source);
  const items = (part: string): string[] | undefined => parts.get(part)?.split(",");
  const rule: Recurrence = {
    FREQ: readFrequency(parts.get("FREQ")),
    INTERVAL: readNumber("INTERVAL", parts.get("INTERVAL") ?? "1", 1, 3660),
    WKST: readWeekday("WKST", parts.get("WKST") ?? "MO"),
    BYDAY: items("BYDAY")?.map((item) => {
      const [, nth, weekday = ""] = /^([+-]?\d+)?(.*)$/.exec(item) ?? [];
      return { weekday: readWeekday("BYDAY", weekday), nth: nth ? readNumber("BYDAY", nth, -53, 53) : 0 };
    }),
  };
  for (const [part, [min, max]] of Object.entries(LISTS)) {
    const values = items(part)?.map((item) => readNumber(part, item, min, max));
    if (values) rule[part as List] = [...new Set(values)].sort((a, b) => a - b);
  }
  const [count, until] = [parts.get("COUNT"), parts.get("UNTIL")];
  if (count !== undefined) rule.COUNT = readNumber("COUNT", count, 1, 1_000_000);
  if (until !== undefined) rule.UNTIL = readStamp("UNTIL", until);
  refuseClashes(rule);
  return rule;
}

export function readStamp(part: string, written: string): DateStamp {
  const stamp = parseStamp(written);
  if (stamp) return stamp;
  const form = text(`${part} like 20270302 or 20270302T090000`, `${part} вида 20270302 или 20270302T090000`);
  throw badValue(RULE_FIELD, written, form);
}
