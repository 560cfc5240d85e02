import { type Text, text } from "../../language/text.ts";

/** Digits and signs, which read the same in every language. */
export const plain = (value: string): Text => text(value, value);

export const join = (parts: Text[], separator = ", "): Text =>
  text(parts.map(({ en }) => en).join(separator), parts.map(({ ru }) => ru).join(separator));

/** "a, b and c" */
export function and(parts: Text[]): Text {
  const last = parts.at(-1);
  if (!last || parts.length === 1) return join(parts);
  const head = join(parts.slice(0, -1));
  return text(`${head.en} and ${last.en}`, `${head.ru} и ${last.ru}`);
}

/** Ascending values as runs of neighbours: 1,2,3,5 is [1,3] and [5,5]. */
export function runsOf(values: number[]): [first: number, last: number][] {
  const runs: [number, number][] = [];
  for (const value of values) {
    const run = runs.at(-1);
    if (run?.[1] === value - 1) run[1] = value;
    else runs.push([value, value]);
  }
  return runs;
}

/** Names each value, folding three or more neighbours into a range. */
export const ranges = (values: number[], name: (value: number) => Text): Text[] =>
  runsOf(values).flatMap(([first, last]) => {
    if (last - first > 1) return [join([name(first), name(last)], "–")];
    return first === last ? [name(first)] : [name(first), name(last)];
  });

export function ordinal(value: number): string {
  const teen = value % 100 >= 11 && value % 100 <= 13;
  return `${value}${(!teen && ["", "st", "nd", "rd"][value % 10]) || "th"}`;
}

/** Which of the three Russian forms follows a number: 1 день, 2 дня, 5 дней. */
export function russianForm(value: number): 0 | 1 | 2 {
  if (value % 100 >= 11 && value % 100 <= 14) return 2;
  return value % 10 === 1 ? 0 : value % 10 >= 2 && value % 10 <= 4 ? 1 : 2;
}

const PERIODS = {
  seconds: { one: text("second", "секунду"), each: "каждую", en: "s", ru: ["секунду", "с", "с"] },
  minutes: { one: text("minute", "минуту"), each: "каждую", en: "min", ru: ["минуту", "мин", "мин"] },
  hours: { one: text("hour", "час"), each: "каждый", en: "hours", ru: ["час", "часа", "часов"] },
  days: { one: text("day", "день"), each: "каждый", en: "days", ru: ["день", "дня", "дней"] },
  months: { one: text("month", "месяц"), each: "каждый", en: "months", ru: ["месяц", "месяца", "месяцев"] },
  weeks: { one: text("week", "неделю"), each: "каждую", en: "weeks", ru: ["неделю", "недели", "недель"] },
  years: { one: text("year", "год"), each: "каждый", en: "years", ru: ["год", "года", "лет"] },
};

/** "every hour", "every 15 min" */
export function every(count: number, unit: keyof typeof PERIODS): Text {
  const { one, each, en, ru } = PERIODS[unit];
  if (count === 1) return text(`every ${one.en}`, `${each} ${one.ru}`);
  const form = russianForm(count);
  return text(`every ${count} ${en}`, `${form ? "каждые" : each} ${count} ${ru[form]}`);
}
