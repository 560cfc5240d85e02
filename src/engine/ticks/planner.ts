import { RESULT_WAIT_MS } from "../../worker/link.ts";
import { earliest } from "../cluster/cluster.ts";
import type { Claimant } from "../runs/claim.ts";
import { commitTicks } from "./commit.ts";
import { Lookahead, type Prepared } from "./lookahead.ts";

const BATCH = 1000;
const MOST_RUNS = 5000;
/** A full instance leaves a tick this long to one that has room. */
const PATIENCE_MS = 250;
/** With this many free slots, starting ticks a batch at a time beats queueing them, up to a point. */
const ROOMY = 32;
const ROOMY_PATIENCE_MS = 5000;
const RECHECK_MS = 50;
/** PostgreSQL gets a batch this large in two halves at once, and works on one while we prepare the other. */
const WORTH_HALVING = 200;

/** Decides when plans are committed, and how many at a time. */
export class Planner {
  private readonly host: Claimant;
  private readonly ahead: Lookahead;

  constructor(host: Claimant) {
    this.host = host;
    this.ahead = new Lookahead(host);
  }

  cursorsChanged(): void {
    this.ahead.expect(this.host.cluster.store.clock.now());
  }

  /** When `step` next has something to do, with this many free slots. */
  dueAt(free: number): number | null {
    const { first_at, due_at } = this.ahead;
    return earliest(due_at, first_at !== null && free === 0 && this.behind ? first_at + PATIENCE_MS : first_at);
  }

  /** Whether ticks are due and not yet committed. */
  get behind(): boolean {
    return (this.ahead.first_at ?? Number.POSITIVE_INFINITY) <= this.host.cluster.store.clock.now();
  }

  async step(free: number): Promise<void> {
    const { ahead } = this;
    const now = this.host.cluster.store.clock.now();
    const late = now - (ahead.first_at ?? Number.POSITIVE_INFINITY);
    const limit = late >= (free >= ROOMY ? ROOMY_PATIENCE_MS : PATIENCE_MS) ? BATCH : Math.min(free, BATCH);
    const due = late >= 0 && limit > 0;
    if (due) await this.commitAll(this.takeFresh(now, limit), free);
    if (!due || ahead.neglected) await ahead.step();
  }

  private takeFresh(now: number, limit: number): Prepared[] {
    const batch: Prepared[] = [];
    let runs = 0;
    for (const taken of this.ahead.take(now, limit)) {
      const each = now <= taken.plan.good_until ? taken : this.ahead.prepare(taken.schedule, taken.cursor, now);
      if (!each) continue;
      // After a long downtime each plan may hold hundreds of runs.
      if (runs < MOST_RUNS) batch.push(each);
      else this.ahead.put(each, each.at);
      runs += each.plan.runs.length;
    }
    return batch;
  }

  private async commitAll(batch: Prepared[], free: number): Promise<void> {
    if (batch.length < WORTH_HALVING || this.host.cluster.store.dialect.engine === "sqlite")
      return this.commit(batch, free);
    const [half, slots] = [batch.length >> 1, free >> 1];
    const halves = [this.commit(batch.slice(0, half), slots), this.commit(batch.slice(half), free - slots)];
    await Promise.allSettled(halves);
    await Promise.all(halves);
  }

  private async commit(batch: Prepared[], slots: number): Promise<void> {
    const { host, ahead } = this;
    const { store } = host.cluster;
    // A run that is over here, and still `running` in the database, would look like an overlap.
    await host.flushResultsOf(batch.map((each) => each.schedule.id)).catch((error) => {
      ahead.expect(store.clock.now());
      throw error;
    });
    const recheck_at = store.clock.now() + RECHECK_MS;
    const { good, deferred } = await host
      .claim(slots, (tx, claim) => commitTicks(host.cluster, tx, batch, claim))
      .catch((error) => {
        ahead.expect(recheck_at);
        throw error;
      });
    for (const each of batch) ahead.expect(each.plan.next_at);
    // A cursor that was locked may still be due.
    if (good < batch.length) ahead.expect(recheck_at);
    const again_at = store.clock.now() + RESULT_WAIT_MS + RECHECK_MS;
    for (const each of deferred) ahead.put({ ...each, deferred: true }, again_at);
  }
}
