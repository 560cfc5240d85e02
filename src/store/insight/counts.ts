import { setImmediate as breathe } from "node:timers/promises";
import { type Expression, sql } from "kysely";
import type { Status } from "../../model/runs/run.ts";
import { LIVE_STATUSES } from "../../model/runs/run.ts";
import type { Db } from "../db.ts";
import type { Position } from "../page.ts";
import { before, SLICE, withStatus } from "../runs/seeks.ts";
import type { Store } from "../store.ts";

// How many runs wait. A long queue is counted a slice at a time, with ticks let through in between, and its count is
// reused for a second for each full slice. So counting takes the same small share of the time at any length.

const REUSE_MS = 1000;

const known = new WeakMap<Db, Map<string, { count: number; good_until: number }>>();

async function counted(store: Store, name: string, count: () => Promise<number>): Promise<number> {
  const counts = known.get(store) ?? new Map();
  known.set(store, counts);
  const last = counts.get(name);
  if (last && store.clock.elapsed() < last.good_until) return last.count;
  const fresh = await count();
  counts.set(name, { count: fresh, good_until: store.clock.elapsed() + Math.floor(fresh / SLICE) * REUSE_MS });
  return fresh;
}

/** Counts downwards from `after`. With `ready_by`, only the runs that are in the queue and due by then. */
async function inSlices(db: Db, status: Status, ready_by?: number, after?: Position): Promise<number> {
  const ready = (rows: Expression<unknown>): Promise<number> =>
    countOf(db, sql`(select 1 from ${rows} as slice where ready_at <= ${ready_by})`);
  let total = 0;
  for (const part of before("due_at", after)) {
    const rows = db.q.selectFrom("live_runs").where(withStatus(status)).where(part);
    const ordered = rows.select(["due_at", "id"]).orderBy("due_at", "desc").orderBy("id", "desc");
    const last = await db.one(ordered.limit(1).offset(SLICE - 1));
    if (ready_by !== undefined) total += await ready(ordered.select("ready_at").limit(SLICE));
    else total += last ? SLICE : await countOf(db, rows.select("id"));
    if (last) {
      await breathe();
      return total + (await inSlices(db, status, ready_by, [last.due_at, last.id]));
    }
  }
  return total;
}

const countOf = async (db: Db, rows: Expression<unknown>): Promise<number> =>
  (await db.one(sql<{ count: number }>`select count(*) as count from ${rows} as counted`))?.count ?? 0;

/** The runs that could start now, and have not. */
export const queueDepth = (store: Store): Promise<number> =>
  counted(store, "ready", async () => {
    const now = store.clock.now();
    return (await inSlices(store, "queued", now)) + (await inSlices(store, "retrying", now));
  });

export async function liveRunCounts(store: Store): Promise<Record<(typeof LIVE_STATUSES)[number], number>> {
  const counts = { queued: 0, running: 0, awaiting: 0, retrying: 0, paused: 0 };
  for (const status of LIVE_STATUSES)
    counts[status] =
      status === "running"
        ? await countOf(store, store.q.selectFrom("live_runs").select("id").where(withStatus(status)))
        : await counted(store, status, () => inSlices(store, status));
  return counts;
}

/** Whether schedules have more than `most` unfinished runs between them. */
export async function scheduledRunsExceed(db: Db, most: number): Promise<boolean> {
  const runs = db.q.selectFrom("live_runs").select("schedule_id").where("schedule_id", ">", 0);
  return (await db.one(runs.orderBy("schedule_id").limit(1).offset(most))) !== undefined;
}
