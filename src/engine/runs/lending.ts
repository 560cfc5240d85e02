// A tick that waits behind its schedule's own catch-up, backfill or bulk retry would wait for the whole backlog of jobs
// through them. So those runs may borrow the slot that is kept for the tick, one after another.

import { areApart, isOnEach } from "../../model/cluster/placement.ts";
import { groupBy, indexBy, pluck } from "../../model/lists.ts";
import { laneOf, mostLent } from "../../model/runs/lanes.ts";
import { hasTurn, type Sibling } from "../../model/runs/overlap.ts";
import { isExecuting, NO_DETAIL, type Run } from "../../model/runs/run.ts";
import type { Db } from "../../store/db.ts";
import { getLiveRuns } from "../../store/runs/live.ts";
import { countLent } from "../../store/runs/usage.ts";
import type { Cluster } from "../cluster/cluster.ts";

const isParkedTick = ({ hold, trigger, detail = NO_DETAIL }: Sibling): boolean =>
  hold?.kind === "turn" && laneOf({ trigger, detail }) === "ticks";
const isUnhindered = (run: Sibling): boolean => !isExecuting(run) && (run.hold === null || run.hold.kind === "turn");

/** Of one schedule's runs, each whose turn it is, with the ticks that are parked behind it. */
function inTheWay(runs: Sibling[], now: number): { id: number; ticks: number[] }[] {
  const byInstance = groupBy(runs.filter(isParkedTick), ({ placement }) => (isOnEach(placement) ? placement : null));
  return [...byInstance].flatMap(([placement, parked]) => {
    const first = runs.find((run) => isUnhindered(run) && run.start_at <= now && !areApart(placement, run.placement));
    if (!first || !hasTurn(first.id, runs, now)) return [];
    const ticks = pluck(parked, "id").filter((id) => id > first.id);
    return ticks.length > 0 ? { id: first.id, ticks } : [];
  });
}

/** The ids of the runs that should get their tick's slot now. `siblings` has a list for each schedule. */
export async function borrowers({ settings }: Cluster, db: Db, siblings: Sibling[][], now: number): Promise<number[]> {
  const found = siblings.flatMap((runs) => inTheWay(runs, now));
  if (found.length === 0) return [];
  // A sibling doesn't show that it was retried in bulk, or has borrowed already, so the whole runs are read.
  const read = async (ids: number[]): Promise<Map<number, Run>> => indexBy(await getLiveRuns(db, ids), (run) => run.id);
  const firsts = await read(pluck(found, "id"));
  const jobs = found.filter(({ id }) => firsts.has(id) && laneOf(firsts.get(id) as Run) === "jobs");
  if (jobs.length === 0) return [];
  const [behind, running] = await Promise.all([read(jobs.flatMap(({ ticks }) => ticks)), countLent(db)]);
  const real = new Set(pluck([...behind.values()].filter(isParkedTick), "id"));
  const starting = [...firsts.values()].filter((run) => run.detail.before_a_tick).length;
  const room = Math.max(0, mostLent(settings.concurrency) - running - starting);
  const wanting = jobs.filter(({ ticks }) => ticks.some((id) => real.has(id)));
  return pluck(wanting, "id").slice(0, room);
}
