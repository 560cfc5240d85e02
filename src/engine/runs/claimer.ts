import { text } from "../../language/text.ts";
import type { Lease } from "../../model/cluster/instance.ts";
import { unavailable } from "../../model/errors.ts";
import { pluck } from "../../model/lists.ts";
import { lockLease } from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import { lockRunsOwnedBy } from "../../store/runs/live.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Assignment, Link, Taker } from "../../worker/link.ts";
import { briefly, type Cluster, earliest } from "../cluster/cluster.ts";
import { Planner } from "../ticks/planner.ts";
import { addSteps, assignment, Claim, type Claimant } from "./claim.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Eligibility } from "./eligibility.ts";

/** Takes ticks and queued runs for one worker: each is claimed under its lease, and handed over only after the commit. */
export class Claimer implements Claimant {
  readonly cluster: Cluster;
  readonly eligibility: Eligibility;
  waiting: Link["waiting"] = null;
  private readonly planner: Planner;
  private readonly dispatcher: Dispatcher;
  private readonly alerts: Dispatcher;
  /** Set by the first pass. Nothing is claimed before it. */
  private taker!: Taker;
  private token: string | null = null;
  /** A claim under this token failed, and may have been committed all the same. */
  private doubted: string | null = null;
  private readonly claims = new Set<Promise<unknown>>();
  /** The slots that those claims may fill. */
  private reserved = 0;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.eligibility = new Eligibility(cluster.catalog, () => this.lease);
    this.planner = new Planner(this);
    this.dispatcher = new Dispatcher(this, "jobs");
    this.alerts = new Dispatcher(this, "alerts");
  }

  get lease(): Lease {
    return this.taker.lease;
  }

  /** Whether a claim is under way. */
  get busy(): boolean {
    return this.claims.size > 0;
  }

  /** Whether a pass has something to do at once. */
  get unfinished(): boolean {
    return this.doubted !== null || this.waiting !== null;
  }

  queueChanged(): void {
    this.dispatcher.queueChanged();
    if (this.cluster.catalog.rules.length > 0) this.alerts.queueChanged();
  }

  cursorsChanged(): void {
    this.planner.cursorsChanged();
  }

  /** The scripts, the settings or the lease have changed. */
  reconsider(): void {
    this.eligibility.forget();
    this.queueChanged();
    this.cursorsChanged();
  }

  /** Claims a batch of what is due. Gives the time of the next pass, if that is known. */
  async pass(taker: Taker): Promise<number | null> {
    const { planner, dispatcher, alerts } = this;
    this.taker = taker;
    if (this.token !== taker.lease.token) this.reconsider();
    this.token = taker.lease.token;
    try {
      if (this.doubted) await this.settleDoubt(this.doubted);
      if (!taker.open) return null;
      this.waiting = dispatcher.backlog ? "runs" : "ticks";
      await dispatcher.step(() => this.free);
      // Queued runs are older than any new tick.
      const room = (): number => (dispatcher.backlog ? 0 : this.free);
      await planner.step(room());
      await alerts.step(() => taker.free("alerts"));
      const alert_at = taker.free("alerts") > 0 ? alerts.ready_at : null;
      return earliest(alert_at, this.free > 0 ? dispatcher.ready_at : null, planner.dueAt(room()));
    } finally {
      this.waiting = !taker.open ? null : dispatcher.backlog ? "runs" : planner.behind ? "ticks" : null;
    }
  }

  claim<T>(slots: number, work: (tx: Tx, claim: Claim) => Promise<T>): Promise<T> {
    const claiming = this.commitClaim(slots, work).finally(() => this.claims.delete(claiming));
    this.claims.add(claiming);
    return claiming;
  }

  /** A transaction that adds runs. On an idle instance they start from its own commit, without a trip through the queue. */
  add<T>(count: number, work: (tx: Tx, claim?: Claim) => Promise<T>): Promise<T> {
    const idle =
      this.token !== null && this.taker.open && !this.doubted && this.dispatcher.clear && !this.planner.behind;
    return idle && count <= this.free ? this.claim(count, work) : this.cluster.store.transaction(work);
  }

  flushResultsOf(schedule_ids: number[]): Promise<void> {
    return this.taker.flushResultsOf(schedule_ids);
  }

  /** Resolves once the claims that are under way have ended, well or badly. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.claims);
  }

  private get free(): number {
    return Math.max(0, this.taker.free("jobs") - this.reserved);
  }

  private async commitClaim<T>(slots: number, work: (tx: Tx, claim: Claim) => Promise<T>): Promise<T> {
    const { cluster, lease } = this;
    const claiming = async (tx: Tx): Promise<[T, Assignment[]]> => {
      const claim = new Claim(this, lease, slots, tx.now);
      const [held, done] = await Promise.allSettled([lockLease(tx, lease.token, "key share"), work(tx, claim)]);
      if (held.status === "rejected") throw held.reason;
      if (done.status === "rejected") throw done.reason;
      if ((held.value ?? 0) <= tx.now)
        throw unavailable(
          "lease_lapsed",
          text("This instance's lease has lapsed.", "Аренда этого экземпляра истекла."),
        );
      return [done.value, await addSteps(tx, claim.claimed)];
    };
    this.reserved += slots;
    try {
      const [result, claimed] = await cluster.store.transaction(claiming, briefly(cluster));
      this.taker.start(claimed);
      return result;
    } catch (error) {
      this.doubted = lease.token;
      throw error;
    } finally {
      this.reserved -= slots;
    }
  }

  /**
   * A commit whose answer was lost may have claimed runs all the same. Locking the lease waits until that commit has
   * ended either way. Whatever the lease then owns, and the worker doesn't have, was never started.
   */
  private async settleDoubt(token: string): Promise<void> {
    const { cluster, taker } = this;
    // A claim that is committed and not yet handed over would look just the same.
    await this.settled();
    const orphans = await cluster.store.transaction(async (tx) => {
      await lockLease(tx, token, "update");
      const runs = (await lockRunsOwnedBy(tx, token)).filter((run) => !taker.holds(run));
      const schedules = await getSchedules(tx, pluck(runs, "schedule_id"));
      return addSteps(
        tx,
        runs.map((run) => assignment(cluster, run, schedules.get(run.schedule_id ?? 0) ?? null)),
      );
    }, briefly(cluster));
    this.doubted = null;
    taker.start(orphans);
  }
}
