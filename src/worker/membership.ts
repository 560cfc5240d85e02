import type { Cancel } from "../model/cluster/clock.ts";
import type { Lease, Offer } from "../model/cluster/instance.ts";
import { writeJson } from "../model/json.ts";
import { VERSION } from "../model/version.ts";
import type { About, Link, Takeover } from "./link.ts";
import type { Surroundings } from "./surroundings.ts";

const FOREVER_MS = 1000 * 365 * 86_400_000;
/** A server may have hundreds of agents, and each heartbeat is a commit. */
const LONGEST_HEARTBEAT_MS = { server: 5000, agent: 8000 };

export interface Workload {
  /** Whether this is the only process that can use the database. Its lease then never lapses. */
  alone: boolean;
  offer(): Offer;
  running(): number;
  keepsJobs(): boolean;
  /** The keys of the attempts that should go on under a new lease. Null if none ever does. */
  held(): string[] | null;
  /** As `Reconciler.compare`. */
  compare(): (stored: string[]) => string[];
  /** On the elapsed clock: when work is told to stop, and when it must be dead, even if this process is frozen. */
  deadlines(stop_at: number, kill_at: number): void;
  /** The lease is about to lapse, or has. */
  abandon(): void;
  /** The lease is good, for the first time or again. */
  resume(): void;
}

/** This process's lease: joining, the heartbeat, and stopping its own work before others may take it for dead. */
export class Membership {
  lease: Lease;
  /** The leases of earlier processes here. Each join takes them over, as the database may forget one. */
  predecessors: Pick<Takeover, "dead" | "stopped" | "unsure"> = { dead: [] };
  /** False from an outage until the next heartbeat, since the database may have come back from an earlier time. */
  in_touch = true;
  /** On the elapsed clock: since when heartbeats have succeeded without a break. */
  private steady_since = Number.POSITIVE_INFINITY;
  private readonly around: Surroundings;
  private readonly link: Link;
  private readonly workload: Workload;
  private joined = false;
  private retired = false;
  private offered = "";
  /** Whether the offer has changed under this lease, so that a database that went back may have an older one. */
  private reoffered = false;
  /** The keys of the attempts that the next heartbeat reports as gone. */
  private gone: string[] = [];
  /** On the elapsed clock: when we stop our own work, unless renewed. */
  private stop_at = Number.NEGATIVE_INFINITY;
  private cancelStop: Cancel = () => {};

  constructor(around: Surroundings, link: Link, workload: Workload) {
    this.around = around;
    this.link = link;
    this.workload = workload;
    this.lease = {
      ...this.describe(),
      token: "",
      agent_token_id: null,
      draining_since: null,
      left_at: null,
      started_at: 0,
      seen_at: 0,
      expires_at: 0,
      ended_at: null,
      end_reason: null,
    };
  }

  /** Checked before every start, on a clock that a freeze does not stop. */
  get valid(): boolean {
    return this.around.clock.elapsed() < this.stop_at;
  }

  /**
   * Whether this process may take others for dead. What kept it from its own lease, an outage or a jump of the database's
   * clock, may have kept them too: they get two heartbeats to notice, and time to stop their work and write its results.
   */
  get settled(): boolean {
    const { clock, settings } = this.around;
    const wait = 2 * this.heartbeat_ms + Math.min(settings.kill_grace_seconds, settings.lease_seconds / 3) * 1000;
    return clock.elapsed() - this.steady_since >= wait && this.lease.expires_at > clock.now();
  }

  get heartbeat_ms(): number {
    const longest = LONGEST_HEARTBEAT_MS[this.lease.agent_token_id === null ? "server" : "agent"];
    return Math.min((this.around.settings.lease_seconds * 1000) / 5, longest);
  }

  private get duration_ms(): number {
    return this.workload.alone ? FOREVER_MS : this.around.settings.lease_seconds * 1000;
  }

  /** Joins or renews. Gives the latest time for the next beat. */
  async beat(): Promise<number> {
    const { clock, signals } = this.around;
    const [sent, duration] = [clock.elapsed(), this.duration_ms];
    // Time for SIGTERM and then SIGKILL to work.
    const stop_at = sent + duration - Math.min(this.around.settings.kill_grace_seconds * 1000 + 2000, duration / 3);
    // If the lease is being shortened, the new length applies at once: the heartbeat may be stored even if its answer
    // is lost.
    if (stop_at < this.stop_at) this.stopAt(stop_at, sent + duration);
    if (!this.valid) this.steady_since = Number.POSITIVE_INFINITY;
    try {
      if (this.joined && !(await this.write(false, duration))) {
        signals.emit("notice", "warn", "This instance's lease lapsed. It stops its work and joins again.");
        this.joined = false;
        this.steady_since = Number.POSITIVE_INFINITY;
        this.stop_at = Number.NEGATIVE_INFINITY;
        this.workload.abandon();
      }
      if (!this.joined) await this.write(true, duration);
    } catch (error) {
      this.steady_since = Number.POSITIVE_INFINITY;
      throw error;
    }
    this.steady_since = Math.min(this.steady_since, clock.elapsed());
    const regained = !this.valid || !this.in_touch;
    this.in_touch = true;
    this.stopAt(stop_at, sent + duration);
    if (regained) this.workload.resume();
    return this.gone.length > 0 ? 0 : this.lease.seen_at + duration / 3;
  }

  retire(): void {
    this.retired = true;
    this.cancelStop();
    this.stop_at = Number.NEGATIVE_INFINITY;
  }

  /** A lapsed token is never renewed: joining makes a new one. */
  private async write(joining: boolean, duration_ms: number): Promise<boolean> {
    const offer = this.workload.offer();
    // Other instances read `scheduling` along with the offer.
    const offered = writeJson([offer, this.around.settings.scheduling]);
    const offering = joining || offered !== this.offered || (this.reoffered && !this.in_touch);
    const held = joining ? this.workload.held() : null;
    const [gone, compare] = [this.gone.splice(0), this.workload.compare()];
    const renewal = await this.link.heartbeat({
      ...this.describe(),
      renews: joining ? null : this.lease.token,
      duration_ms,
      offer: offering ? offer : null,
      previous: this.lease.token || null,
      draining: this.lease.draining_since !== null,
      takeover: held ? { ...this.predecessors, lapsed: this.lease.token || null, held } : undefined,
      gone,
    });
    if (!renewal) return false;
    const { adopted, attempts = adopted, ...lease } = renewal;
    const undrained = this.lease.draining_since !== null && lease.draining_since === null;
    const reoffered = !joining && (this.reoffered || offering);
    Object.assign(this, { lease, offered, reoffered, joined: true });
    if (this.predecessors.unsure) this.predecessors = { dead: [] };
    if (attempts) this.gone = compare(attempts);
    if (undrained) this.workload.resume();
    if (joining) this.around.signals.emit("joined", lease.token);
    return true;
  }

  private stopAt(stop_at: number, lapse_at: number): void {
    const { clock } = this.around;
    if (this.retired) return;
    this.stop_at = stop_at;
    this.cancelStop();
    if (this.duration_ms === FOREVER_MS) return;
    this.cancelStop = clock.after(stop_at - clock.elapsed(), () => this.workload.abandon());
    this.workload.deadlines(stop_at, lapse_at - 500);
  }

  private describe(): About {
    const { instance_id: name, labels, scheduling, http, dedicated, concurrency } = this.around.settings;
    const [keeps_jobs, running] = [this.workload.keepsJobs(), this.workload.running()];
    return { name, version: VERSION, labels, scheduling, http, dedicated, keeps_jobs, concurrency, running };
  }
}
