import { randomUUID } from "node:crypto";
import type { Cancel } from "../../model/cluster/clock.ts";
import type { Lease } from "../../model/cluster/instance.ts";
import { VERSION } from "../../model/version.ts";
import { forgetPredecessors, insertLease, renewLease, updateOffer } from "../../store/cluster/leases.ts";
import { briefly, type Cluster } from "./cluster.ts";

// On SQLite nobody could take over, so nothing is ever stopped for a lease and a laptop may sleep.
const FOREVER_MS = 1000 * 365 * 86_400_000;
const LONGEST_HEARTBEAT_MS = 5000;

export interface Workload {
  running(): number;
  /** Whatever is still running this long from now must be dead, even if this process is frozen. */
  killAfter(ms: number): void;
  /** The lease is about to lapse, or has. */
  abandon(): void;
  /** The lease is good, for the first time or again. */
  resume(): void;
}

/** This process's lease: joining, the heartbeat, and stopping its own work before others may take it for dead. */
export class Membership {
  lease: Lease;
  /** On the elapsed clock: since when heartbeats have succeeded without a break. */
  private steady_since = Number.POSITIVE_INFINITY;
  private readonly cluster: Cluster;
  private readonly workload: Workload;
  private joined = false;
  private retired = false;
  private offered = "";
  /** On the elapsed clock: when we stop our own work, unless renewed. */
  private stop_at = Number.NEGATIVE_INFINITY;
  private cancelStop: Cancel = () => {};

  constructor(cluster: Cluster, workload: Workload) {
    this.cluster = cluster;
    this.workload = workload;
    this.lease = this.draft(randomUUID(), 0, 0);
  }

  /** Checked before every start, on a clock that a freeze does not stop. */
  get valid(): boolean {
    return this.cluster.store.clock.elapsed() < this.stop_at;
  }

  /**
   * Whether this process may take others for dead. What kept it from its own lease, an outage or a jump of the database's
   * clock, may have kept them too: they get two heartbeats to notice, and time to stop their work and write its results.
   */
  get settled(): boolean {
    const { store, settings } = this.cluster;
    const wait = 2 * this.heartbeat_ms + Math.min(settings.kill_grace_seconds * 1000, this.duration_ms / 3);
    return store.clock.elapsed() - this.steady_since >= wait && this.lease.expires_at > store.clock.now();
  }

  get heartbeat_ms(): number {
    return Math.min(this.duration_ms / 5, LONGEST_HEARTBEAT_MS);
  }

  private get duration_ms(): number {
    return this.cluster.store.dialect.engine === "sqlite" ? FOREVER_MS : this.cluster.settings.lease_seconds * 1000;
  }

  /** Joins or renews. Gives the latest time for the next beat. */
  async beat(): Promise<number> {
    const { store, signals } = this.cluster;
    const [sent, duration] = [store.clock.elapsed(), this.duration_ms];
    // Time for SIGTERM and then SIGKILL to work.
    const stop_at = sent + duration - Math.min(this.cluster.settings.kill_grace_seconds * 1000 + 2000, duration / 3);
    // A shorter lease may be stored even if we never hear of it.
    if (stop_at < this.stop_at) this.stopAt(stop_at, sent + duration);
    if (!this.valid) this.steady_since = Number.POSITIVE_INFINITY;
    try {
      if (this.joined && !(await this.write(false))) {
        signals.emit("notice", "warn", "This instance's lease lapsed. It stops its work and joins again.");
        this.joined = false;
        this.steady_since = Number.POSITIVE_INFINITY;
        this.stop_at = Number.NEGATIVE_INFINITY;
        this.workload.abandon();
      }
      if (!this.joined) await this.write(true);
    } catch (error) {
      this.steady_since = Number.POSITIVE_INFINITY;
      throw error;
    }
    this.steady_since = Math.min(this.steady_since, store.clock.elapsed());
    const regained = !this.valid;
    this.stopAt(stop_at, sent + duration);
    if (regained) this.workload.resume();
    return this.lease.seen_at + duration / 3;
  }

  retire(): void {
    this.retired = true;
    this.cancelStop();
    this.stop_at = Number.NEGATIVE_INFINITY;
  }

  /** A lapsed token is never renewed: joining makes a new one. */
  private async write(joining: boolean): Promise<boolean> {
    const { store, catalog, signals, settings } = this.cluster;
    const token = joining ? randomUUID() : this.lease.token;
    const offer = catalog.offer();
    const offered = JSON.stringify([offer, settings.scheduling]);
    const lease = await store.transaction(async (tx) => {
      const next = this.draft(token, joining ? tx.now : this.lease.started_at, tx.now);
      if (joining) await Promise.all([forgetPredecessors(tx, next.name), insertLease(tx, next, offer)]);
      else if (!(await renewLease(tx, next))) return null;
      if (joining || offered !== this.offered) {
        await updateOffer(tx, token, offer);
        catalog.touch(tx);
      }
      return next;
    }, briefly(this.cluster));
    if (!lease) return false;
    Object.assign(this, { lease, offered, joined: true });
    if (joining) signals.emit("joined", token);
    return true;
  }

  private stopAt(stop_at: number, lapse_at: number): void {
    const { clock } = this.cluster.store;
    if (this.retired) return;
    this.stop_at = stop_at;
    this.cancelStop();
    if (this.duration_ms === FOREVER_MS) return;
    this.cancelStop = clock.after(stop_at - clock.elapsed(), () => this.workload.abandon());
    this.workload.killAfter(Math.max(0, lapse_at - clock.elapsed() - 500));
  }

  private draft(token: string, started_at: number, now: number): Lease {
    const { instance_id: name, labels, scheduling, http, concurrency } = this.cluster.settings;
    const times = { started_at, seen_at: now, expires_at: now + this.duration_ms, ended_at: null, end_reason: null };
    return {
      token,
      name,
      version: VERSION,
      labels,
      scheduling,
      http,
      concurrency,
      running: this.workload.running(),
      ...times,
    };
  }
}
