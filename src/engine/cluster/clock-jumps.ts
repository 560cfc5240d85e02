import { iso } from "../../model/fields.ts";
import type { Cluster } from "./cluster.ts";

const JUMP_MS = 5000;

/** Gives a check to call regularly. A jump back repeats no tick, so the silence that follows needs explaining. */
export function clockWatcher(cluster: Cluster): () => void {
  let last = Math.max(0, ...cluster.catalog.leases.map((lease) => lease.seen_at));
  return () => {
    const now = cluster.store.clock.now();
    if (now < last - JUMP_MS)
      cluster.signals.emit(
        "notice",
        "warn",
        `The clock jumped back from ${iso(last)} to ${iso(now)}. Ticks that have already come are not repeated.`,
      );
    last = now;
  };
}
