// A run that may not start because its schedule is frozen is parked behind that version of the freeze. When the version
// ends or is replaced, its runs go back to the queue, where the dispatcher decides again.

import { frozenAt, isInForce, spanOf } from "../../model/freezes/freeze.ts";
import type { Hold, Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { holdsInUse, lockHeldRuns } from "../../store/runs/holds.ts";
import { briefly, type Cluster, earliest } from "../cluster/cluster.ts";
import { releaseRuns } from "../runs/holds.ts";

const BATCH = 500;

/** The hold that keeps a run from starting now, if its schedule is frozen and nobody has forced it. */
export function freezeHold({ catalog }: Cluster, run: Run, schedule: Schedule | null, now: number): Hold | null {
  if (catalog.freezes.length === 0 || !schedule || (run.detail.by_hand && run.detail.forced)) return null;
  const freeze = frozenAt(catalog.freezes, schedule, now);
  return freeze && { kind: "freeze", name: String(freeze.id) };
}

/** Releases the runs whose freeze is over, and gives the time at which to look again. */
export async function releaseThawed(cluster: Cluster): Promise<number | null> {
  const { store, catalog } = cluster;
  if (catalog.freezes.length === 0) return null;
  let again_at: number | null = null;
  for (const hold of await holdsInUse(store, "freeze")) {
    const now = store.clock.now();
    const freeze = catalog.freezes.find(({ id }) => String(id) === hold.name);
    if (freeze && isInForce(freeze, now)) {
      again_at = earliest(again_at, spanOf(freeze).to);
      continue;
    }
    const count = await store.transaction(async (tx) => {
      const runs = await lockHeldRuns(tx, hold, BATCH);
      // The runs get a new start time, so that the wait for the freeze doesn't count as lateness.
      await releaseRuns(
        cluster,
        tx,
        runs.map((run) => ({ ...run, start_at: tx.now })),
      );
      return runs.length;
    }, briefly(cluster));
    if (count === BATCH) again_at = now;
  }
  return again_at;
}
