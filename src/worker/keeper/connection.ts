import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { BreakerPass, ChildrenAnswer } from "../../model/runs/attempt.ts";
import { errorIn, ownError, withOutput } from "../../model/runs/error-words.ts";
import { type Ending, lost } from "../../model/runs/lifecycle.ts";
import type { FileChunk, LogWrite } from "../../model/runs/log.ts";
import { attemptKey, type Run } from "../../model/runs/run.ts";
import { ofAttempt } from "../attempt-log.ts";
import type { Kept } from "../kept.ts";
import type { Link } from "../link.ts";
import type { KeptResult, Outbox, UnsavedLog } from "../outbox.ts";
import { Spool, writeOf } from "../spool.ts";
import type { Surroundings } from "../surroundings.ts";
import type { KeptFolder } from "./folder.ts";
import { converse, type FromKeeper, type KeeperCall, type KeeperReport, type ToKeeper } from "./protocol.ts";

/** When a keeper dies its runner kills the jobs. They are called lost only once that has surely happened. */
const DYING_MS = 1000;

export interface KeeperHost extends Surroundings {
  readonly link: Link;
  readonly outbox: Outbox;
  readonly folder: KeptFolder;
}

interface Followed {
  report: KeeperReport;
  end(result: KeptResult): void;
  /** By the number of the call that asked for each. */
  passes: Map<number, BreakerPass>;
}

/** Puts a keeper's write in the outbox, behind what is left of its spool. */
function relayLog({ outbox }: KeeperHost, write: LogWrite, spool?: Spool, onSaved?: () => void): UnsavedLog {
  const log = {
    unsaved: true,
    get long(): boolean {
      return spool?.unsent === true;
    },
    pending: () => (spool?.unsent ? spool.pending() : write),
    saved(written: LogWrite): void {
      if (spool?.saved(written)) return;
      log.unsaved = false;
      onSaved?.();
    },
  };
  outbox.logWritten(log);
  return log;
}

/** Puts the rest of a report's log in the outbox, and gives its result. One with no end was cut short with its keeper. */
export function resultOfReport(host: KeeperHost, report: KeeperReport, stored: () => void, why = ""): KeptResult {
  const { run, steps, end } = report;
  // A keeper that was cut short could not say how far it had got. Chunks that are stored twice do no harm.
  const from = end ? report.spooled_from : 0;
  const spool =
    from === undefined ? undefined : Spool.left(ofAttempt(run), host.folder.spoolPath(attemptKey(run)), from);
  const log = report.log || spool ? relayLog(host, report.log ?? writeOf(ofAttempt(run), []), spool) : undefined;
  const ending = lost(withOutput(ownError("keeper_ended"), why));
  return { run, steps, stored, log, ...(end ?? { ending, at: host.clock.now() }) };
}

export const unstarted = ({ clock }: KeeperHost, run: Run): KeptResult => ({
  run,
  ending: { status: "unstarted" },
  at: clock.now(),
});

/** A worker's connection to one keeper. It passes the keeper's calls on to the cluster. */
export class KeeperConnection {
  readonly pid: number;
  readonly send: (message: ToKeeper) => void;
  /**
   * The attempts of a keeper that is being taken over. The list is empty if the keeper goes before it has sent them.
   */
  readonly hello: Promise<Kept[]>;
  readonly closed: Promise<void>;
  /** Whether it may be given work. */
  open = true;
  /** Of a keeper that this process started: whether it has got far enough to begin an attempt. */
  ready = false;
  /** Its process ended by itself before it was ready. */
  stillborn = false;
  /** Set if it belongs to another data folder. */
  elsewhere: Extract<FromKeeper, { type: "elsewhere" }> | null = null;
  /** The end of its standard error. */
  last_words = "";
  private readonly host: KeeperHost;
  private readonly socket: Socket;
  private readonly end: () => void;
  private readonly followed = new Map<string, Followed>();
  private greet: (kept: Kept[]) => void = () => {};

  constructor(host: KeeperHost, pid: number, socket: Socket) {
    this.host = host;
    this.pid = pid;
    this.socket = socket;
    const { send, end } = converse<FromKeeper, ToKeeper>(socket, (message) => this.receive(message));
    [this.send, this.end] = [send, end];
    this.hello = new Promise((resolve) => {
      this.greet = resolve;
    });
    this.closed = new Promise((resolve) => socket.once("close", () => resolve()));
    void this.closed.then(() => this.gone());
  }

  get running(): number {
    return this.followed.size;
  }

  follow(report: KeeperReport): Kept {
    const { run, schedule, pinned } = report;
    const key = attemptKey(run);
    const ended = new Promise<KeptResult>((end) => this.followed.set(key, { report, end, passes: new Map() }));
    if (report.end) this.ended(report);
    const stop = (coded: Ending): void => {
      const ending = coded.status === "error" ? { ...coded, error: errorIn("en", coded.error) } : coded;
      this.send({ type: "stop", key, ending, coded });
    };
    return { run, schedule, pinned, ended, stop, warn: () => this.send({ type: "warn", key }) };
  }

  /** Leaves the keeper to itself. Its attempts no longer concern this process. */
  detach(): void {
    this.followed.clear();
    this.end();
  }

  private receive(message: FromKeeper): void {
    if (message.type === "hello") this.greet(message.reports.map((report) => this.follow(report)));
    else if (message.type === "ended") this.ended(message.report);
    else if (message.type === "ready") this.ready = true;
    else if (message.type === "elsewhere") this.elsewhere = message;
    else if (message.type === "closing") this.open = false;
    else if (message.type === "notice") this.host.signals.emit("notice", "warn", message.message);
    else if (message.type === "usage") {
      const followed = this.followed.get(message.key);
      if (followed) this.host.outbox.measured(followed.report.run, message.usage);
    } else if (message.type === "call") {
      const { id, key, call } = message;
      this.perform(id, this.followed.get(key), call).then(
        (value) => this.send({ type: "answer", id, ok: true, value }),
        (error) => {
          this.host.signals.emit("failure", "attempt", error);
          this.send({ type: "answer", id, ok: false });
        },
      );
    }
  }

  private async perform(
    id: number,
    followed: Followed | undefined,
    call: KeeperCall,
  ): Promise<boolean | ChildrenAnswer | FileChunk[]> {
    if (!followed) return true;
    const { link } = this.host;
    const { run } = followed.report;
    if (call.method === "children") return link.addChildren(run, call.batch);
    if (call.method === "files") return link.readFiles(run, call.request);
    if (call.method === "log") await new Promise<void>((saved) => relayLog(this.host, call.write, undefined, saved));
    else if (call.method === "steps") await link.saveSteps(run, call.steps);
    else if (call.method === "timed_out") await link.timedOut(run);
    else if (call.method === "called") {
      const pass = followed.passes.get(call.admitted_by);
      followed.passes.delete(call.admitted_by);
      return pass ? pass(call.availability) : false;
    } else {
      const pass = await link.admitCall(run, call.target, call.options);
      if (!pass) return false;
      followed.passes.set(id, pass);
    }
    return true;
  }

  private ended(report: KeeperReport): void {
    const key = attemptKey(report.run);
    const followed = this.followed.get(key);
    this.followed.delete(key);
    const stored = (): void =>
      this.socket.writable ? this.send({ type: "stored", key }) : this.host.folder.remove(key);
    followed?.end(resultOfReport(this.host, { ...report, run: followed.report.run }, stored, this.last_words));
  }

  private async gone(): Promise<void> {
    this.open = false;
    this.greet([]);
    if (this.followed.size === 0) return;
    await sleep(DYING_MS);
    for (const [key, { report, end }] of this.followed)
      if (this.stillborn) end(unstarted(this.host, report.run));
      else this.ended(this.host.folder.read(key) ?? report);
  }
}
