import { SCHEDULER } from "../../model/access/access.ts";
import { type Lease, placementOf } from "../../model/cluster/instance.ts";
import { cancel, lost } from "../../model/runs/lifecycle.ts";
import { endLease, lockLease } from "../../store/cluster/leases.ts";
import { lockRunsOwnedBy, lockRunsPlacedAt } from "../../store/runs/live.ts";
import { conclude, saveRuns } from "../runs/save.ts";
import { briefly, type Cluster } from "./cluster.ts";

/**
 * Ends a lease, and as `lost` the attempts that it still holds. With `lapsed`, only if it has run out by the database's
 * clock; otherwise the caller knows that its process is gone or going.
 */
export function closeLease(cluster: Cluster, lease: Lease, why: "stopped" | "died" | "lapsed"): Promise<void> {
  return cluster.store.transaction(async (tx) => {
    const expires_at = await lockLease(tx, lease.token, why === "lapsed" ? "update skip locked" : "update");
    if (expires_at === undefined || (why === "lapsed" && expires_at > tx.now)) return;

    const ending = lost(
      `The instance "${lease.name}" stopped or died during this attempt. The work may or may not have been done.`,
    );
    const finished = (await lockRunsOwnedBy(tx, lease.token)).map((run) => ({ run, ending, at: tx.now }));
    await conclude(cluster, tx, finished);
    // An on_start run is for that process alone, unless a service has its work in hand.
    const stranded = await lockRunsPlacedAt(tx, String(placementOf({ instance: lease.token, labels: [] })));
    const changed = stranded.map((run) =>
      run.status === "awaiting" ? { ...run, placement: null } : cancel(run, SCHEDULER, tx.now),
    );
    await saveRuns(cluster, tx, { changed });

    await endLease(tx, lease.token, why === "stopped" ? "stopped" : "lost");
    cluster.catalog.touch(tx);
    if (why === "stopped") return;
    cluster.alerts.instanceLost(tx, lease);
    tx.afterCommit(() => cluster.signals.emit("notice", "warn", `A process of the instance "${lease.name}" was lost.`));
  }, briefly(cluster));
}

/** Clears away the processes that have gone silent. */
export async function rescueLapsed(cluster: Cluster): Promise<void> {
  const now = cluster.store.clock.now();
  for (const lease of cluster.catalog.leases)
    if (lease.ended_at === null && lease.expires_at <= now) await closeLease(cluster, lease, "lapsed");
}
