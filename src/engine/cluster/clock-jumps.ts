import { iso } from "../../model/fields.ts";
import type { Cluster } from "./cluster.ts";

const JUMP_MS = 5000;

/**
 * Gives a function to call regularly, which warns when the clock has jumped back. No tick is repeated after such a
 * jump, so schedules fall silent for a while, and people need to know why.
 */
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
