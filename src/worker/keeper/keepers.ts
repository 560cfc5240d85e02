import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isPinned } from "../../model/cluster/placement.ts";
import { attemptKey } from "../../model/runs/run.ts";
import { type Script, scriptsUsedBy } from "../../model/scripts/script.ts";
import { ownFile } from "../../packages/own-files.ts";
import type { Kept } from "../attempt.ts";
import type { Assignment, Link } from "../link.ts";
import type { Outbox } from "../outbox.ts";
import type { Surroundings } from "../surroundings.ts";
import { KeeperConnection, type KeeperHost, resultOfReport } from "./connection.ts";
import { KeptFolder } from "./folder.ts";

/** Longer than a module's process stays warm. */
const IDLE_MS = 100_000;
/** A keeper that doesn't greet us in this time is frozen. */
const GREETING_MS = 30_000;
const LEAVING_MS = 2000;

export interface Keeping {
  script(id: string): Script | undefined;
  connections(): Record<string, string>;
  team?(): string | undefined;
  traces: string | null;
  /** An agent's keeper holds its results on disk, so it runs every attempt, and stays up in wait for the next. */
  always?: boolean;
}

/** A worker's keepers: the one that it started, and those that it took over from earlier processes. */
export class Keepers {
  private readonly host: KeeperHost;
  private readonly keeping: Keeping;
  private readonly connections = new Set<KeeperConnection>();
  private own: KeeperConnection | null = null;
  private readonly idle = setTimeout(() => this.retireIfIdle(), IDLE_MS).unref();
  /** On the elapsed clock. Null while the lease can't lapse. */
  private deadlines: { stop_at: number; kill_at: number } | null = null;

  constructor(around: Surroundings, link: Link, outbox: Outbox, keeping: Keeping) {
    this.host = { ...around, link, outbox, folder: new KeptFolder(join(around.settings.data_dir, "kept")) };
    this.keeping = keeping;
  }

  /** Whether attempts here may outlive the process and the lease. */
  get active(): boolean {
    return this.enabled || this.connections.size > 0;
  }

  get running(): number {
    return [...this.connections].reduce((sum, each) => sum + each.running, 0);
  }

  /** The processes that have attempts. */
  get pids(): number[] {
    return [...this.connections].filter((each) => each.running > 0).map((each) => each.pid);
  }

  /** Call with the data folder locked. Gives every attempt that earlier processes left, running or over. */
  async takeOver(): Promise<Kept[]> {
    const { host } = this;
    mkdirSync(host.folder.path, { recursive: true, mode: 0o700 });
    const live = (await Promise.all(host.folder.keepers().map((pid) => this.greet(pid)))).flat();
    // Read last: a keeper that has just left wrote its reports first.
    const known = new Set(live.map(({ run }) => attemptKey(run)));
    const saved = host.folder.keys().flatMap((key) => {
      const report = known.has(key) ? undefined : host.folder.read(key);
      if (!report) return [];
      const ended = Promise.resolve(resultOfReport(host, report, () => host.folder.remove(key)));
      return { run: report.run, schedule: report.schedule, pinned: report.pinned, ended, stop() {} };
    });
    return [...live, ...saved];
  }

  /** Starts the keeper ahead of an attempt that will need it. */
  prepare(script_id: string): void {
    if (this.enabled && this.keeping.script(script_id)?.type !== "function") this.keeper();
  }

  /** Null if the attempt must run in this process, as a function must. */
  start(assignment: Assignment, script: Script): Kept | null {
    const scripts = this.enabled ? this.scriptsOf(script) : null;
    if (!scripts) return null;
    const { link, clock } = this.host;
    const { run, schedule } = assignment;
    const job = {
      ...assignment,
      script,
      scripts,
      connections: this.keeping.connections(),
      team: this.keeping.team?.(),
    };
    const keeper = this.keeper();
    keeper.send({
      type: "start",
      job: { ...job, status: link.statusAddress(run) },
      clock_ms: clock.now() - Date.now(),
    });
    return keeper.follow({ run, schedule, pinned: isPinned(run) });
  }

  keepAlive(stop_at: number, kill_at: number): void {
    this.deadlines = { stop_at, kill_at };
    for (const connection of this.connections) this.sendDeadlines(connection);
  }

  /** Kills all that they run. */
  async kill(): Promise<void> {
    for (const connection of this.connections) connection.send({ type: "kill" });
    for (const until = performance.now() + LEAVING_MS; this.running > 0 && performance.now() < until; ) await sleep(20);
  }

  /** Those that have attempts go on alone, and the others leave. */
  async close(): Promise<void> {
    const connections = [...this.connections];
    const idle = connections.filter((each) => each.running === 0);
    for (const connection of connections) connection.detach();
    await Promise.race([Promise.all(idle.map((each) => each.closed)), sleep(LEAVING_MS, null, { ref: false })]);
  }

  private get enabled(): boolean {
    return this.keeping.always === true || this.host.settings.keep_jobs;
  }

  /** The scripts that its steps run, however deep. Null if it or any of them is a function. */
  private scriptsOf(script: Script): Script[] | null {
    const found = new Map([[script.id, script]]);
    for (const each of found.values()) {
      if (each.type === "function") return null;
      for (const id of scriptsUsedBy(each)) {
        const inner = found.has(id) ? undefined : this.keeping.script(id);
        if (inner) found.set(id, inner);
      }
    }
    return script.type === "steps" ? [...found.values()] : [];
  }

  private keeper(): KeeperConnection {
    this.idle.refresh();
    if (this.own?.open) return this.own;
    const { settings, folder } = this.host;
    // The folder's path is there for whoever reads a list of processes.
    const child = spawn(
      process.execPath,
      ["--max-semi-space-size=4", String(ownFile("server/keeper/main.js")), folder.path],
      {
        detached: true,
        stdio: ["ignore", "ignore", "pipe", "pipe"],
      },
    );
    // A spawn that failed for lack of descriptors has no pipes.
    const socket = (child.stdio?.[3] as Socket | undefined) ?? new Socket().destroy();
    const own = this.add(child.pid ?? 0, socket);
    const remember = (words: unknown): void => {
      own.last_words = `${own.last_words}${words}`.slice(-2000);
    };
    child.on("error", remember).stderr?.on("data", remember);
    const setup = { folder: folder.path, traces: this.keeping.traces, outlive: settings.keep_jobs };
    own.send({ type: "setup", setup: { ...setup, settings: { ...settings, database: undefined } } });
    this.sendDeadlines(own);
    this.own = own;
    return own;
  }

  private async greet(pid: number): Promise<Kept[]> {
    const socket = await this.host.folder.connect(pid);
    if (!socket) return [];
    // Its jobs are about to be called lost, so they must not go on.
    const timer = setTimeout(() => process.kill(pid, "SIGKILL"), GREETING_MS);
    const connection = this.add(pid, socket);
    const kept = await connection.hello.finally(() => clearTimeout(timer));
    connection.send({ type: "retire" });
    return kept;
  }

  private add(pid: number, socket: Socket): KeeperConnection {
    const connection = new KeeperConnection(this.host, pid, socket);
    this.connections.add(connection);
    void connection.closed.then(() => this.connections.delete(connection));
    return connection;
  }

  private sendDeadlines(connection: KeeperConnection): void {
    if (!this.deadlines) return;
    const now = this.host.clock.elapsed();
    const [stop_ms, kill_ms] = [this.deadlines.stop_at - now, this.deadlines.kill_at - now];
    connection.send({ type: "lease", stop_ms: Math.max(0, stop_ms), kill_ms: Math.max(0, kill_ms) });
  }

  private retireIfIdle(): void {
    if (this.keeping.always || !this.own) return;
    if (this.own.running > 0) return void this.idle.refresh();
    this.own.send({ type: "retire" });
    this.own = null;
  }
}
