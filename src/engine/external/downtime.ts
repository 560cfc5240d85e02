import { ABSENCE_MS, afterDowntime } from "../../model/external/watch.ts";
import { lockRunsAwaitingPings } from "../../store/external/runs.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { saveRuns } from "../runs/save.ts";

/** Call at the start, while the leases still show when any instance was last up. No ping could arrive since then. */
export async function allowForDowntime(cluster: Cluster): Promise<void> {
  const { store, catalog } = cluster;
  const last_up = Math.max(
    0,
    ...catalog.leases.map((lease) => (lease.end_reason === "stopped" && lease.ended_at) || lease.seen_at),
  );
  if (last_up === 0 || store.clock.now() - last_up <= ABSENCE_MS) return;
  await store.transaction(async (tx) => {
    const changed = (await lockRunsAwaitingPings(tx)).map((run) => afterDowntime(run, last_up, tx.now));
    await saveRuns(cluster, tx, { changed });
  }, briefly(cluster));
}
