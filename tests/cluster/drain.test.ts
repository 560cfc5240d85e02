import { expect, test } from "vitest";
import { storeBeat } from "../../src/engine/cluster/leasing.ts";
import { closeLease } from "../../src/engine/cluster/rescue.ts";
import { ENGINES } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

test.each(ENGINES)("on %s, a process that joins again has the drain of its own last lease", async (kind) => {
  const { cluster, instances } = await openScheduler(kind);
  const about = { name: "web", version: "", labels: [], scheduling: true, concurrency: 1, running: 0 };
  const join = (previous = null, draining = false) =>
    cluster.store.transaction((tx) =>
      storeBeat(cluster, tx, { ...about, renews: null, duration_ms: 60_000, offer, previous, draining }),
    );
  const offer = cluster.catalog.offer();
  let lease = await join();
  /** The process hears nothing of `meanwhile`, and says what it last knew. */
  async function drainedAfter(meanwhile) {
    await closeLease(cluster, lease.token, "stopped");
    await meanwhile();
    lease = await join(lease.token, lease.draining_since !== null);
    return lease.draining_since !== null;
  }
  expect([
    await drainedAfter(() => instances.drain("web")),
    await drainedAfter(() => instances.undrain("web")),
    await drainedAfter(() => instances.drain("web")),
    // A twin's start erases the ended leases of that name.
    await drainedAfter(() => join()),
  ]).toEqual([true, false, true, true]);
});
