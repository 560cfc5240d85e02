// The engine is all that happens by itself: ticks become runs, runs are claimed, results are stored, alerts are raised.
// This file puts one process together: a `Cluster`, a `Worker` that is linked to it, and the loops that keep house.

import { setImmediate as breathe } from "node:timers/promises";
import { EngineLookout } from "../executors/containers/lookout.ts";
import { Executors } from "../executors/index.ts";
import type { Lease } from "../model/cluster/instance.ts";
import type { Tracer } from "../model/cluster/signals.ts";
import type { Run } from "../model/runs/run.ts";
import { WRONG_KEY } from "../model/secrets/secret.ts";
import type { QueryRow } from "../timing/index.ts";
import { Loop } from "../worker/loop.ts";
import { Worker, type WorkerOptions } from "../worker/worker.ts";
import { Agents } from "./agents/agents.ts";
import { AlertWatch, WATCH_MS } from "./alerts/watch.ts";
import { CalendarUpkeep } from "./calendars/upkeep.ts";
import { clockWatcher } from "./cluster/clock-jumps.ts";
import type { Cluster } from "./cluster/cluster.ts";
import type { LocalInstance } from "./cluster/local.ts";
import { closeLease, rescueLapsed } from "./cluster/rescue.ts";
import { StoreLink } from "./cluster/store-link.ts";
import { allowForDowntime, allowingForOutages } from "./external/downtime.ts";
import { advanceFlows } from "./flows/flows.ts";
import { holdSweeper } from "./gate/sweep.ts";
import { enqueue } from "./runs/admission.ts";
import { endRunsOfGone } from "./runs/each.ts";
import { LaterJobs } from "./runs/later.ts";
import { tendWaitingRuns } from "./runs/watchdog.ts";
import { queryRows, TimingUpkeep } from "./schedules/timing-upkeep.ts";
import { adoptZoneRules } from "./schedules/zone-rules.ts";
import { paramsClearer } from "./secrets/clearing.ts";
import { placeBySecrets } from "./secrets/upgrade.ts";
import { runOnStart } from "./ticks/on-start.ts";
import { UnclaimedTicks } from "./ticks/unclaimed.ts";

/** Until it is started it only gives access to the cluster. */
export class Engine implements LocalInstance {
  readonly cluster: Cluster;
  readonly local: LocalInstance = this;
  readonly executors: Executors;
  readonly link: StoreLink;
  readonly worker: Worker;
  readonly agents: Agents;
  readonly loops: Loop[];
  state: "new" | "running" | "stopping" = "new";
  private readonly tracer: Tracer | null;
  private readonly timings: TimingUpkeep;
  private checkClock = (): void => {};
  private starting: Promise<void> | null = null;
  /** Whether this process has been given its `on_start` runs. */
  private greeted = false;

  constructor(cluster: Cluster, tracer: Tracer | null, keepers?: WorkerOptions["keepers"]) {
    const { store, settings, signals, catalog } = cluster;
    const around = { clock: store.clock, settings, signals, tracer };
    const executors = new Executors({
      script: (id) => catalog.script(id),
      connections: () => catalog.connections,
      instance_id: settings.instance_id,
      data_dir: settings.data_dir,
      secrets_dir: settings.secrets_dir,
      kill_grace_seconds: settings.kill_grace_seconds,
    });
    catalog.containers = new EngineLookout(settings, store.clock, () => this.reconfigured());
    const link = new StoreLink(cluster);
    const { alone } = store.driver;
    const worker = new Worker({ ...around, link, executors, alone, keepers, offer: () => catalog.offer() });
    this.cluster = cluster;
    this.tracer = tracer;
    this.executors = executors;
    this.link = link;
    this.worker = worker;
    this.agents = new Agents(cluster, link, () => worker.lease);
    this.timings = new TimingUpkeep(cluster, executors);

    const [unclaimed, alertWatch] = [new UnclaimedTicks(cluster), new AlertWatch(cluster)];
    const calendars = new CalendarUpkeep(cluster);
    const news = new Loop(around, "news", () => this.readNews());
    const timings = new Loop(around, "timings", () => this.timings.pass());
    const flows = new Loop(around, "flows", () => advanceFlows(cluster));
    const holds = new Loop(around, "holds", holdSweeper(cluster));
    const clearing = new Loop(around, "secret params", paramsClearer(cluster), () => WATCH_MS);
    const later = new LaterJobs(cluster);
    const filing = new Loop(around, "later jobs", () => later.pass());
    this.loops = [
      filing,
      ...worker.loops,
      ...this.agents.loops,
      news,
      timings,
      flows,
      new Loop(around, "calendars", () => calendars.pass()),
      new Loop(
        around,
        "watchdog",
        allowingForOutages(cluster, () => tendWaitingRuns(cluster)),
      ),
      holds,
      clearing,
      new Loop(
        around,
        "rescue",
        () => this.rescue(),
        () => worker.membership.heartbeat_ms,
      ),
      new Loop(around, "storage", () => link.storage.pass()),
      new Loop(around, "refusals", () => unclaimed.pass()),
      new Loop(
        around,
        "alerts",
        () => alertWatch.pass(),
        () => WATCH_MS,
      ),
    ];

    catalog.onChange(() => this.reconsider());
    catalog.onChange(holds.wake);
    catalog.onChange(worker.checks.loop.wake);
    catalog.onChange(clearing.wake);
    catalog.onChange(() => {
      // A worker learns of a drain from its heartbeat.
      const own = catalog.leases.find((lease) => lease.token === this.token);
      if (own && own.draining_since !== worker.lease.draining_since) worker.heartbeat.wake();
    });
    if (worker.keepers) signals.on("foreseen", (script_id) => worker.keepers?.foresee(script_id));
    cluster.onHint("queue", () => link.claimer.queueChanged());
    cluster.onHint("queue", worker.claiming.wake);
    cluster.onHint("queue", () => later.queueChanged() && filing.wake());
    cluster.onHint("limits", () => link.claimer.limitsChanged());
    cluster.onHint("limits", worker.claiming.wake);
    cluster.onHint("cursors", () => link.claimer.cursorsChanged());
    cluster.onHint("cursors", worker.claiming.wake);
    cluster.onHint("cursors", timings.wake);
    cluster.onHint("checks", worker.checks.loop.wake);
    cluster.onHint("flows", flows.wake);
    cluster.onHint("catalog", news.wake);
    cluster.onHint("stop", worker.cancels.wake);
  }

  get token(): string {
    return this.worker.lease.token;
  }

  get running(): number {
    return this.worker.slots.attempts.size;
  }

  get abandoned(): number {
    return this.worker.slots.abandoned.total;
  }

  get keeper_problem(): string | null {
    return this.worker.keepers?.problem ?? null;
  }

  flushResults(): Promise<void> {
    return this.worker.outbox.flush();
  }

  async enqueue(count: number, make: (now: number) => Run[]): Promise<Run[]> {
    const { claimer } = this.link;
    try {
      return await claimer.add(count, (tx, claim) => enqueue(this.cluster, tx, make(tx.now), claim));
    } finally {
      if (claimer.unfinished) this.worker.claiming.wake();
    }
  }

  queryRows(preset: Record<string, unknown>): Promise<QueryRow[]> {
    return queryRows(this.cluster, this.executors, preset);
  }

  /** Call after changing the settings, or the catalog's own scripts, connections or files. */
  reconfigured(): void {
    this.reconsider();
    this.worker.heartbeat.wake();
  }

  /**
   * `predecessor` is the lease token of a process that is known to be dead. On SQLite every earlier server is. `prepare` runs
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

  /** Stops as `Worker.stop` says, and closes the database. */
  async stop(keep_jobs = false): Promise<void> {
    const { claimer } = this.link;
    const started = this.state === "running";
    this.state = "stopping";
    const stop = async (): Promise<void> => {
      this.agents.close();
      await Promise.all(this.loops.map((loop) => loop.stop()));
      await Promise.all([claimer.settled(), this.timings.stop()]);
    };
    await (started ? this.worker.stop(keep_jobs, { busy: () => claimer.busy, stop }) : this.executors.close());
    await Promise.all([this.tracer?.close(), this.cluster.store.driver.close()]);
  }

  /** Cuts a shutdown's waiting short. */
  hurry(): void {
    this.worker.hurry();
  }

  /** Resolves once every loop has done all that is due. For a clock that a test moves. */
  settle(): Promise<void> {
    this.reconsider();
    for (const loop of this.loops) loop.wake();
    return this.idle();
  }

  /** Resolves once no loop is at work. */
  async idle(): Promise<void> {
    for (;;) {
      await breathe();
      const busy = [...this.loops.flatMap((loop) => loop.turning ?? []), ...this.timings.workers];
      // The clock stands still, so runs that were claimed ahead would wait for ever.
      if (busy.length === 0 && !this.worker.slots.handBack()) return;
      await Promise.all(busy);
    }
  }

  private reconsider(): void {
    this.link.claimer.reconsider();
    this.worker.claiming.wake();
  }

  private async join(predecessor?: string, prepare?: () => Promise<void>): Promise<void> {
    const { cluster, worker } = this;
    await cluster.catalog.refresh();
    this.checkClock = clockWatcher(cluster);
    await allowForDowntime(cluster);
    const isDead = ({ token, agent_token_id }: Lease): boolean =>
      cluster.store.driver.alone ? token !== this.token && agent_token_id === null : token === predecessor;
    const dead = cluster.catalog.leases.filter(isDead).map((lease) => lease.token);
    if (worker.keepers) await worker.takeOver(dead);
    else for (const token of dead) await closeLease(cluster, token, "died");
    await adoptZoneRules(cluster);
    await placeBySecrets(cluster);
    cluster.catalog.secrets.look();
    await cluster.catalog.containers?.look();
    await worker.membership.beat();
    if (prepare) {
      worker.heartbeat.start();
      await prepare();
    }
    // What ended while no server ran must not stand in the way of the first ticks.
    await this.flushResults();
    await this.readNews();
    if (this.state === "running") for (const loop of this.loops) loop.start();
  }

  /** Reads what other instances have changed in the catalog. */
  private async readNews(): Promise<null> {
    const { cluster } = this;
    await cluster.catalog.refresh();
    const { secrets } = cluster.catalog;
    if (secrets.look()) this.reconfigured();
    void cluster.catalog.containers?.look();
    if (secrets.hasBecomeLocked()) cluster.signals.emit("notice", "warn", WRONG_KEY.en);
    this.checkClock();
    if (!this.greeted && cluster.settings.scheduling) {
      this.greeted = true;
      await runOnStart(cluster, this.worker.lease);
    }
    return null;
  }

  private async rescue(): Promise<null> {
    await this.cluster.catalog.refreshLeases();
    if (!this.worker.membership.settled) return null;
    await rescueLapsed(this.cluster);
    await endRunsOfGone(this.cluster);
    return null;
  }
}
