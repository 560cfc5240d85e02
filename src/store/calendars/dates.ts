import { LRUCache } from "lru-cache";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { WorkingDays } from "../../timing/index.ts";
import type { Db, Tx } from "../db.ts";

// Each version of a calendar's dates is stored once, under its digest, and kept for as long as the audit trail that
// names it. A schedule's stored state holds only that id. Rows never change, so no copy of one can be stale.

const loaded = new LRUCache<string, WorkingDays>({ max: 1000 });

export const putDates = (tx: Tx, days: WorkingDays): Promise<void> =>
  tx.insertMany("calendar_dates", [{ id: days.id, dates: JSON.stringify(days.dates) }], "on conflict (id) do nothing");

export async function getDates(db: Db, id: string): Promise<WorkingDays | undefined> {
  const known = loaded.get(id);
  if (known) return known;
  const row = await db.one(db.q.selectFrom("calendar_dates").select("dates").where("id", "=", id));
  const days = row && new WorkingDays(JSON.parse(row.dates));
  if (days) loaded.set(id, days);
  return days;
}

/** Puts the dates in place of their id, in schedules that were just read or rebuilt from the audit trail. */
export async function loadDates(db: Db, schedules: Schedule[]): Promise<void> {
  for (const { state } of schedules) {
    const id: unknown = state.days;
    if (typeof id === "string") state.days = loaded.get(id) ?? (await getDates(db, id));
  }
}
