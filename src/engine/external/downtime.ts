import { isOutage } from "../../model/errors.ts";
import { ABSENCE_MS, afterDowntime } from "../../model/external/watch.ts";
import { lockRunsAwaitingPings } from "../../store/external/runs.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { saveRuns } from "../runs/save.ts";

// An external job is not blamed for the time in which its ping could not be stored.

async function giveBack(cluster: Cluster, down_since: number): Promise<void> {
  const { store } = cluster;
  if (store.clock.now() - down_since <= ABSENCE_MS) return;
  await store.transaction(async (tx) => {
    const changed = (await lockRunsAwaitingPings(tx)).flatMap((run) => {
      const after = afterDowntime(run, down_since, tx.now);
      return after === run ? [] : after;
    });
    await saveRuns(cluster, tx, { changed });
  }, briefly(cluster));
}

/**
 * Extends external jobs' waits by the time for which every instance was down, since no ping could arrive then. Call it
 * at the start, while the leases still show when an instance was last up.
 */
export async function allowForDowntime(cluster: Cluster): Promise<void> {
  const last_up = Math.max(
    0,
    ...cluster.catalog.leases.map((lease) => (lease.end_reason === "stopped" && lease.ended_at) || lease.seen_at),
  );
  if (last_up > 0) await giveBack(cluster, last_up);
}

/** Wraps the pass that ends waits, so that it first gives back the time for which the database was away. */
export function allowingForOutages<T>(cluster: Cluster, pass: () => Promise<T>): () => Promise<T> {
  const { clock } = cluster.store;
  let down_since: number | null = null;
  cluster.signals.on("failure", (_, error) => {
    if (isOutage(error)) down_since ??= clock.now();
  });
  return async () => {
    if (down_since !== null) await giveBack(cluster, down_since);
    const result = await pass();
    // With a full disk this pass succeeds, and others go on failing.
    if (!cluster.outage) down_since = null;
    return result;
  };
}
