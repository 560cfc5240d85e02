import { z } from "zod";
import { time, words } from "./common.ts";

export const calendarView = z.object({
  id: z.string(),
  team: words,
  weekend: z.array(z.int()),
  holidays: words,
  files: z.array(z.object({ name: z.string(), content: z.string().optional().describe("Left out of lists") })),
  days_off: z.array(z.string()),
  working_days: z.array(z.string()),
  origin: words.describe("The file that it comes from"),
  editable: z.boolean(),
  version: z.int(),
  updated_at: time,
  schedules: z.int().describe("How many use it"),
  warnings: z.array(z.string()),
});
export type CalendarView = z.output<typeof calendarView>;

export const calendarYear = z.object({
  year: z.int(),
  guess: z.boolean().describe("The calendar doesn't know this year's days off"),
  days: z.array(
    z.object({
      date: z.iso.date(),
      working: z.boolean(),
      name: words.describe("What makes it a day off"),
      usual: z.boolean().describe("It is what the weekend alone would make it"),
    }),
  ),
});
export type CalendarYear = z.output<typeof calendarYear>;

export const holidayRegion = z.object({ code: z.string(), name: z.string() });
export type HolidayRegion = z.output<typeof holidayRegion>;
