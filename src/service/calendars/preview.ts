import { noSuchCalendar } from "../../engine/calendars/dates.ts";
import { readCalendar, readInPlace, yearAt } from "../../formats/calendars/read.ts";
import type { Thing } from "../../model/access/access.ts";
import type { CalendarReference } from "../../model/calendars/calendar.ts";
import { isKnownTo } from "../../model/calendars/sharing.ts";
import { invalidField } from "../../model/errors.ts";
import { findCalendar } from "../../store/calendars/calendars.ts";
import { getDates } from "../../store/calendars/dates.ts";
import type { WorkingDays } from "../../timing/index.ts";
import type { Context } from "../context.ts";

/** The dates that a schedule would get if it were created at `from`. */
export async function datesForPreview(
  { cluster: { store }, actor }: Context,
  reference: CalendarReference,
  from: number,
): Promise<WorkingDays> {
  if (typeof reference !== "string") return (await readInPlace(reference, from)).days;
  const calendar = await findCalendar(store, reference);
  const isKnown = (each: Thing): boolean => isKnownTo(actor, "view", each);
  if (!calendar || !isKnown(calendar)) throw invalidField("calendar", await noSuchCalendar(store, reference, isKnown));
  const stored = calendar.read_in === yearAt(from) ? await getDates(store, calendar.dates) : undefined;
  return stored ?? (await readCalendar(calendar.definition, from)).days;
}
