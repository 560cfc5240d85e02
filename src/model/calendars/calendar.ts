// A calendar says which dates are working days. This folder has it as people write it; formats/calendars reads its
// holidays and files into dates, and timing/calendars applies those to ticks.

import { z } from "zod";
import { text } from "../../language/text.ts";
import { parseEntry } from "../../timing/calendars/entries.ts";
import { teamName } from "../access/teams.ts";
import { shortText } from "../fields.ts";
import { canonical } from "../schedules/change.ts";
import { sha256 } from "../sha256.ts";
import { saying } from "../validate.ts";

export const MAX_CALENDAR_FILE = 512 * 1024;

export const calendarId = shortText.refine(
  (id) => /^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u.test(id),
  saying(
    text(
      'A calendar\'s id is letters, digits, ".", "_" and "-".',
      "Id календаря состоит из букв, цифр и знаков «.», «_», «-».",
    ),
  ),
);

const entries = z
  .array(
    z
      .string()
      .trim()
      .max(30)
      .refine(
        (entry) => parseEntry(entry) !== null,
        saying(
          text(
            "Expected a date such as 2027-01-05, 12-24 for every year, or a range such as 12-20..01-04.",
            "Ожидается дата вида 2027-01-05, 12-24 для каждого года или диапазон вида 12-20..01-04.",
          ),
        ),
      ),
  )
  .max(2000);

/** The text is stored with the calendar, so that every instance has it. */
export const calendarFile = z.strictObject({ name: shortText, content: z.string().max(MAX_CALENDAR_FILE) });
export type CalendarFile = z.output<typeof calendarFile>;

export const calendarDefinition = z
  .strictObject({
    weekend: z.array(z.int().min(0).max(7)).max(8).describe("The weekdays that are off; default [6, 7]"),
    holidays: z.string().trim().toUpperCase().min(1).max(30).describe("A country or region, such as FR or DE-BE"),
    files: z.array(calendarFile).max(50).describe(".ics files, or a production calendar's XML"),
    days_off: entries.describe("Such as 2027-01-05, 12-24 or 12-20..01-04"),
    working_days: entries.describe("Written like days_off; these win over all else"),
  })
  .partial();
export type CalendarDefinition = z.output<typeof calendarDefinition>;

export const namedCalendar = calendarDefinition.extend({
  team: teamName.nullish().describe("Only this team's schedules may use it"),
});
export type NamedCalendar = z.output<typeof namedCalendar>;

/** What a schedule's `calendar` holds: an id, or a calendar written in place. */
export const calendarReference = z.union([calendarId, calendarDefinition]);
export type CalendarReference = z.output<typeof calendarReference>;

/** A calendar that is written in place is stored like any other, under an id that nobody can type. */
export const calendarKey = (reference: CalendarReference): string =>
  typeof reference === "string" ? reference : `#${sha256(canonical(reference)).slice(0, 20)}`;

export const isInPlace = (id: string): boolean => id.startsWith("#");

export interface StoredCalendar {
  id: string;
  definition: NamedCalendar;
  /** Repeats the definition's. */
  team: string | null;
  owner: string | null;
  source: string | null;
  version: number;
  updated_at: number;
  /** The id of its dates. */
  dates: string;
  /** The year in which those were worked out, and the version of the holiday data, if they used any. */
  read_in: number;
  holiday_data: string | null;
  /** Who last changed the dates, for as long as some of its schedules may not have them. */
  spreading_by: string | null;
}
