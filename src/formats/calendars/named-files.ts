import { text } from "../../language/text.ts";
import { type CalendarFile, MAX_CALENDAR_FILE } from "../../model/calendars/calendar.ts";
import { invalidField, type TickwellError } from "../../model/errors.ts";
import { complaints, type Draft, Reading } from "../reading.ts";
import { decode } from "../sources/decode.ts";
import type { Found } from "../sources/sources.ts";
import { atLine } from "./file.ts";

// In a YAML file or on the command line a calendar names its files by path. Their text takes the place of the paths.

const TOO_LARGE = text("A calendar's file is limited to 512 KiB.", "Размер файла календаря ограничен 512 КиБ.");
const A_FOLDER = text("Expected a file, not a folder.", "Ожидается файл, а не папка.");

/** The limit of RFC 5545's lines is in bytes, so a fold may cut a letter in two. Those folds go before decoding. */
const withWholeLetters = (bytes: Uint8Array): Buffer =>
  Buffer.from(
    Buffer.from(bytes)
      .toString("latin1")
      .replace(/\r?\n[ \t](?=[\x80-\xbf])/g, ""),
    "latin1",
  );

export async function calendarFileOf(name: string, found: Found): Promise<CalendarFile> {
  const refusal = (line: number | null, cause: typeof TOO_LARGE): TickwellError =>
    invalidField("", atLine(name, line, cause));
  if (!("bytes" in found)) throw refusal(null, "error" in found ? found.error : A_FOLDER);
  if (found.bytes.length > MAX_CALENDAR_FILE) throw refusal(null, TOO_LARGE);
  const reading = new Reading(name, "yaml");
  let content = "";
  await reading.attempt(() => {
    content = decode(/\.ics$/i.test(name) ? withWholeLetters(found.bytes) : found.bytes, reading);
  });
  const [problem] = reading.errors;
  if (problem) throw refusal(problem.line, problem.text);
  return { name, content };
}

/** Reads the files of a YAML file's calendars, those that are written in a schedule included. */
export async function openCalendarFiles(reading: Reading, open: (path: string) => Promise<Found>): Promise<void> {
  const calendars = [
    ...reading.calendars.map((draft) => ({ draft, field: "files", calendar: draft.input })),
    ...reading.drafts.flatMap((draft) =>
      draft.input.calendar ? { draft, field: "calendar.files", calendar: draft.input.calendar } : [],
    ),
  ] as { draft: Draft; field: string; calendar: { files?: unknown } }[];
  for (const { draft, field, calendar } of calendars) {
    if (!calendar.files) continue;
    const files: unknown[] = [];
    for (const [index, entry] of [calendar.files].flat().entries()) {
      try {
        files.push(typeof entry === "string" ? await calendarFileOf(entry, await open(entry)) : entry);
      } catch (error) {
        for (const { text } of complaints(error)) reading.error(draft.at(`${field}.${index}`), text);
      }
    }
    calendar.files = files;
  }
}
