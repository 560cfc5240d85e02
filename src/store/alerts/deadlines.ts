import { type SqlBool, sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import type { Lateness } from "../../model/alerts/deadlines.ts";
import type { Run } from "../../model/runs/run.ts";
import { inScope, ofSchedulesIn } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import { counted, type Some } from "../insight/overview.ts";
import { readDetail, readRun } from "../runs/rows.ts";
import { allOf, withStatus } from "../runs/seeks.ts";
import type { AlertTables } from "./tables.ts";

// One row for each active schedule that has a deadline or `slow_after_seconds`. It does not depend on the cursor or on
// runs, so a tick that no instance ever took is judged like any other.

export type Deadline = AlertTables["deadlines"];

const rows = (db: Db) => db.q.selectFrom("deadlines").selectAll("deadlines");

export const lockDeadlines = (tx: Tx, ids: number[]): Promise<Deadline[]> =>
  tx.lock(rows(tx).where(tx.among("schedule_id", ids)).orderBy("schedule_id"));

export const lockDueDeadlines = (tx: Tx, until: number, limit: number): Promise<Deadline[]> =>
  tx.lock(rows(tx).where("check_at", "<=", until).orderBy("check_at").limit(limit), "update skip locked");

export async function nextDeadline(db: Db): Promise<number | null> {
  return (await db.one(rows(db).where("check_at", "is not", null).orderBy("check_at").limit(1)))?.check_at ?? null;
}

export const putDeadlines = (tx: Tx, deadlines: Deadline[]): Promise<void> =>
  tx.insertMany(
    "deadlines",
    deadlines,
    `on conflict (schedule_id) do update set due_at = excluded.due_at, check_at = excluded.check_at,
       late_due_at = excluded.late_due_at, late_since = excluded.late_since, slow_ms = excluded.slow_ms`,
  );

export async function deleteDeadlines(tx: Tx, ids: number[]): Promise<void> {
  if (ids.length > 0) await tx.run(tx.q.deleteFrom("deadlines").where(tx.among("schedule_id", ids)));
}

/** For each schedule that has ever succeeded: the latest due time that did, and when any run last did. */
export async function lastSuccesses(db: Db, ids: number[]): Promise<Map<number, { due_at: number; at: number }>> {
  const found = await db.byKeys("last_runs", ["schedule_id", "success_due_at", "succeeded_at"], "schedule_id", ids);
  return new Map(found.map((row) => [row.schedule_id, { due_at: row.success_due_at ?? 0, at: row.succeeded_at ?? 0 }]));
}

/** Whether a run for this tick or a later one had succeeded by an instant. A trial proves nothing. */
export async function succeededBy(db: Db, schedule_id: number, tick: number, by: number): Promise<boolean> {
  const successes = db.q
    .selectFrom("runs")
    .select("detail")
    .where("schedule_id", "=", schedule_id)
    .where("due_at", ">=", tick)
    // The arithmetic keeps the search on the schedule's index.
    .where(sql<SqlBool>`status || '' = 'success' and ended_at + 0 <= ${by}`);
  return (await db.all(successes.orderBy("due_at").limit(100))).some((row) => !readDetail(row.detail).trial);
}

const late = (db: Db, mended: boolean) =>
  db.q
    .selectFrom("deadlines")
    .leftJoin("last_runs", "last_runs.schedule_id", "deadlines.schedule_id")
    .select(["deadlines.schedule_id", "late_due_at as due_at", "late_since as deadline"])
    .where("late_due_at", "is not", null)
    .where(sql<number>`coalesce(success_due_at, 0)`, mended ? ">=" : "<", sql.ref<number>("late_due_at"))
    .$castTo<Lateness>();

/** The latest first. */
export async function listLate(db: Db, scope: Scope, limit: number): Promise<Some<Lateness>> {
  const items = await db.all(
    late(db, false)
      .where(ofSchedulesIn(db, scope, "deadlines.schedule_id"))
      .select(counted)
      .orderBy("late_since", "desc")
      .limit(limit),
  );
  return { items, total: items[0]?.total ?? 0 };
}

export const latenessOf = (db: Db, schedule_id: number): Promise<Lateness | undefined> =>
  db.one(late(db, false).where("deadlines.schedule_id", "=", schedule_id));

/** Those that were late, and have succeeded since. */
export const noLongerLate = (db: Db, limit: number): Promise<Lateness[]> => db.all(late(db, true).limit(limit));

/** The executing runs that can be slow, in the order in which they are or will be. */
export async function runsBySlowness(db: Db, scope: Scope, limit: number): Promise<{ run: Run; slow_at: number }[]> {
  const slow_ms = db.q
    .selectFrom("deadlines")
    .select("slow_ms")
    .where(sql<SqlBool>`schedule_id = live_runs.schedule_id`);
  const slow_at = sql<number>`started_at + ${slow_ms}`;
  const any = await db.one(rows(db).where("slow_ms", "is not", null).limit(1));
  const selects = (any ? (["running", "awaiting"] as const) : []).map((status) =>
    db.q
      .selectFrom("live_runs")
      .selectAll()
      .select(slow_at.as("slow_at"))
      .where(withStatus(status))
      .where(inScope(scope))
      .where(slow_at, "is not", null)
      .orderBy("slow_at")
      .limit(limit),
  );
  const found = (await allOf(db, selects)).sort((a, b) => a.slow_at - b.slow_at);
  return found.map((row) => ({ run: readRun(row), slow_at: row.slow_at })).filter(({ run }) => !run.detail.trial);
}
