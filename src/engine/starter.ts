import { text } from "../language/text.ts";
import type { Lease } from "../model/cluster/instance.ts";
import { unavailable } from "../model/errors.ts";
import { pluck } from "../model/lists.ts";
import { lockLease } from "../store/cluster/leases.ts";
import type { Tx } from "../store/db.ts";
import { lockRunsOwnedBy } from "../store/runs/live.ts";
import { getSchedules } from "../store/schedules/schedules.ts";
import { briefly, type Cluster, earliest } from "./cluster/cluster.ts";
import { Loop } from "./cluster/loop.ts";
import type { Membership } from "./cluster/membership.ts";
import { lost, type Pool } from "./pool.ts";
import type { Recorder } from "./recorder.ts";
import { Claim, type Claimant, type Claimed } from "./runs/claim.ts";
import { Dispatcher } from "./runs/dispatcher.ts";
import { Eligibility } from "./runs/eligibility.ts";
import { Planner } from "./ticks/planner.ts";

interface Parts {
  membership: Membership;
  pool: Pool;
  recorder: Recorder;
}

/** Every attempt starts here: claimed in a transaction under the lease, and executed only after its commit. */
export class Starter implements Claimant {
  readonly cluster: Cluster;
  readonly eligibility: Eligibility;
  readonly loop: Loop;
  /** It has more to start as soon as there is a slot. */
  eager = false;
  private readonly parts: Parts;
  private readonly planner: Planner;
  private readonly dispatcher: Dispatcher;
  private readonly alerts: Dispatcher;
  /** A claim under this token failed, and may have been committed all the same. */
  private doubted: string | null = null;
  private readonly claims = new Set<Promise<unknown>>();
  /** The slots that those claims may fill. */
  private reserved = 0;
  private closed = false;

  constructor(cluster: Cluster, parts: Parts) {
    this.cluster = cluster;
    this.parts = parts;
    this.eligibility = new Eligibility(cluster.catalog, () => this.lease);
    this.planner = new Planner(this);
    this.dispatcher = new Dispatcher(this, "jobs");
    this.alerts = new Dispatcher(this, "alerts");
    this.loop = new Loop(cluster, "planner", () => this.pass());
  }

  get lease(): Lease {
    return this.parts.membership.lease;
  }

  /** Whether results should leave the database to ticks. */
  get busy(): boolean {
    return this.eager && this.parts.pool.free > 0 && !this.dispatcher.backlog;
  }

  queueChanged(): void {
    this.dispatcher.queueChanged();
    if (this.cluster.catalog.rules.length > 0) this.alerts.queueChanged();
    this.loop.wake();
  }

  cursorsChanged(): void {
    this.planner.cursorsChanged();
    this.loop.wake();
  }

  /** The scripts, the settings or the lease have changed. */
  reconsider(): void {
    this.eligibility.forget();
    this.queueChanged();
    this.cursorsChanged();
  }

  isRunning(run_id: number): boolean {
    return this.parts.pool.attempts.has(run_id);
  }

  flushResults(): Promise<void> {
    return this.parts.recorder.flush();
  }

  claim<T>(slots: number, work: (tx: Tx, claim: Claim) => Promise<T>): Promise<T> {
    const claiming = this.commitClaim(slots, work).finally(() => this.claims.delete(claiming));
    this.claims.add(claiming);
    return claiming;
  }

  /** A transaction that adds runs. On an idle instance they start from its own commit, without a trip through the queue. */
  async add<T>(count: number, work: (tx: Tx, claim?: Claim) => Promise<T>): Promise<T> {
    const { cluster, dispatcher, planner } = this;
    const idle =
      this.parts.membership.valid &&
      cluster.settings.scheduling &&
      !this.doubted &&
      dispatcher.clear &&
      !planner.behind;
    if (!idle || count > this.free) return cluster.store.transaction(work);
    try {
      return await this.claim(count, work);
    } finally {
      if (this.doubted || this.eager) this.loop.wake();
    }
  }

  get claiming(): boolean {
    return this.claims.size > 0 || this.loop.turning !== null;
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.claims);
  }

  /** From now on not even a claim that is under way starts anything. */
  close(): void {
    this.closed = true;
    this.eager = false;
  }

  private get free(): number {
    return Math.max(0, this.parts.pool.free - this.reserved);
  }

  private async commitClaim<T>(slots: number, work: (tx: Tx, claim: Claim) => Promise<T>): Promise<T> {
    const { cluster, lease } = this;
    const claiming = async (tx: Tx): Promise<[T, Claimed[]]> => {
      const claim = new Claim(this, lease, slots, tx.now);
      const [held, done] = await Promise.allSettled([lockLease(tx, lease.token, "key share"), work(tx, claim)]);
      if (held.status === "rejected") throw held.reason;
      if (done.status === "rejected") throw done.reason;
      if ((held.value ?? 0) <= tx.now)
        throw unavailable(
          "lease_lapsed",
          text("This instance's lease has lapsed.", "Аренда этого экземпляра истекла."),
        );
      return [done.value, claim.claimed];
    };
    this.reserved += slots;
    try {
      const [result, claimed] = await cluster.store.transaction(claiming, briefly(cluster));
      this.execute(claimed);
      return result;
    } catch (error) {
      this.doubted = lease.token;
      throw error;
    } finally {
      this.reserved -= slots;
    }
  }

  private execute(claimed: Claimed[]): void {
    const { membership, pool, recorder } = this.parts;
    for (const { run, schedule } of claimed) {
      // A process that was frozen since the commit may have been given up for lost.
      if (!this.closed && membership.valid && run.owner === membership.lease.token) pool.start(run, schedule);
      else
        recorder.add({
          run,
          ending: lost("Its instance stopped, or lost its lease, before it could start."),
          at: this.cluster.store.clock.now(),
        });
    }
  }

  private async pass(): Promise<number | null> {
    const { cluster, planner, dispatcher, alerts } = this;
    const { membership, pool, recorder } = this.parts;
    try {
      if (!membership.valid) return null;
      if (this.doubted) await this.settleDoubt(this.doubted);
      if (!cluster.settings.scheduling) return null;
      this.eager = true;
      await dispatcher.step(() => this.free);
      // Queued runs are older than any new tick.
      const room = (): number => (dispatcher.backlog ? 0 : this.free);
      await planner.step(room());
      await alerts.step(() => pool.free_for_alerts);
      const alert_at = pool.free_for_alerts > 0 ? alerts.ready_at : null;
      return earliest(alert_at, this.free > 0 ? dispatcher.ready_at : null, planner.dueAt(room()));
    } finally {
      this.eager = cluster.settings.scheduling && membership.valid && (dispatcher.backlog || planner.behind);
      if (!this.busy) recorder.resume();
    }
  }

  /** Locking our lease waits out the doubtful commit. What we then own and don't know of has never been started. */
  private async settleDoubt(token: string): Promise<void> {
    const { cluster } = this;
    // A claim that is committed and not yet started would look just the same.
    await this.settled();
    const orphans = await cluster.store.transaction(async (tx) => {
      await lockLease(tx, token, "update");
      const owned = await lockRunsOwnedBy(tx, token);
      const runs = this.parts.recorder.withoutUnwritten(owned).filter((run) => !this.isRunning(run.id));
      const schedules = await getSchedules(tx, pluck(runs, "schedule_id"));
      return runs.map((run) => ({ run, schedule: schedules.get(run.schedule_id ?? 0) ?? null }));
    }, briefly(cluster));
    this.doubted = null;
    this.execute(orphans);
  }
}
