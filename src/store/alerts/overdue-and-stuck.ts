import { sql } from "kysely";
import type { Run } from "../../model/runs/run.ts";
import type { Db } from "../db.ts";
import { EXECUTING } from "../runs/live.ts";
import { readRun } from "../runs/rows.ts";

// What has waited or run for long. Each list is bounded, and puts the latest trouble first.

export interface Waiting {
  schedule_id: number;
  due_at: number;
  start_at: number;
  run_id: number | null;
}

/** Ticks that have not become runs. */
export function ticksWaitingSince(db: Db, before: number, limit: number): Promise<Waiting[]> {
  const query = db.q
    .selectFrom("cursors")
    .select(["schedule_id", "next_at as due_at", "next_at as start_at", sql.lit(null).as("run_id")])
    .where("next_at", "<=", before);
  return db.all(query.orderBy("next_at", "desc").limit(limit).$castTo<Waiting>());
}

/** Ticks' runs that wait only for a slot. */
export function runsWaitingSince(db: Db, before: number, limit: number): Promise<Waiting[]> {
  const query = db.q
    .selectFrom("live_runs")
    .select(["schedule_id", "due_at", "start_at", "id as run_id"])
    .where("schedule_id", ">", 0)
    // Kept off the queue's index, which may hold a million runs of no schedule.
    .where(sql<number>`ready_at + 0`, "<=", before)
    .where("trigger", "in", ["schedule", "catch_up"])
    .where("attempt", "=", 0);
  return db.all(query.orderBy("start_at", "desc").limit(limit).$castTo<Waiting>());
}

/** Schedules' runs, longest first. */
export async function runsExecutingSince(db: Db, before: number, limit: number): Promise<Run[]> {
  const query = db.q.selectFrom("live_runs").selectAll().where(EXECUTING).where("started_at", "<=", before);
  const own = query.where(sql<number>`schedule_id + 0`, ">", 0);
  return (await db.all(own.orderBy("started_at").limit(limit))).map(readRun);
}
