// This folder keeps schedules on their calendars' dates. A schedule's state names the dates that it ticks by, and only
// `revise` changes that, so cursors, cached timings and the audit trail always agree with it.

import { holidayDataVersion } from "../../formats/calendars/holidays.ts";
import { readCalendar, readInPlace, yearAt } from "../../formats/calendars/read.ts";
import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import type { Thing } from "../../model/access/access.ts";
import { type CalendarReference, calendarKey, isInPlace, type StoredCalendar } from "../../model/calendars/calendar.ts";
import { reaches } from "../../model/calendars/sharing.ts";
import { didYouMean, invalidField } from "../../model/errors.ts";
import { checkOnWorkingDays } from "../../model/schedules/input.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { sameTiming } from "../../model/ticks/cursor.ts";
import { timingStateOf } from "../../model/ticks/plan.ts";
import { calendarHead, calendarHeads, putCalendar } from "../../store/calendars/calendars.ts";
import { getDates, putDates } from "../../store/calendars/dates.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { WorkingDays } from "../../timing/index.ts";

export type CalendarEntry = Pick<StoredCalendar, "id" | "definition" | "owner" | "source" | "version">;

/** Stores a calendar with its dates. If those are new, `spreadCalendars` must then take them to its schedules. */
export async function storeCalendar(tx: Tx, actor: string, entry: CalendarEntry): Promise<WorkingDays> {
  const { id, definition, owner, source, version } = entry;
  const { days } = await readCalendar(definition, tx.now);
  const was = await calendarHead(tx, id);
  await putDates(tx, days);
  await putCalendar(tx, {
    id,
    definition,
    owner,
    source,
    version,
    team: definition.team ?? null,
    updated_at: tx.now,
    dates: days.id,
    read_in: yearAt(tx.now),
    holiday_data: definition.holidays ? holidayDataVersion() : null,
    spreading_by: was && was.dates !== days.id ? actor : (was?.spreading_by ?? null),
  });
  return days;
}

/** It suggests only among the calendars that pass `isKnown`. */
export async function noSuchCalendar(db: Db, id: string, isKnown: (calendar: Thing) => boolean): Promise<Text> {
  const ids = (await calendarHeads(db)).flatMap((head) =>
    isKnown(head) && head.id !== id && !isInPlace(head.id) ? head.id : [],
  );
  const hint = didYouMean(nearest(id, ids));
  return text(`There is no calendar "${id}".${hint.en}`, `Календаря «${id}» нет.${hint.ru}`);
}

async function currentDates(
  tx: Tx,
  actor: string,
  reference: CalendarReference,
  team: string | null,
): Promise<WorkingDays | undefined> {
  const id = calendarKey(reference);
  const head = await calendarHead(tx, id);
  if (head) return reaches(head, team) ? getDates(tx, head.dates) : undefined;
  if (typeof reference === "string") return undefined;
  await readInPlace(reference, tx.now);
  return storeCalendar(tx, actor, { id, definition: reference, owner: null, source: null, version: 1 });
}

/** For one transaction: gives a schedule its calendar's dates if it is new, restored, or has a new timing or team. */
export function dater(tx: Tx, actor: string): (was: Schedule | undefined, after: Schedule) => Promise<Schedule> {
  const found = new Map<string, WorkingDays | undefined>();
  return async (was, after) => {
    const { calendar, team } = after.definition;
    if (calendar === null) return { ...after, state: { ...after.state, days: undefined } };
    const kept = was !== undefined && was.definition.team === team && sameTiming(was.definition, after.definition);
    if (kept && was.deleted_at === null) return after;
    const id = calendarKey(calendar);
    const key = `${id} ${team ?? ""}`;
    if (!found.has(key)) found.set(key, await currentDates(tx, actor, calendar, team));
    const days = found.get(key);
    // A deleted schedule may have outlived its calendar. It comes back with the dates that it had.
    if (!days && kept) return after;
    if (!days) throw invalidField("calendar", await noSuchCalendar(tx, id, (each) => reaches(each, team)));
    const dated = { ...after, state: { ...after.state, days } };
    if (!kept) checkOnWorkingDays(dated.definition, timingStateOf(dated), tx.now);
    return dated;
  };
}
