// This folder stores calendars, and each version of their dates.

import { sql } from "kysely";
import { EVERYTHING, type Scope } from "../../model/access/access.ts";
import type { StoredCalendar } from "../../model/calendars/calendar.ts";
import { inScope } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";

type Row = Omit<StoredCalendar, "definition"> & { definition: string };
const read = (row: Row): StoredCalendar => ({ ...row, definition: JSON.parse(row.definition) });

export async function findCalendar(db: Db, id: string): Promise<StoredCalendar | undefined> {
  const row = await db.one(db.q.selectFrom("calendars").selectAll().where("id", "=", id));
  return row && read(row);
}

/** Those that have a name, in its order. */
export async function listCalendars(db: Db): Promise<StoredCalendar[]> {
  const query = db.q.selectFrom("calendars").selectAll().where("id", "not like", "#%");
  return (await db.all(query.orderBy("id"))).map(read);
}

export type CalendarHead = Pick<StoredCalendar, "id" | "team" | "dates" | "read_in" | "holiday_data" | "spreading_by">;

const heads = (db: Db) =>
  db.q.selectFrom("calendars").select(["id", "team", "dates", "read_in", "holiday_data", "spreading_by"]);

/** Every calendar, those written in place too, without its definition, which may hold whole files. */
export const calendarHeads = (db: Db): Promise<CalendarHead[]> => db.all(heads(db).orderBy("id"));

export const calendarHead = (db: Db, id: string): Promise<CalendarHead | undefined> =>
  db.one(heads(db).where("id", "=", id));

export function putCalendar(tx: Tx, calendar: StoredCalendar): Promise<void> {
  const row = { ...calendar, definition: JSON.stringify(calendar.definition) };
  const columns = Object.keys(row).map((column) => `${column} = excluded.${column}`);
  return tx.insertMany("calendars", [row], `on conflict (id) do update set ${columns}`);
}

export async function removeCalendar(tx: Tx, id: string): Promise<void> {
  await tx.run(tx.q.deleteFrom("calendars").where("id", "=", id));
}

/** Notes that all of a calendar's schedules have these dates, unless it has newer ones by now. */
export async function endSpreading(db: Db, id: string, dates: string): Promise<void> {
  await db.run(
    db.q.updateTable("calendars").set({ spreading_by: null }).where("id", "=", id).where("dates", "=", dates),
  );
}

const using = (db: Db, id: string) =>
  db.q.selectFrom("schedules").where("calendar", "=", id).where("mode", "<>", "deleted");

export async function countUsing(db: Db, id: string, scope: Scope): Promise<number> {
  return (await db.one(using(db, id).where(inScope(scope)).select(sql<number>`count(*)`.as("count"))))?.count ?? 0;
}

export async function someUsing(db: Db, id: string, limit: number, scope: Scope = EVERYTHING): Promise<number[]> {
  return (await db.all(using(db, id).where(inScope(scope)).select("id").limit(limit))).map((row) => row.id);
}

export async function oneUserOfEachOwner(db: Db, id: string): Promise<number[]> {
  const query = using(db, id).select(sql<number>`min(id)`.as("id")).groupBy("owner");
  return (await db.all(query)).map((row) => row.id);
}

/** The schedules that have other dates than these, those that tick soonest first. */
export async function schedulesBehind(db: Db, id: string, dates: string): Promise<number[]> {
  const query = using(db, id)
    .innerJoin("cursors", "cursors.schedule_id", "schedules.id")
    .select("schedules.id")
    .where("calendar_dates", "<>", dates)
    .orderBy("cursors.next_at", (order) => order.asc().nullsLast());
  return (await db.all(query)).map((row) => row.id);
}
