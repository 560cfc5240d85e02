// A keeper is the process in which a server's or an agent's attempts execute, so that they outlive it.
// It has no lease and claims nothing. The worker that started it gives it work, and any later worker on the same data
// folder takes it over. `keepers.ts` is the worker's side.

import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import type { ExecutorOptions } from "../../executors/call.ts";
import { Executors } from "../../executors/index.ts";
import { inheritedEnvironment } from "../../executors/process.ts";
import type { Cancel } from "../../model/cluster/clock.ts";
import { ownError } from "../../model/runs/error-words.ts";
import { type Ending, lost } from "../../model/runs/lifecycle.ts";
import type { Script } from "../../model/scripts/script.ts";
import type { Surroundings } from "../surroundings.ts";
import { Charge, type Shelf } from "./charge.ts";
import { KeptFolder } from "./folder.ts";
import { converse, type FromKeeper, type KeeperJob, type KeeperReport, type Setup, type ToKeeper } from "./protocol.ts";
import { Spare } from "./spare.ts";
import type { WorkerLine } from "./worker-line.ts";

/** A result that the database has not taken by then goes to the disk. */
const SAVE_MS = 1000;
const LAPSED = lost(ownError("lease_lapsed"));
const SHUT_DOWN = lost(ownError("shut_down"));

export class Keeper implements Shelf {
  private readonly around: Surroundings;
  private readonly line: WorkerLine;
  private readonly options: ExecutorOptions;
  private readonly folder: KeptFolder;
  private spare: Spare | null = null;
  private readonly charges = new Map<string, Charge>();
  private readonly scripts = new Map<string, Script>();
  private connections: KeeperJob["connections"] = {};
  /**
   * There are two sets of executors. A lapsed lease kills the processes of this one, even if the keeper is frozen. The
   * other runs pinned work, which goes on.
   */
  private readonly leased: Executors;
  private readonly pinned: Executors;
  private cancelLapse: Cancel | null = null;
  private lapsed = false;
  private outlive: boolean;
  private retired = false;
  private closing = false;
  private leaving = false;

  constructor(around: Surroundings, line: WorkerLine, { folder, outlive }: Setup) {
    const { instance_id, data_dir, secrets_dir, kill_grace_seconds } = around.settings;
    const options: ExecutorOptions = {
      script: (id: string) => this.scripts.get(id),
      connections: () => this.connections,
      inherited: inheritedEnvironment(),
      instance_id,
      data_dir,
      secrets_dir,
      kill_grace_seconds,
    };
    this.options = options;
    this.around = around;
    this.line = line;
    this.folder = new KeptFolder(folder);
    this.outlive = outlive;
    this.leased = new Executors(options);
    this.pinned = new Executors(options);
  }

  async open(): Promise<void> {
    this.leased.warm();
    setInterval(() => this.tidy(), SAVE_MS);
    await this.folder
      .listen((socket) => this.takenOver(socket))
      .catch((error: Error) => {
        // Nobody could take the work over, so it must not go on unseen.
        this.outlive = false;
        const message = `Jobs won't outlive a restart: ${this.folder.path} can't hold a socket (${error.message}).`;
        this.line.send({ type: "notice", message });
      });
    try {
      this.spare = Spare.create(this.folder);
      await this.spare.listen((socket) => this.soughtOut(socket));
    } catch {
      // It does without, and is then found only where the data folder is now.
    }
    this.line.send({ type: "ready" });
  }

  save(report: KeeperReport): void {
    const moved = this.spare?.home_moved;
    if (!moved) this.folder.save(report);
    try {
      this.spare?.save(report);
    } catch (error) {
      if (moved) throw error;
    }
  }

  spoolPath(key: string): string {
    return this.folder.spoolPath(key);
  }

  remove(key: string): void {
    for (const folder of [this.folder, this.spare]) folder?.remove(key);
  }

  readonly receive = (message: ToKeeper): void => {
    if (message.type === "start") void this.start(message.job);
    else if (message.type === "stop") this.charges.get(message.key)?.attempt.stop(message.coded ?? message.ending);
    else if (message.type === "warn") this.charges.get(message.key)?.attempt.warn();
    else if (message.type === "lease") this.renew(message.stop_ms, message.kill_ms);
    else if (message.type === "expect") this.leased.expect(message.count);
    else if (message.type === "kill") this.kill();
    else if (message.type === "retire") this.retired = true;
    else if (message.type === "stored") {
      this.charges.get(message.key)?.forget();
      this.charges.delete(message.key);
    }
    if (this.retired) this.tidy();
  };

  readonly workerGone = (): void => {
    this.retired = true;
    if (!this.outlive) this.kill();
    this.tidy();
  };

  /** A signal stops the work as a shutdown does, and a second one kills it. */
  readonly signalled = (): void => {
    if (this.closing) this.kill();
    this.closing = true;
    this.retired = true;
    this.line.send({ type: "closing" });
    for (const charge of this.charges.values()) charge.attempt.warn();
    this.stopAll(SHUT_DOWN);
    this.tidy();
  };

  /** A worker comes by the spare socket if its data folder is this keeper's, moved, or a copy of it. */
  private soughtOut(socket: Socket): void {
    const attended = this.line.connected;
    if (!attended && this.spare?.home_moved) return void this.takenOver(socket);
    const { send, end } = converse<ToKeeper, FromKeeper>(socket, () => {});
    send({ type: "elsewhere", folder: this.folder.path, attended });
    end();
  }

  private takenOver(socket: Socket): void {
    if (this.leaving) return void socket.destroy();
    this.retired = true;
    this.line.attach(socket, this.receive, this.workerGone);
    // The log of an attempt that goes on follows in its own time.
    const reports = [...this.charges.values()].map(({ report }) =>
      report.end ? report : { ...report, log: undefined },
    );
    this.line.send({ type: "hello", reports });
  }

  private async start(job: KeeperJob): Promise<void> {
    const { script, schedule } = job;
    const { clock, tracer } = this.around;
    const charge = new Charge(this.around, this.line, this, job);
    const { attempt } = charge;
    this.charges.set(charge.key, charge);
    if (this.closing || (this.lapsed && !charge.pinned)) return charge.finish(this.closing ? SHUT_DOWN : LAPSED);
    for (const each of job.scripts) this.scripts.set(each.id, each);
    this.connections = job.connections;
    this.options.team = job.team;

    const executors = charge.pinned && this.cancelLapse ? this.pinned : this.leased;
    // An upgrade may replace the package's files before a later step needs them.
    if (script.type === "steps") await executors.preload(job.scripts).catch(() => {});
    const timeout = schedule?.definition.timeout_seconds ?? script.timeout_seconds;
    if (timeout) attempt.cancelTimeout = clock.after(timeout * 1000, () => attempt.timeOut(timeout));
    const execute = () => executors.execute(script, attempt);
    charge.finish(await (tracer ? tracer.attempt(attempt, execute) : execute()));
    if (this.retired) this.tidy();
  }

  private renew(stop_ms: number, kill_ms: number): void {
    this.cancelLapse?.();
    this.lapsed = false;
    this.cancelLapse = this.around.clock.after(stop_ms, () => {
      this.lapsed = true;
      for (const charge of this.charges.values()) if (!charge.pinned && !charge.end) charge.attempt.stop(LAPSED);
    });
    this.leased.keepAlive(kill_ms);
  }

  private stopAll(ending: Ending): void {
    for (const charge of this.charges.values()) if (!charge.end) charge.attempt.stop(ending);
  }

  private kill(): void {
    this.closing = true;
    this.stopAll(SHUT_DOWN);
    void this.closeExecutors();
  }

  private closeExecutors(): Promise<unknown> {
    return Promise.all([this.leased.close(), this.pinned.close()]);
  }

  /** Puts waiting results on the disk, and leaves once nothing more is wanted of it. */
  private tidy(): void {
    const { connected } = this.line;
    const overdue = this.around.clock.now() - SAVE_MS;
    const charges = [...this.charges.values()];
    for (const charge of charges)
      if (charge.end && !charge.safe && (!connected || charge.end.at < overdue)) charge.saveToDisk();
    // With the data folder deleted, nobody will come for a result.
    const isDone = (charge: Charge): boolean =>
      !connected && charge.end !== undefined && (charge.safe || !existsSync(this.folder.path));
    if (this.retired && !this.leaving && charges.every(isDone)) void this.leave();
  }

  private async leave(): Promise<void> {
    this.leaving = true;
    await Promise.all([this.closeExecutors(), this.around.tracer?.close()]);
    this.folder.forgetKeeper(process.pid);
    if (this.spare?.keys().length === 0) this.spare.discard();
    process.exit(0);
  }
}
