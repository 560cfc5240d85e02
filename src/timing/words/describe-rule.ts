import { type Text, text } from "../../language/text.ts";
import { formatDay } from "../dates.ts";
import { type Complete, completed } from "../recurrence/dates.ts";
import { storedRule, wallOf } from "../recurrence/stored.ts";
import type { TimingSpec } from "../spec.ts";
import { cronPattern, type Pattern } from "../ticks/pattern.ts";
import { DAY } from "../units.ts";
import { describeDates, shortWeekday } from "./describe-dates.ts";
import { and, every, join, ordinal, plain } from "./grammar.ts";

/** By each weekday's gender, Monday first. */
const ENDINGS = ["й", "й", "ю", "й", "ю", "ю", "е"] as const;
const UNITS = { DAILY: "days", WEEKLY: "weeks", MONTHLY: "months", YEARLY: "years" } as const;

/** "the 1st, the 2nd last and the last", in the Russian case that ends with `ending`. */
export function places(values: number[], ending: "й" | "е" | "ю"): Text {
  const last = { й: "последний", е: "последнее", ю: "последнюю" }[ending];
  const ordered = [...values.filter((value) => value > 0), ...values.filter((value) => value < 0)];
  return and(
    ordered.map((value) => {
      if (value > 0) return text(`the ${ordinal(value)}`, `${value}-${ending}`);
      return value === -1 ? text("the last", last) : text(`the ${ordinal(-value)} last`, `${-value}-${ending} с конца`);
    }),
  );
}

/** Cron has words for all that is counted within a month. */
function datesOf({ FREQ, BYMONTH, BYMONTHDAY, BYDAY, BYYEARDAY, BYWEEKNO }: Complete): Text[] {
  const inCron = FREQ !== "YEARLY" || BYMONTH !== undefined ? [0, -1, 1, 2, 3, 4, 5] : [0];
  const simple = BYDAY?.every(({ nth }) => inCron.includes(nth));
  const days = BYMONTHDAY?.map((day) => (day > 0 ? day : `L-${-day - 1}`)) ?? "*";
  const weekdays = simple && BYDAY?.map(({ weekday, nth }) => `${weekday}${nth > 0 ? `#${nth}` : nth < 0 ? "L" : ""}`);
  const parts = describeDates({ ...cronPattern(`0 0 ${days} ${BYMONTH ?? "*"} ${weekdays || "*"}`), either: false });
  if (BYDAY && !simple)
    parts.push(
      and(
        BYDAY.map(({ weekday, nth }) =>
          join(
            [
              ...(nth ? [join([text("on", "в"), places([nth], ENDINGS[weekday - 1] ?? "й")], " ")] : []),
              shortWeekday(weekday),
            ],
            " ",
          ),
        ),
      ),
    );
  if (BYYEARDAY) {
    const { en, ru } = places(BYYEARDAY, "й");
    parts.push(text(`on ${en} day of the year`, `в ${ru} день года`));
  }
  if (BYWEEKNO) {
    const { en, ru } = places(BYWEEKNO, "ю");
    parts.push(text(`in ${en} week of the year`, `в ${ru} неделю года`));
  }
  return parts;
}

/** A rule as what comes before its times of day, a pattern with those times, and what comes after them. */
export function describeRule(spec: TimingSpec): { dates: Text; clock: Pattern; limits: Text[] } {
  const stored = storedRule(spec);
  const rule = completed(stored.rule, stored.start ?? 0);
  const { FREQ, INTERVAL, BYSETPOS, COUNT, UNTIL, BYHOUR, BYMINUTE, BYSECOND } = rule;
  // Without a start of its own, the days that the rule leaves unsaid are not known here.
  const dates = datesOf(stored.start === null ? { ...stored.rule, BYHOUR, BYMINUTE, BYSECOND } : rule);
  const limits: Text[] = [];
  if (BYSETPOS) {
    const { en, ru } = places(BYSETPOS, "е");
    limits.push(text(`only ${en} of these each time`, `каждый раз только ${ru} из них`));
  }
  if (COUNT) limits.push(text(COUNT === 1 ? "once" : `${COUNT} times`, `всего срабатываний: ${COUNT}`));
  if (UNTIL) {
    const date = formatDay(Math.floor((UNTIL.utc ? wallOf(spec.timezone, UNTIL.wall) : UNTIL.wall) / DAY));
    limits.push(join([text("until", "до"), text(date, date.split("-").reverse().join("."))], " "));
  }
  if (stored.excluded.length > 0)
    limits.push(join([text("dates left out:", "исключено дат:"), plain(String(stored.excluded.length))], " "));
  return {
    dates: join([every(INTERVAL, UNITS[FREQ]), ...dates]),
    clock: cronPattern(`${BYSECOND} ${BYMINUTE} ${BYHOUR} * * *`),
    limits,
  };
}
