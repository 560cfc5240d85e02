import { type SqlBool, sql } from "kysely";
import type { Hold, Lane, Run } from "../../model/runs/run.ts";
import type { Db, Tx } from "../db.ts";
import { type Lacking, servable } from "../ticks/cursors.ts";
import { EXECUTING } from "./live.ts";
import { holdText, readHold, readRun } from "./rows.ts";

// The runs that wait: in the queue by `ready_at`, or parked outside it behind a `hold`, where they slow no one.

/** Word for word as in the index. */
const IN_LANE = { jobs: sql<SqlBool>`trigger <> 'alert'`, alerts: sql<SqlBool>`trigger = 'alert'` };

const queue = (db: Db, lane: Lane, lacking: Lacking) =>
  db.q
    .selectFrom("live_runs")
    .where("ready_at", "is not", null)
    .where(IN_LANE[lane])
    .where(servable(db, lacking))
    .orderBy("ready_at")
    .orderBy("id");

export async function nextReady(db: Db, lane: Lane, lacking: Lacking): Promise<number | null> {
  return (await db.one(queue(db, lane, lacking).select("ready_at").limit(1)))?.ready_at ?? null;
}

export async function lockReadyRuns(tx: Tx, lane: Lane, lacking: Lacking, limit: number): Promise<Run[]> {
  const query = queue(tx, lane, lacking).selectAll().where("ready_at", "<=", tx.now).limit(limit);
  return (await tx.lock(query, "update skip locked")).map(readRun);
}

/** How many runs are executing for each script and each group, across the cluster. */
export async function countExecuting(db: Db): Promise<Map<string, number>> {
  const rows = await db.all(
    db.q
      .selectFrom("live_runs")
      .select((eb) => ["script_id", "group_name", eb.fn.countAll<number>().as("count")])
      .where(EXECUTING)
      .groupBy(["script_id", "group_name"]),
  );
  const counts = new Map<string, number>();
  const add = (hold: Hold, count: number): unknown =>
    counts.set(holdText(hold), (counts.get(holdText(hold)) ?? 0) + count);
  for (const { script_id, group_name, count } of rows) {
    add({ kind: "script", name: script_id }, count);
    if (group_name !== null) add({ kind: "group", name: group_name }, count);
  }
  return counts;
}

export interface Held {
  hold: Hold;
  /** The oldest run behind it. */
  id: number;
}

/** The holds that have runs behind them: among the given ones, or all. */
export async function holdsInUse(db: Db, among?: Hold[]): Promise<Held[]> {
  const query = db.q
    .selectFrom("live_runs")
    .select((eb) => ["hold", eb.fn.min("id").as("id")])
    .where("hold", "is not", null)
    .groupBy("hold");
  const rows = await db.all(among ? query.where(db.among("hold", among.map(holdText))) : query);
  return rows.map(({ hold, id }) => ({ hold: readHold(String(hold)), id }));
}

export async function lockHeldRuns(tx: Tx, hold: Hold, limit: number): Promise<Run[]> {
  const query = tx.q.selectFrom("live_runs").selectAll().where("hold", "=", holdText(hold)).orderBy("id").limit(limit);
  return (await tx.lock(query, "update skip locked")).map(readRun);
}

export async function lockHeldRunsById(tx: Tx, ids: number[]): Promise<Run[]> {
  if (ids.length === 0) return [];
  const query = tx.q.selectFrom("live_runs").selectAll().where(tx.among("id", ids));
  return (await tx.lock(query, "update skip locked")).map(readRun).filter((run) => run.hold !== null);
}
