import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import { setImmediate as breathe, setTimeout as sleep } from "node:timers/promises";
import { Executors } from "../executors/index.ts";
import type { Clock } from "../model/cluster/clock.ts";
import type { Lease } from "../model/cluster/instance.ts";
import type { Settings } from "../model/cluster/settings.ts";
import type { Signals, Tracer } from "../model/cluster/signals.ts";
import { TickwellError } from "../model/errors.ts";
import { claimMeta } from "../store/cluster/meta.ts";
import type { Hint } from "../store/db.ts";
import { cancelledRunIds } from "../store/runs/live.ts";
import { openStore, type Store } from "../store/store.ts";
import { Alerts } from "./alerts/alerts.ts";
import { AlertWatch, WATCH_MS } from "./alerts/watch.ts";
import type { AttemptHost } from "./attempt.ts";
import type { AttemptLog } from "./attempt-log.ts";
import { Catalog } from "./cluster/catalog.ts";
import { Loop } from "./cluster/loop.ts";
import { Membership } from "./cluster/membership.ts";
import { closeLease, rescueLapsed } from "./cluster/rescue.ts";
import { lost, Pool } from "./pool.ts";
import { Recorder } from "./recorder.ts";
import { clockWatcher, watch } from "./runs/waiting.ts";
import { adoptZoneRules, Timings } from "./schedules/timing-upkeep.ts";
import { Starter } from "./starter.ts";
import { runOnStart } from "./ticks/on-start.ts";
import { Refusals } from "./ticks/unclaimed.ts";

const LEAVE_MS = 10_000;
/** A loop that fails tries again much sooner. */
const OUTAGE_MS = 2000;

/** All that happens by itself. Until it is started it only gives access to the store and the catalog. */
export class Engine implements AttemptHost {
  readonly store: Store;
  readonly settings: Settings;
  readonly signing_key: string;
  readonly signals: Signals = new EventEmitter();
  readonly alerts: Alerts = new Alerts(this);
  readonly catalog: Catalog;
  readonly executors: Executors;
  readonly membership: Membership;
  readonly pool: Pool;
  readonly recorder: Recorder;
  readonly starter: Starter;
  readonly loops: Loop[];
  address: string | null = null;
  tracer: Tracer | null = null;
  state: "new" | "running" | "stopping" = "new";
  private readonly timings: Timings;
  private readonly heartbeat: Loop;
  private readonly listeners: Record<Hint, () => void>;
  private checkClock = (): void => {};
  private starting: Promise<void> | null = null;
  private greeted = false;
  private hurried = false;
  private failed: { error: TickwellError; at: number } | null = null;

  /** A given clock stands in for the database's own. */
  static async open(settings: Settings & { database: string }, clock?: Clock): Promise<Engine> {
    const store = await openStore(settings.database, clock);
    const engine = new Engine(store, settings, await claimMeta(store, "signing_key", randomBytes(32).toString("hex")));
    await engine.catalog.refresh();
    return engine;
  }

  private constructor(store: Store, settings: Settings, signing_key: string) {
    this.store = store;
    this.settings = settings;
    this.signing_key = signing_key;
    this.catalog = new Catalog(store, () => this.starter.reconsider());
    this.executors = new Executors({
      script: (id) => this.catalog.script(id),
      connections: () => this.catalog.connections,
      secrets_dir: settings.secrets_dir,
      kill_grace_seconds: settings.kill_grace_seconds,
    });
    this.recorder = new Recorder(this, () => this.starter.busy);
    this.pool = new Pool(this, this.executors, (finished) => {
      this.recorder.add(finished);
      if (this.starter.eager || finished.run.trigger === "alert") this.starter.loop.wake();
    });
    this.membership = new Membership(this, {
      running: () => this.pool.attempts.size,
      killAfter: (ms) => this.executors.keepAlive(ms),
      abandon: () => this.pool.stopAll(lost("Its instance could not renew its lease, and stopped its own work.")),
      resume: () => this.starter.reconsider(),
    });
    this.starter = new Starter(this, this);
    this.heartbeat = new Loop(
      this,
      "heartbeat",
      () => this.membership.beat(),
      () => this.membership.heartbeat_ms,
    );

    const news = new Loop(this, "news", () => this.readNews());
    const watchdog = new Loop(this, "watchdog", () => watch(this));
    const timings = new Loop(this, "timings", () => this.timings.pass());
    const rescue = new Loop(
      this,
      "rescue",
      () => this.rescue(),
      () => this.membership.heartbeat_ms,
    );
    this.timings = new Timings(this, this.executors);
    this.loops = [this.starter.loop, this.recorder.loop, this.heartbeat, news, watchdog, timings, rescue];
    const [refusals, alertWatch] = [new Refusals(this), new AlertWatch(this)];
    this.loops.push(
      new Loop(this, "refusals", () => refusals.pass()),
      new Loop(
        this,
        "alerts",
        () => alertWatch.pass(),
        () => WATCH_MS,
      ),
    );
    this.listeners = {
      queue: () => this.starter.queueChanged(),
      cursors: () => {
        this.starter.cursorsChanged();
        timings.wake();
      },
      catalog: news.wake,
      stop: news.wake,
    };
    store.driver.onHint((hint) => this.listeners[hint]?.());
    this.signals.on("failure", (_, error) => {
      if (error instanceof TickwellError && error.code === "database_unavailable")
        this.failed = { error, at: store.clock.elapsed() };
    });
  }

  /** What the database is failing with, if it is. With a full disk it still answers reads. */
  get outage(): TickwellError | null {
    return this.failed && this.store.clock.elapsed() - this.failed.at < OUTAGE_MS ? this.failed.error : null;
  }

  hint(hint: Hint): void {
    this.listeners[hint]();
    this.store.driver.hint(hint);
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
    await this.catalog.refresh();
    this.checkClock = clockWatcher(this);
    const isDead = ({ token }: Lease): boolean =>
      this.store.dialect.engine === "sqlite" ? token !== this.membership.lease.token : token === predecessor;
    for (const lease of this.catalog.leases)
      if (lease.ended_at === null && isDead(lease)) await closeLease(this, lease, "died");
    await adoptZoneRules(this);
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
    const { settings, pool, starter } = this;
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
      const left = this.leave().catch((error) => this.signals.emit("failure", "shutdown", error));
      await Promise.race([left, sleep(LEAVE_MS, null, { ref: false })]);
      this.membership.retire();
    }
    await Promise.all([this.tracer?.close(), this.store.driver.close()]);
  }

  private async leave(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    await Promise.all([this.starter.settled(), this.timings.stop()]);
    await this.recorder.flush();
    await closeLease(this, this.membership.lease, "stopped");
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
    const { store, pool, membership } = this;
    await this.catalog.refresh();
    this.checkClock();
    if (pool.attempts.size > 0)
      for (const id of await cancelledRunIds(store, membership.lease.token))
        pool.attempts.get(id)?.stop({ status: "cancelled" });
    if (!this.greeted && this.settings.scheduling) {
      this.greeted = true;
      await runOnStart(this, membership.lease);
    }
    return null;
  }

  private async rescue(): Promise<null> {
    await this.catalog.refreshLeases();
    if (this.membership.settled) await rescueLapsed(this);
    return null;
  }
}
