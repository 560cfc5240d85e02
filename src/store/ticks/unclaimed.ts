import { type SqlBool, sql } from "kysely";
import type { Cursor } from "../../model/ticks/cursor.ts";
import type { Db } from "../db.ts";

// The ticks that are due, and that no instance has taken.

export type Requirement = Pick<Cursor, "script_id" | "placement">;
export type WaitingTick = Requirement & { schedule_id: number; next_at: number };

const waitingIn = (db: Db, after: number, until: number) =>
  db.q.selectFrom("cursors").where("next_at", ">", after).where("next_at", "<=", until);

/** What it would take to serve the ticks of that time which are still waiting. */
export const requirementsOfTicks = (db: Db, after: number, until: number): Promise<Requirement[]> =>
  db.all(waitingIn(db, after, until).select(["script_id", "placement"]).distinct());

/** The waiting ticks of that time and those scripts that no `refused` spell covers. Such a spell begins at its tick. */
export function unexplainedTicks(
  db: Db,
  after: number,
  until: number,
  scripts: string[],
  limit: number,
): Promise<WaitingTick[]> {
  const spell = db.q
    .selectFrom("spells")
    .select("since")
    .where("kind", "=", "refused")
    .where(sql<SqlBool>`subject = cast(cursors.schedule_id as text) and since = cursors.next_at`);
  const query = waitingIn(db, after, until)
    .select(["schedule_id", "next_at", "script_id", "placement"])
    .where(db.among("script_id", scripts))
    .where((eb) => eb.not(eb.exists(spell)));
  return db.all(query.limit(limit).$castTo<WaitingTick>());
}
