import { type SqlBool, sql } from "kysely";
import type { Db } from "../db.ts";
import { readDetail } from "../runs/rows.ts";

// Whether a tick has succeeded, as a deadline sees it. A success counts for earlier ticks too. A trial proves nothing.

/** For each schedule that has ever succeeded: the latest due time that did, and when any run last did. */
export async function lastSuccesses(db: Db, ids: number[]): Promise<Map<number, { due_at: number; at: number }>> {
  const found = await db.byKeys("last_runs", ["schedule_id", "success_due_at", "succeeded_at"], "schedule_id", ids);
  return new Map(found.map((row) => [row.schedule_id, { due_at: row.success_due_at ?? 0, at: row.succeeded_at ?? 0 }]));
}

const runsSince = (db: Db, table: "runs" | "live_runs", schedule_id: number, tick: number) =>
  db.q.selectFrom(table).where("schedule_id", "=", schedule_id).where("due_at", ">=", tick);

/** The arithmetic keeps the search on the schedule's index. */
const successes = (db: Db, schedule_id: number, tick: number, by: number) =>
  runsSince(db, "runs", schedule_id, tick).where(sql<SqlBool>`status || '' = 'success' and ended_at + 0 <= ${by}`);

/** Whether a run for this tick or a later one had succeeded by an instant. */
export async function succeededBy(db: Db, schedule_id: number, tick: number, by: number): Promise<boolean> {
  const rows = await db.all(successes(db, schedule_id, tick, by).select("detail").orderBy("due_at").limit(100));
  return rows.some((row) => !readDetail(row.detail).trial);
}

/**
 * The same for `run_on: each`: whether every instance that got a run had. Instances come and go, so those of any one
 * due time since the tick will do.
 */
export async function succeededOnEach(
  db: Db,
  schedule_id: number,
  tick: number,
  by = Number.MAX_SAFE_INTEGER,
): Promise<boolean> {
  const detail = sql<string | null>`case when trigger = 'manual' then detail end`.as("detail");
  const rows = await db.all(successes(db, schedule_id, tick, by).select(["instance", detail]).distinct());
  const instances = rows.flatMap((row) => (readDetail(row.detail).trial ? [] : (row.instance ?? [])));
  if (instances.length === 0) return false;
  const given = (table: "runs" | "live_runs") => runsSince(db, table, schedule_id, tick).select(["due_at", "instance"]);
  const complete = db.q
    .selectFrom(given("live_runs").unionAll(given("runs")).as("given"))
    .select("due_at")
    .groupBy("due_at")
    .having(sql<SqlBool>`min(case when ${db.among("instance", [...new Set(instances)])} then 1 else 0 end) = 1`);
  return (await db.one(complete.limit(1))) !== undefined;
}
