import { calendarId, namedCalendar } from "../../model/calendars/calendar.ts";
import { runsOutSoon } from "../../model/calendars/knowledge.ts";
import { iso } from "../../model/fields.ts";
import type { FileSchedule, FileSet } from "../../model/files/file.ts";
import { freezeFields, freezeName, freezeOf, writtenFreeze } from "../../model/freezes/freeze.ts";
import { checkOnWorkingDays } from "../../model/schedules/input.ts";
import { validate } from "../../model/validate.ts";
import { fromLocal, initialAnchor, type WorkingDays } from "../../timing/index.ts";
import { DAY } from "../../timing/units.ts";
import { about, complaints, type Draft, type Reading } from "../reading.ts";
import { readCalendar, readInPlace } from "./read.ts";

// The `calendars` and `freezes` sections of a YAML file, checked.

type Named = Draft & { id: string };

async function checked<T>(reading: Reading, { at, label }: Draft, work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    for (const { field, text } of complaints(error)) reading.error(at(field), about(label(field), text));
    return undefined;
  }
}

export function checkCalendar(
  reading: Reading,
  draft: Named,
  now: number,
): Promise<FileSet["calendars"][number] | undefined> {
  return checked(reading, draft, async () => {
    const [id, definition, line] = [validate(calendarId, draft.id), validate(namedCalendar, draft.input), draft.at("")];
    const { days, warnings } = await readCalendar(definition, now);
    for (const warning of warnings) reading.warn(line, about(id, warning));
    const ending = runsOutSoon(days, now);
    // This warning comes with the passing of time, so it must not fail a strict check of a file that nobody has
    // changed.
    if (ending) reading.warnings.push({ file: reading.file, line, advice: true, text: about(id, ending) });
    return { file: reading.file, line, id, definition };
  });
}

/** The dates of a schedule's calendar, if it is written in place or is one of `calendars`. */
export async function datesAmong(
  calendars: FileSet["calendars"],
  { calendar }: FileSchedule["definition"],
  now: number,
): Promise<WorkingDays | undefined> {
  if (typeof calendar !== "string") return calendar ? (await readInPlace(calendar, now)).days : undefined;
  const named = calendars.find(({ id }) => id === calendar);
  return named && (await readCalendar(named.definition, now)).days;
}

/** Gives a check that a schedule ticks on some working day. A calendar that is not in the files is left to the server. */
export function workingDayChecker(calendars: FileSet["calendars"], now: number) {
  const known = new Map<unknown, WorkingDays | undefined>();
  return (reading: Reading, draft: Draft, { definition }: FileSchedule): Promise<void> =>
    checked(reading, draft, async () => {
      const days = known.get(definition.calendar) ?? (await datesAmong(calendars, definition, now));
      known.set(definition.calendar, days);
      // A mask may count from an anchor that only the server has.
      if (days && definition.kind !== "mask")
        checkOnWorkingDays(definition, { anchor: initialAnchor(definition, now), days }, now);
    });
}

const LOCAL = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?))?$/;

/** A time without an offset is in the file's zone. As the end, a date alone includes its day. */
function instantOf(written: unknown, zone: () => string, isEnd: boolean): unknown {
  const [, date, time] = LOCAL.exec(String(written)) ?? [];
  const wall = new Date(`${date}T${time ?? "00:00"}Z`);
  if (!date || !wall.toJSON()?.startsWith(date)) return written;
  return iso(fromLocal(zone(), wall.getTime() + (isEnd && !time ? DAY * 1000 : 0)));
}

export function checkFreeze(
  reading: Reading,
  draft: Named,
  zone: () => string,
): FileSet["freezes"][number] | undefined {
  const { from, to } = draft.input;
  const input = { ...draft.input, from: instantOf(from, zone, false), to: instantOf(to, zone, true) };
  return reading.check(() => {
    const freeze = freezeOf(validate(freezeName, draft.id), validate(freezeFields, input));
    return { file: reading.file, line: draft.at(""), id: freeze.name, definition: writtenFreeze(freeze) };
  }, draft);
}
