import { text } from "../../language/text.ts";
import { dayOf } from "../../timing/dates.ts";
import { type CalendarDates, WorkingDays } from "../../timing/index.ts";
import { invalidField } from "../errors.ts";
import type { CalendarDefinition } from "./calendar.ts";

/** The definition in which one date is a working day or a day off. It gains an entry only if it needs one. */
export function turnDay(
  definition: CalendarDefinition,
  dates: CalendarDates,
  date: string,
  working: boolean,
): CalendarDefinition {
  const [, year, month, number] = /^(\d{4})-(\d\d)-(\d\d)$/.exec(date) ?? [];
  const day = dayOf(Number(year), Number(month), Number(number));
  if (day === null)
    throw invalidField("date", text("Expected a date such as 2027-01-05.", "Ожидается дата вида 2027-01-05."));
  const without = (entries: string[] = []): string[] => entries.filter((entry) => entry !== date);
  const lists = { days_off: without(definition.days_off), working_days: without(definition.working_days) };
  const isRight = (): boolean => (new WorkingDays({ ...dates, ...lists }).dayOff(day) === null) === working;
  if (!isRight()) lists[working ? "working_days" : "days_off"].push(date);
  if (isRight()) return { ...definition, ...lists };
  throw invalidField(
    "working_days",
    text(
      `A range or a yearly date in working_days makes ${date} a working day. Change that entry.`,
      `${date} — рабочий день из-за диапазона или ежегодной даты в working_days. Измените эту запись.`,
    ),
  );
}
