// Storing ten thousand ticks takes longer than starting them. So the transaction of a crowd is begun before its tick, and
// only its commit waits for the tick. Until then nobody can see it, and a change to one of its schedules waits for it.

import { setImmediate as breathe } from "node:timers/promises";
import { chunks } from "../../model/lists.ts";
import { BATCH, CROWD, EARLIEST_MS, MOST_EARLY, SLACK_MS } from "../../model/runs/pace.ts";
import type { Tx } from "../../store/db.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Claim } from "../runs/claim.ts";
import { commitTicks } from "./commit.ts";
import type { CommittedTicks, Prepared } from "./lookahead.ts";

/** What storing a tick costs in a new process on a small machine. */
const FIRST_GUESS_MS = { postgres: 0.035, sqlite: 0.02 };
/** The next crowd may be slower than the last by this factor. */
const MARGIN = 1.3;

export class Crowds {
  private readonly cluster: Cluster;
  private ms_per_tick: number;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.ms_per_tick = FIRST_GUESS_MS[cluster.store.dialect.engine];
  }

  /** When to begin storing this many ticks that are due at one moment. Infinity if they should wait for it. */
  beginAt(tick_at: number, count: number): number {
    if (count < CROWD || this.cluster.store.clock.by_hand) return Number.POSITIVE_INFINITY;
    return tick_at - Math.min(Math.ceil(Math.min(count, MOST_EARLY) * this.ms_per_tick) + SLACK_MS, EARLIEST_MS);
  }

  /** `commitTicks` in slices, for a transaction that is dated at the crowd's tick. */
  async store(tx: Tx, crowd: Prepared[], claim: Claim): Promise<CommittedTicks> {
    const { clock } = this.cluster.store;
    const began = clock.elapsed();
    const all: CommittedTicks = { good: 0, deferred: [], early: tx.early };
    for (const batch of chunks(crowd, BATCH)) {
      const { good, deferred } = await commitTicks(this.cluster, tx, batch, claim);
      all.good += good;
      all.deferred.push(...deferred);
      await breathe();
    }
    this.ms_per_tick = (MARGIN * (clock.elapsed() - began)) / crowd.length;
    return all;
  }
}
