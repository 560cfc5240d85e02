import { text } from "../../language/text.ts";
import { badValue } from "../error.ts";

// Quartz and AWS end with a year, and number weekdays from 1 (Sunday) to 7. AWS has no seconds.

const FORMS = {
  quartz: text(
    "Quartz's six fields (second, minute, hour, day, month, weekday), or seven with the year",
    "шесть полей Quartz (секунда, минута, час, число, месяц, день недели) или семь с годом",
  ),
  aws: text(
    "AWS's six fields (minute, hour, day, month, weekday, year)",
    "шесть полей AWS (минута, час, число, месяц, день недели, год)",
  ),
};

function unixWeekday(item: string): string {
  if (item.toUpperCase() === "L") return "SAT";
  // A step from one day runs to Saturday. In Unix numbering it would go on to Sunday.
  const bounded = item.replace(/^(\w+)\//, "$1-SAT/");
  return bounded.replace(/(?<=^|-)\d+/g, (number) => {
    if (Number(number) >= 1 && Number(number) <= 7) return String(Number(number) - 1);
    const form = text("weekdays from 1 (Sunday) to 7 (Saturday)", "дни недели от 1 (воскресенье) до 7 (суббота)");
    throw badValue("preset.cron", item, form);
  });
}

/** The six Unix fields, seconds first, that mean the same, and then the year. */
export function fromQuartz(expression: string, dialect: "quartz" | "aws"): string[] {
  const words = expression.split(" ");
  if (dialect === "aws") words.unshift("0");
  else if (words.length === 6) words.push("*");
  const misplaced = words.some((word, index) => word.includes("?") && index !== 3 && index !== 5);
  if (words.length !== 7 || misplaced) throw badValue("preset.cron", expression, FORMS[dialect]);
  const [days = "", weekdays = ""] = [words[3], words[5]];
  if (![days, weekdays].some((word) => word === "?" || word === "*")) {
    const form = text('"?" in either the day or the weekday', '"?" либо в числе месяца, либо в дне недели');
    throw badValue("preset.cron", expression, form);
  }
  return words.with(5, weekdays.split(",").map(unixWeekday).join());
}
