import type { Lease } from "../model/instance.ts";
import type { Tx } from "../store/db.ts";
import { lockLease } from "../store/leases.ts";
import { lockRunsOwnedBy } from "../store/live-runs.ts";
import { getSchedules } from "../store/schedules.ts";
import type { Claimant, Claimed } from "./claim.ts";
import { briefly, type Core, earliest } from "./core.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Eligibility } from "./eligibility.ts";
import { Loop } from "./loop.ts";
import type { Membership } from "./membership.ts";
import { Planner } from "./planner.ts";
import { lost, type Pool } from "./pool.ts";
import type { Recorder } from "./recorder.ts";

interface Parts {
  membership: Membership;
  pool: Pool;
  recorder: Recorder;
}

/** The one loop that starts attempts. With no second claim ever in flight, free slots and doubts are easy to count. */
export class Starter implements Claimant {
  readonly core: Core;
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

  constructor(core: Core, parts: Parts) {
    this.core = core;
    this.parts = parts;
    this.eligibility = new Eligibility(core.catalog, () => this.lease);
    this.planner = new Planner(this);
    this.dispatcher = new Dispatcher(this, "jobs");
    this.alerts = new Dispatcher(this, "alerts");
    this.loop = new Loop(core, "planner", () => this.pass());
  }

  get lease(): Lease {
    return this.parts.membership.lease;
  }

  /** Whether results should leave the database to starts. */
  get busy(): boolean {
    return this.eager && this.parts.pool.free > 0;
  }

  queueChanged(): void {
    this.dispatcher.queueChanged();
    if (this.core.catalog.rules.length > 0) this.alerts.queueChanged();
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

  async claim(work: (tx: Tx, lease: Lease) => Promise<Claimed[]>): Promise<void> {
    const { core, lease } = this;
    const claiming = async (tx: Tx): Promise<Claimed[]> => {
      const [held, claimed] = await Promise.allSettled([lockLease(tx, lease.token, "key share"), work(tx, lease)]);
      if (held.status === "rejected") throw held.reason;
      if (claimed.status === "rejected") throw claimed.reason;
      if ((held.value ?? 0) <= tx.now) throw new Error("This instance's lease has lapsed.");
      return claimed.value;
    };
    try {
      this.execute(await core.store.transaction(claiming, briefly(core)));
    } catch (error) {
      this.doubted = lease.token;
      throw error;
    }
  }

  private execute(claimed: Claimed[]): void {
    const { membership, pool, recorder } = this.parts;
    for (const { run, schedule } of claimed) {
      // A process that was frozen since the commit may have been given up for lost.
      if (membership.valid && run.owner === membership.lease.token) pool.start(run, schedule);
      else
        recorder.add({
          run,
          ending: lost("Its instance lost its lease before it could start."),
          at: this.core.store.clock.now(),
        });
    }
  }

  private async pass(): Promise<number | null> {
    const { core, planner, dispatcher, alerts } = this;
    const { membership, pool, recorder } = this.parts;
    try {
      if (!membership.valid) return null;
      if (this.doubted) await this.settleDoubt(this.doubted);
      if (!core.settings.scheduling) return null;
      this.eager = true;
      await dispatcher.step(pool.free);
      // Queued runs are older than any new tick.
      const room = (): number => (dispatcher.backlog ? 0 : pool.free);
      await planner.step(room());
      await alerts.step(pool.free_for_alerts);
      const alert_at = pool.free_for_alerts > 0 ? alerts.ready_at : null;
      return earliest(alert_at, pool.free > 0 ? dispatcher.ready_at : null, planner.dueAt(room()));
    } finally {
      this.eager = core.settings.scheduling && membership.valid && (dispatcher.backlog || planner.behind);
      if (!this.busy) recorder.resume();
    }
  }

  /** Locking our lease waits out the doubtful commit. What we then own and don't know of has never been started. */
  private async settleDoubt(token: string): Promise<void> {
    const { core } = this;
    const orphans = await core.store.transaction(async (tx) => {
      await lockLease(tx, token, "update");
      const owned = await lockRunsOwnedBy(tx, token);
      const runs = this.parts.recorder.withoutUnwritten(owned).filter((run) => !this.isRunning(run.id));
      const schedules = await getSchedules(
        tx,
        runs.map((run) => run.schedule_id),
      );
      return runs.map((run) => ({ run, schedule: schedules.get(run.schedule_id ?? 0) ?? null }));
    }, briefly(core));
    this.doubted = null;
    this.execute(orphans);
  }
}
