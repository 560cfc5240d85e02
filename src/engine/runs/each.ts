import type { Host, Lease } from "../../model/cluster/instance.ts";
import { isOnEach, readPlacement } from "../../model/cluster/placement.ts";
import { hostsAmong, onEachInstance } from "../../model/runs/each.ts";
import { skip } from "../../model/runs/lifecycle.ts";
import { isExecuting, isSuspended, type Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { lockUnstartedOf } from "../../store/cluster/attempts.ts";
import { listLeases } from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import { lockRunsPlacedAt } from "../../store/runs/live.ts";
import { listLines } from "../../store/runs/queue.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { withTheirRanges } from "./ranges.ts";
import { saveRuns } from "./save.ts";

/** How long after its lease has ended an instance is still waited for. */
const GONE_AFTER_MS = 3_600_000;

interface Arriving {
  run: Run;
  schedule: Schedule;
}

/** Whether a new run must become one run for each instance. An `on_start` run is meant for one process already. */
export const needsSpreading = ({ run, schedule }: Arriving): boolean =>
  schedule.definition.run_on === "each" && !run.detail.each && run.trigger !== "start" && run.status === "queued";

/** The instances that a `run_on: each` schedule is for, and those that it leaves out. */
export function hostsFor(
  catalog: Cluster["catalog"],
  leases: Lease[],
  { script_id, placement }: Pick<Run, "script_id" | "placement">,
  now: number,
): Host[] {
  const [wanted, suits] = [readPlacement(placement), catalog.suits(script_id, placement)];
  // An instance that has the schedule's labels gets a run even if it lacks the script. That run then waits, and says why.
  const able = (lease: Lease): boolean =>
    wanted.labels.length > 0 || !catalog.offers.has(lease.token) || suits({ ...lease, dedicated: false });
  return hostsAmong(leases.filter(able), wanted, now);
}

/** Replaces each new run of a `run_on: each` schedule by one for every instance. With no instance, it waits for one. */
export async function spread({ catalog }: Cluster, tx: Tx, arrivals: Arriving[]): Promise<Arriving[]> {
  if (!arrivals.some(needsSpreading)) return arrivals;
  const leases = await listLeases(tx);
  return arrivals.flatMap((arrival) => {
    const { run, schedule } = arrival;
    if (!needsSpreading(arrival)) return arrival;
    const runs = onEachInstance(run, hostsFor(catalog, leases, run, tx.now), tx.now);
    return runs.length === 0 ? arrival : runs.map((each) => ({ run: each, schedule }));
  });
}

/** Skips the `run_on: each` runs that were meant for a lost instance and had not started. */
export async function skipRunsOfLost(cluster: Cluster, tx: Tx, name: string): Promise<void> {
  const waiting = await withTheirRanges(
    tx,
    (await lockUnstartedOf(tx, name)).filter((run) => run.detail.each && !isSuspended(run)),
  );
  await saveRuns(cluster, tx, { changed: waiting.map((run) => skip(run, "instance_down", tx.now)) });
}

/** No other instance can take these runs, so those of one that has gone for good would wait for ever. */
export async function endRunsOfGone(cluster: Cluster): Promise<void> {
  const { store, catalog } = cluster;
  const since = store.clock.now() - GONE_AFTER_MS;
  const expected = new Set<string | null>(
    catalog.leases.filter(({ ended_at }) => ended_at === null || ended_at > since).map((lease) => lease.name),
  );
  for (const { placement } of await listLines(store)) {
    if (!isOnEach(placement) || expected.has(readPlacement(placement).instance)) continue;
    await store.transaction(async (tx) => {
      // It may have joined just now.
      const name = readPlacement(placement).instance;
      if ((await listLeases(tx)).some((lease) => lease.name === name && lease.ended_at === null)) return;
      const waiting = (await lockRunsPlacedAt(tx, String(placement))).filter((run) => !isExecuting(run));
      await saveRuns(cluster, tx, {
        changed: (await withTheirRanges(tx, waiting)).map((run) => skip(run, "instance_down", tx.now)),
      });
    }, briefly(cluster));
  }
}
