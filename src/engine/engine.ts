import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import { Executors } from "../executors/index.ts";
import type { Lease } from "../model/cluster/instance.ts";
import type { Tracer } from "../model/cluster/signals.ts";
import type { Run } from "../model/runs/run.ts";
import { cancelledRunIds } from "../store/runs/live.ts";
import type { QueryRow } from "../timing/index.ts";
import { AlertWatch, WATCH_MS } from "./alerts/watch.ts";
import type { AttemptLog } from "./attempt-log.ts";
import type { Cluster } from "./cluster/cluster.ts";
import type { LocalInstance } from "./cluster/local.ts";
import { Loop } from "./cluster/loop.ts";
import { Membership } from "./cluster/membership.ts";
import { closeLease, rescueLapsed } from "./cluster/rescue.ts";
import { lost, Pool } from "./pool.ts";
import { Recorder } from "./recorder.ts";
import { enqueue } from "./runs/admission.ts";
import { clockWatcher, watch } from "./runs/waiting.ts";
import { adoptZoneRules, queryRows, Timings } from "./schedules/timing-upkeep.ts";
import { Starter } from "./starter.ts";
import { runOnStart } from "./ticks/on-start.ts";
import { Refusals } from "./ticks/unclaimed.ts";

const LEAVE_MS = 10_000;

/** All that happens by itself in one process. Until it is started it only gives access to the cluster. */
export class Engine implements LocalInstance {
  readonly cluster: Cluster;
  readonly local: LocalInstance = this;
  readonly executors: Executors;
  readonly membership: Membership;
  readonly pool: Pool;
  readonly recorder: Recorder;
  readonly starter: Starter;
  readonly loops: Loop[];
  tracer: Tracer | null = null;
  state: "new" | "running" | "stopping" = "new";
  private readonly timings: Timings;
  private readonly heartbeat: Loop;
  private checkClock = (): void => {};
  private starting: Promise<void> | null = null;
  private greeted = false;
  private hurried = false;

  constructor(cluster: Cluster) {
    const { settings, catalog } = cluster;
    this.cluster = cluster;
    catalog.onChange(() => this.starter.reconsider());
    this.executors = new Executors({
      script: (id) => this.cluster.catalog.script(id),
      connections: () => this.cluster.catalog.connections,
      secrets_dir: settings.secrets_dir,
      kill_grace_seconds: settings.kill_grace_seconds,
    });
    this.recorder = new Recorder(cluster, () => this.starter.busy);
    this.pool = new Pool(this, this.executors, (finished) => {
      this.recorder.add(finished);
      if (this.starter.eager || finished.run.trigger === "alert") this.starter.loop.wake();
    });
    this.membership = new Membership(cluster, {
      running: () => this.pool.attempts.size,
      killAfter: (ms) => this.executors.keepAlive(ms),
      abandon: () => this.pool.stopAll(lost("Its instance could not renew its lease, and stopped its own work.")),
      resume: () => this.starter.reconsider(),
    });
    this.starter = new Starter(cluster, this);
    this.heartbeat = new Loop(
      cluster,
      "heartbeat",
      () => this.membership.beat(),
      () => this.membership.heartbeat_ms,
    );

    const news = new Loop(cluster, "news", () => this.readNews());
    const watchdog = new Loop(cluster, "watchdog", () => watch(this.cluster));
    const timings = new Loop(cluster, "timings", () => this.timings.pass());
    const rescue = new Loop(
      cluster,
      "rescue",
      () => this.rescue(),
      () => this.membership.heartbeat_ms,
    );
    this.timings = new Timings(cluster, this.executors);
    this.loops = [this.starter.loop, this.recorder.loop, this.heartbeat, news, watchdog, timings, rescue];
    const [refusals, alertWatch] = [new Refusals(cluster), new AlertWatch(cluster)];
    this.loops.push(
      new Loop(cluster, "refusals", () => refusals.pass()),
      new Loop(
        cluster,
        "alerts",
        () => alertWatch.pass(),
        () => WATCH_MS,
      ),
    );
    cluster.onHint("queue", () => this.starter.queueChanged());
    cluster.onHint("cursors", () => this.starter.cursorsChanged());
    cluster.onHint("cursors", timings.wake);
    cluster.onHint("catalog", news.wake);
    cluster.onHint("stop", news.wake);
  }

  get token(): string {
    return this.membership.lease.token;
  }

  get running(): number {
    return this.pool.attempts.size;
  }

  flushResults(): Promise<void> {
    return this.recorder.flush();
  }

  enqueue(count: number, make: (now: number) => Run[]): Promise<Run[]> {
    return this.starter.add(count, (tx, claim) => enqueue(this.cluster, tx, make(tx.now), claim));
  }

  queryRows(preset: Record<string, unknown>): Promise<QueryRow[]> {
    return queryRows(this.executors, preset);
  }

  logWritten(log: AttemptLog): void {
    this.recorder.logWritten(log);
  }

  /** Call after changing the settings, or the catalog's own scripts, connections or files. */
  reconfigured(): void {
    this.starter.reconsider();
    this.heartbeat.wake();
  }

  /**
   * `predecessor` is the lease token of a process that is known to be dead. On SQLite every earlier one is. `prepare` runs
   * once this process holds its lease, and before it starts or judges anything. A start that failed can be tried again.
   */
  async start(predecessor?: string, prepare?: () => Promise<void>): Promise<void> {
    if (this.state === "stopping") return;
    this.state = "running";
    this.starting ??= this.join(predecessor, prepare).catch((error) => {
      this.starting = null;
      this.greeted = false;
      throw error;
    });
    await this.starting;
  }

  private async join(predecessor?: string, prepare?: () => Promise<void>): Promise<void> {
    await this.cluster.catalog.refresh();
    this.checkClock = clockWatcher(this.cluster);
    const isDead = ({ token }: Lease): boolean =>
      this.cluster.store.dialect.engine === "sqlite" ? token !== this.membership.lease.token : token === predecessor;
    for (const lease of this.cluster.catalog.leases)
      if (lease.ended_at === null && isDead(lease)) await closeLease(this.cluster, lease, "died");
    await adoptZoneRules(this.cluster);
    await this.membership.beat();
    if (prepare) {
      this.heartbeat.start();
      await prepare();
    }
    await this.readNews();
    if (this.state === "running") for (const loop of this.loops) loop.start();
  }

  /** Takes no new work, lets running work finish for `shutdown_seconds`, stops the rest, and gives up the lease. */
  async stop(): Promise<void> {
    const { pool, starter } = this;
    const { settings } = this.cluster;
    const started = this.state === "running";
    this.state = "stopping";
    if (started) {
      settings.scheduling = false;
      this.heartbeat.wake();
      // Nothing here awaits the database, which may have gone silent.
      void starter.loop.stop();
      await this.waitWhile(() => pool.attempts.size > 0 || starter.claiming, settings.shutdown_seconds);
      starter.close();
      pool.stopAll(lost("Its instance was shut down before it finished."));
      await this.waitWhile(() => pool.attempts.size > 0, settings.kill_grace_seconds + 1);
    }
    await this.executors.close();
    if (started) {
      pool.giveUp();
      // If the database is away, the lease lapses and another process closes what is left.
      const left = this.leave().catch((error) => this.cluster.signals.emit("failure", "shutdown", error));
      await Promise.race([left, sleep(LEAVE_MS, null, { ref: false })]);
      this.membership.retire();
    }
    await Promise.all([this.tracer?.close(), this.cluster.store.driver.close()]);
  }

  private async leave(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    await Promise.all([this.starter.settled(), this.timings.stop()]);
    await this.recorder.flush();
    await closeLease(this.cluster, this.membership.lease, "stopped");
  }

  /** Cuts a shutdown's waiting short. */
  hurry(): void {
    this.hurried = true;
  }

  /** Resolves once every loop has done all that is due. For a clock that a test moves. */
  async settle(): Promise<void> {
    this.starter.reconsider();
    for (const loop of this.loops) loop.wake();
    for (;;) {
      await breathe();
      const busy = [...this.loops.flatMap((loop) => loop.turning ?? []), ...this.timings.workers];
      if (busy.length === 0) return;
      await Promise.all(busy);
    }
  }

  private async waitWhile(busy: () => boolean, seconds: number): Promise<void> {
    const deadline = performance.now() + seconds * 1000;
    while (busy() && !this.hurried && performance.now() < deadline) await sleep(20);
  }

  /** What other instances have changed for this one: scripts, and cancels. */
  private async readNews(): Promise<null> {
    const { pool, membership } = this;
    const { store } = this.cluster;
    await this.cluster.catalog.refresh();
    this.checkClock();
    if (pool.attempts.size > 0)
      for (const id of await cancelledRunIds(store, membership.lease.token))
        pool.attempts.get(id)?.stop({ status: "cancelled" });
    if (!this.greeted && this.cluster.settings.scheduling) {
      this.greeted = true;
      await runOnStart(this.cluster, membership.lease);
    }
    return null;
  }

  private async rescue(): Promise<null> {
    await this.cluster.catalog.refreshLeases();
    if (this.membership.settled) await rescueLapsed(this.cluster);
    return null;
  }
}
