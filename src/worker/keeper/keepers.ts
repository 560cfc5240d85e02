import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { Socket } from "node:net";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { text } from "../../language/text.ts";
import type { Cancel } from "../../model/cluster/clock.ts";
import { isPinned } from "../../model/cluster/placement.ts";
import { unavailable } from "../../model/errors.ts";
import { laneOf } from "../../model/runs/lanes.ts";
import { attemptKey } from "../../model/runs/run.ts";
import { INLINE, type Script, scriptsUsedBy } from "../../model/scripts/script.ts";
import { ownFile } from "../../packages/own-files.ts";
import type { Kept } from "../kept.ts";
import type { Assignment, Link } from "../link.ts";
import type { Outbox } from "../outbox.ts";
import type { Surroundings } from "../surroundings.ts";
import { CommandBurst } from "./burst.ts";
import { KeeperConnection, type KeeperHost, resultOfReport, unstarted } from "./connection.ts";
import { KeptFolder } from "./folder.ts";
import { Spare } from "./spare.ts";

/** Longer than a module's process stays warm. */
const IDLE_MS = 100_000;
/** A keeper that doesn't greet us in this time is frozen. */
const GREETING_MS = 30_000;
const LEAVING_MS = 2000;
const LOOK_MS = 1000;
const MAIN = "server/keeper/main.js";
const FILES_GONE = "The files of the Tickwell package are gone. Put them back, or restart it from its new place.";

const jobsElsewhere = (folder: string, pid: number): Error =>
  unavailable(
    "jobs_elsewhere",
    text(
      `This data folder is a copy of ${folder}, whose jobs are still running. To take them over here, remove or rename that folder. Otherwise wait for them, or stop them: kill ${pid}`,
      `Эта папка данных — копия ${folder}, задачи которой ещё выполняются. Чтобы принять их здесь, удалите или переименуйте ту папку. Иначе дождитесь их или остановите: kill ${pid}`,
    ),
  );

export interface Keeping {
  script(id: string): Script | undefined;
  connections(): Record<string, string>;
  team?(): string | undefined;
  traces: string | null;
  /** An agent's keeper holds its results on disk, so it runs every attempt, and stays up in wait for the next. */
  always?: boolean;
  /** Whether the last process used this data folder in another place or boot, so that this may be a copy. */
  displaced: boolean;
}

/** A worker's keepers: the one that it started, and those that it took over from earlier processes. */
export class Keepers {
  /** Whether the last process on the data folder may still be running, on the original of this copy. */
  unsure: boolean;
  /** Why no keeper can be started. Meanwhile the worker takes no work. */
  problem: string | null = null;
  readonly burst: CommandBurst;
  private readonly host: KeeperHost;
  private readonly keeping: Keeping;
  private readonly connections = new Set<KeeperConnection>();
  private own: KeeperConnection | null = null;
  private readonly idle = setTimeout(() => this.retireIfIdle(), IDLE_MS).unref();
  private cancelLook: Cancel = () => {};
  /** On the elapsed clock. Null while the lease can't lapse. */
  private deadlines: { stop_at: number; kill_at: number } | null = null;

  constructor(around: Surroundings, link: Link, outbox: Outbox, keeping: Keeping) {
    this.host = { ...around, link, outbox, folder: new KeptFolder(join(around.settings.data_dir, "kept")) };
    this.keeping = keeping;
    this.unsure = keeping.displaced;
    this.burst = new CommandBurst(around.clock, (count) => this.own?.send({ type: "expect", count }));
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
      // The original may still be running this attempt. An instance of another name is not believed that it is lost.
      if (this.unsure && !report.end) report.run.instance = host.settings.instance_id;
      const ended = Promise.resolve(resultOfReport(host, report, () => host.folder.remove(key)));
      return { run: report.run, schedule: report.schedule, pinned: report.pinned, ended, stop() {} };
    });
    host.folder.removeSpoolsBut([...known, ...host.folder.keys()]);
    return [...live, ...saved];
  }

  /** Starts the keeper ahead of an attempt that will need it. False while that attempt would have to wait for it. */
  prepare(script_id: string): boolean {
    if (!this.enabled || this.keeping.script(script_id)?.type === "function") return true;
    return !this.problem && this.keeper().ready;
  }

  /** Call for each tick that is planned. The keeper hears of a burst of commands, and gets ready for it. */
  foresee(script_id: string): void {
    this.prepare(script_id);
    if (script_id === INLINE || this.keeping.script(script_id)?.type === "shell") this.burst.notePlan();
  }

  /** Null if the attempt must run in this process, as a function must. */
  start(assignment: Assignment, script: Script): Kept | null {
    const scripts = this.enabled ? this.scriptsOf(script) : null;
    if (!scripts) return null;
    const { link, clock } = this.host;
    const { run, schedule } = assignment;
    if (!ownFile(MAIN)) {
      this.cannotStart(FILES_GONE);
      return { run, schedule, pinned: false, ended: Promise.resolve(unstarted(this.host, run)), stop() {} };
    }
    const job = {
      ...assignment,
      status: link.statusAddress(run),
      script,
      scripts,
      connections: this.keeping.connections(),
      team: this.keeping.team?.(),
    };
    // An agent's results must not wait: its server would take the runs for unfinished at their next tick.
    if (!this.keeping.always && laneOf(run) === "ticks") this.burst.noteStart();
    const keeper = this.keeper();
    keeper.send({ type: "start", job, clock_ms: clock.now() - Date.now() });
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
    this.cancelLook();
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
    const child = spawn(process.execPath, ["--max-semi-space-size=4", String(ownFile(MAIN)), folder.path], {
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "pipe"],
    });
    // A spawn that failed for lack of descriptors has no pipes.
    const socket = (child.stdio?.[3] as Socket | undefined) ?? new Socket().destroy();
    const own = this.add(child.pid ?? 0, socket);
    const remember = (words: unknown): void => {
      own.last_words = `${own.last_words}${words}`.slice(-2000);
    };
    child.on("error", remember).stderr?.on("data", remember);
    // A signal may have come just after it began an attempt, so only its own failure proves that it began none.
    child.on("close", (code) => {
      own.stillborn = !own.ready && code !== null && code !== 0;
      const cause = /^\w*Error.*/m.exec(own.last_words)?.[0] ?? `exit code ${code}`;
      if (own.stillborn) this.cannotStart(ownFile(MAIN) ? `The keeper's process can't start: ${cause}` : FILES_GONE);
    });
    const setup = { folder: folder.path, traces: this.keeping.traces, outlive: settings.keep_jobs };
    own.send({ type: "setup", setup: { ...setup, settings: { ...settings, database: undefined } } });
    this.sendDeadlines(own);
    this.own = own;
    return own;
  }

  private async greet(pid: number): Promise<Kept[]> {
    const spare = Spare.of(this.host.folder, pid);
    const socket = (await this.host.folder.connect(pid)) ?? (await spare?.connect(pid));
    if (!socket) {
      spare?.bringHome();
      return [];
    }
    // Its jobs are about to be called lost, so they must not go on.
    const timer = setTimeout(() => process.kill(pid, "SIGKILL"), GREETING_MS);
    const connection = this.add(pid, socket);
    const kept = await connection.hello.finally(() => clearTimeout(timer));
    const { elsewhere } = connection;
    if (elsewhere && !elsewhere.attended) throw jobsElsewhere(dirname(elsewhere.folder), pid);
    if (elsewhere) spare?.forget();
    else if (!connection.open) spare?.bringHome();
    else this.unsure = false;
    connection.send({ type: "retire" });
    return kept;
  }

  /** Holds work back until a keeper has started again. */
  private cannotStart(problem: string): void {
    const { clock, signals } = this.host;
    const known = this.problem;
    this.problem = problem;
    if (known) return;
    signals.emit("notice", "warn", `${problem} Runs wait.`);
    const look = (): void => {
      if (!ownFile(MAIN) || !this.keeper().ready) this.cancelLook = clock.poll(LOOK_MS, look);
      else this.problem = null;
    };
    this.cancelLook = clock.poll(LOOK_MS, look);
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
