import { type SqlBool, sql } from "kysely";
import type { Lane } from "../../model/runs/lanes.ts";
import type { Run } from "../../model/runs/run.ts";
import { inScope, ofSchedulesIn, type Share } from "../access/scope.ts";
import type { Db } from "../db.ts";
import { readRun } from "../runs/rows.ts";
import { allOf, withStatus } from "../runs/seeks.ts";

// What has waited or run for long. Each list is bounded, and puts the latest trouble first.

export interface UnstartedTick {
  schedule_id: number;
  due_at: number;
  start_at: number;
  run_id: number | null;
}

/** Ticks that have not become runs. */
export function ticksWaitingSince(db: Db, scope: Share, before: number, limit: number): Promise<UnstartedTick[]> {
  const query = db.q
    .selectFrom("cursors")
    .where(ofSchedulesIn(db, scope, "schedule_id"))
    .select(["schedule_id", "next_at as due_at", "next_at as start_at", sql.lit(null).as("run_id")])
    .where("next_at", "<=", before);
  return db.all(query.orderBy("next_at", "desc").limit(limit).$castTo<UnstartedTick>());
}

/** Ticks' runs that wait only for a slot. */
export function runsWaitingSince(db: Db, scope: Share, before: number, limit: number): Promise<UnstartedTick[]> {
  const query = db.q
    .selectFrom("live_runs")
    .where(inScope(scope))
    .select(["schedule_id", "due_at", "start_at", "id as run_id"])
    // Word for word as in the index, which keeps this off a queue that may hold a million other runs.
    .where(sql<SqlBool>`trigger in ('schedule', 'catch_up') and attempt = 0 and ready_at is not null`)
    .where("start_at", "<=", before);
  return db.all(query.orderBy("start_at", "desc").limit(limit).$castTo<UnstartedTick>());
}

/** The same for the runs of webhooks, watches and followers. Reading two lanes keeps this off the queue of jobs. */
export function eventsWaitingSince(db: Db, scope: Share, before: number, limit: number): Promise<UnstartedTick[]> {
  const inLane = (lane: Lane) => {
    const waiting = db.q
      .selectFrom("live_runs")
      .select(["schedule_id", "due_at", "start_at", "id as run_id", "team"])
      .where(sql<SqlBool>`line >= ${sql.lit(lane)} and line < ${sql.lit(`${lane}0`)} and ready_at <= ${before}`)
      .where(sql<SqlBool>`trigger in ('webhook', 'watch', 'after') and attempt = 0 and start_at <= ${before}`);
    // The inner limit keeps the database from following the index of teams through a team's jobs.
    const query = db.q.selectFrom(waiting.limit(sql.lit(2 ** 31 - 1)).as("waiting")).selectAll();
    return query.where(inScope(scope)).orderBy("start_at", "desc").limit(limit).$castTo<UnstartedTick>();
  };
  return allOf(db, [inLane("ticks"), inLane("webhooks")]);
}

/** Schedules' runs, longest first: up to `limit` that are running, and as many that wait for a report. */
export async function runsExecutingSince(db: Db, scope: Share, before: number, limit: number): Promise<Run[]> {
  const query = db.q.selectFrom("live_runs").where(inScope(scope)).selectAll();
  const running = query
    .where(withStatus("running"))
    .where(sql<number>`schedule_id + 0`, ">", 0)
    .where("started_at", "<=", before);
  const awaiting = query.where(withStatus("awaiting")).where("schedule_id", ">", 0).orderBy("schedule_id");
  const rows = await allOf(db, [running.orderBy("started_at").limit(limit), awaiting.limit(limit)]);
  const runs = rows.map(readRun).filter((run) => Number(run.started_at) <= before);
  return runs.sort((a, b) => Number(a.started_at) - Number(b.started_at));
}
