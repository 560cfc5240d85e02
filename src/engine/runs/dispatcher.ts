import { pluck } from "../../model/lists.ts";
import { hold, release, skip } from "../../model/runs/lifecycle.ts";
import { hasTurn } from "../../model/runs/overlap.ts";
import type { Lane, Run } from "../../model/runs/run.ts";
import { turnOf } from "../../model/runs/run.ts";
import type { Tx } from "../../store/db.ts";
import { markStarted, siblingsOf } from "../../store/runs/live.ts";
import { countExecuting, lockReadyRuns, nextReady } from "../../store/runs/queue.ts";
import { holdText } from "../../store/runs/rows.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { lockPlaces } from "../../store/ticks/cursors.ts";
import { type Claim, type Claimant, earliestStart, hasExpired } from "./claim.ts";
import { capacityOf, limitsOf, limitsOfAll } from "./holds.ts";
import { saveRuns } from "./save.ts";

const BATCH = 1000;
/** Short enough for the loop's own poll to do the looking, so that a tick doesn't wait for it. */
const POLL_MS = 500;
/** How long to leave runs that someone else has locked. */
const CONTENDED_MS = 20;

/** Starts queued runs, oldest first. */
export class Dispatcher {
  /** When the queue's first run may start, as far as we know. */
  ready_at: number | null = null;
  private looked_at = Number.NEGATIVE_INFINITY;
  private readonly host: Claimant;
  private readonly lane: Lane;

  constructor(host: Claimant, lane: Lane) {
    this.host = host;
    this.lane = lane;
  }

  queueChanged(): void {
    this.looked_at = Number.NEGATIVE_INFINITY;
  }

  /** Whether runs are waiting only for a slot. */
  get backlog(): boolean {
    return this.ready_at !== null && this.ready_at <= this.host.cluster.store.clock.now();
  }

  /** Whether a new run would jump no queue by starting at once. */
  get clear(): boolean {
    return this.looked_at !== Number.NEGATIVE_INFINITY && !this.backlog;
  }

  async step(slots: () => number): Promise<void> {
    const { clock } = this.host.cluster.store;
    if (clock.elapsed() - this.looked_at >= POLL_MS) await this.look();
    const limit = Math.min(slots(), BATCH);
    if (limit === 0 || !this.backlog) return;
    const handled = await this.claim(limit);
    if (handled === limit) return;
    await this.look();
    if (handled === 0 && this.backlog) this.ready_at = clock.now() + CONTENDED_MS;
  }

  /** Gives how many runs it dealt with. Learning that one is not ours counts: the next query leaves out its kind. */
  private claim(limit: number): Promise<number> {
    const { eligibility, cluster } = this.host;
    return this.host.claim(limit, async (tx, claim) => {
      const runs = await lockReadyRuns(tx, this.lane, eligibility.lacking, limit);
      const ours = runs.filter((run) => eligibility.allows(run.script_id, run.placement));
      const changed = await this.decide(tx, ours, claim);
      await Promise.all([markStarted(tx, pluck(claim.claimed, "run")), saveRuns(cluster, tx, { changed })]);
      return claim.claimed.length + changed.length + runs.length - ours.length;
    });
  }

  private async look(): Promise<void> {
    this.looked_at = this.host.cluster.store.clock.elapsed();
    this.ready_at = await nextReady(this.host.cluster.store, this.lane, this.host.eligibility.lacking);
  }

  /** Claims the runs that can start, and gives the others as they are to be stored. */
  private async decide(tx: Tx, runs: Run[], claim: Claim): Promise<Run[]> {
    const { cluster } = this.host;
    const serial = runs.filter((run) => run.serial).map((run) => Number(run.schedule_id));
    const limits = limitsOfAll(cluster, runs);
    const [[locked], [siblings, schedules, executing]] = await tx.lockThenRead(
      () => Promise.all([lockPlaces(tx, serial), tx.dialect.lockNames(tx, "limit", limits.map(holdText))]),
      () =>
        Promise.all([
          siblingsOf(tx, serial),
          getSchedules(tx, pluck(runs, "schedule_id")),
          limits.length > 0 ? countExecuting(tx) : new Map<string, number>(),
        ]),
    );

    const changed: Run[] = [];
    for (const run of runs) {
      if (run.serial && !locked.has(run.schedule_id ?? 0)) continue;
      const schedule = schedules.get(run.schedule_id ?? 0) ?? null;
      const others = siblings.get(run.schedule_id) ?? [];
      const own = limits.length > 0 ? limitsOf(cluster, run) : [];
      const full = own.find((limit) => (executing.get(holdText(limit)) ?? 0) >= capacityOf(cluster, limit));
      const opens_at = earliestStart(run, schedule, tx.now);

      if (hasExpired(run, tx.now)) changed.push(skip(run, "expired", tx.now));
      else if (opens_at > tx.now) changed.push(release(run, opens_at));
      else if (run.serial && !hasTurn(run.id, others, tx.now)) changed.push(hold(run, turnOf(run.schedule_id)));
      else if (full) changed.push(hold(run, full));
      else {
        others.push(claim.take(run, schedule));
        for (const limit of own) executing.set(holdText(limit), (executing.get(holdText(limit)) ?? 0) + 1);
      }
    }
    return changed;
  }
}
