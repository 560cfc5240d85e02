import { setTimeout as sleep } from "node:timers/promises";
import { isPinned } from "../../model/cluster/placement.ts";
import type {
  BreakerOptions,
  BreakerPass,
  ChildrenAnswer,
  ChildrenBatch,
  StepRecord,
} from "../../model/runs/attempt.ts";
import { ownError } from "../../model/runs/error-words.ts";
import { type Ending, endingOf } from "../../model/runs/lifecycle.ts";
import type { FileChunk, FilesRequest } from "../../model/runs/log.ts";
import type { ResourceUsage } from "../../model/runs/resources.ts";
import { attemptKey, type Run } from "../../model/runs/run.ts";
import { Semaphore } from "../../model/semaphore.ts";
import { Abandoned } from "../abandoned.ts";
import { Attempt } from "../attempt.ts";
import type { AttemptLog } from "../attempt-log.ts";
import type { Surroundings } from "../surroundings.ts";
import type { KeeperCall, KeeperJob, KeeperReport } from "./protocol.ts";
import type { CallAnswer, WorkerLine } from "./worker-line.ts";

/** A large log waits for a turn, so that no result queues behind many floods. */
const largeLogs = new Semaphore(4);
/** A turn ends after this long even if the cluster has not stored what it sent. */
const TURN_MS = 10_000;

/** This stays empty, because only a function can be abandoned, and a keeper runs none. */
const abandoned = new Abandoned();

const LOG_MS = 200;
const AGAIN_MS = 500;
/** How long work waits for the cluster's answer before it goes on without. */
const ANSWER_MS = 2000;

/** Where reports wait on the disk. */
export interface Shelf {
  save(report: KeeperReport): void;
  remove(key: string): void;
  spoolPath(key: string): string;
}

/** One attempt in a keeper's charge. It stands in for the attempt's link, and keeps what the cluster doesn't have yet. */
export class Charge {
  readonly key: string;
  readonly attempt: Attempt;
  readonly pinned: boolean;
  end: KeeperReport["end"];
  /** Whether the disk has its final report. */
  safe = false;
  private readonly around: Surroundings;
  private readonly line: WorkerLine;
  private readonly folder: Shelf;
  private readonly status: KeeperJob["status"];
  private readonly steps = new Map<string, StepRecord>();
  private log: AttemptLog | undefined;
  private on_disk = false;
  private stored = false;
  private onStored = (): void => {};
  private sending_log = false;
  private sending_steps: Promise<true> | null = null;

  constructor(around: Surroundings, line: WorkerLine, folder: Shelf, job: KeeperJob) {
    const { run, status } = job;
    this.around = around;
    this.line = line;
    this.folder = folder;
    this.status = status;
    this.key = attemptKey(run);
    this.pinned = isPinned(run);
    this.attempt = new Attempt(
      { ...around, link: this, outbox: this, abandoned, spool_path: folder.spoolPath(this.key) },
      job,
    );
  }

  get report(): KeeperReport {
    const { run, schedule } = this.attempt;
    const steps = this.steps.size > 0 ? [...this.steps.values()] : undefined;
    const log = this.log?.unsaved ? this.log.inMemory() : undefined;
    const spooled_from = this.log?.long ? this.log.spool.from : undefined;
    return { run, schedule, pinned: this.pinned, spooled_from, log, steps, end: this.end };
  }

  finish(outcome: Ending): void {
    const { attempt, around } = this;
    attempt.cancelTimeout?.();
    attempt.endLog();
    const [ending, at] = [endingOf(attempt.stopped, outcome), around.clock.now()];
    for (const step of attempt.unsavedSteps() ?? []) this.steps.set(step.path, step);
    this.end = { ending, at, usage: attempt.tally?.total };
    around.signals.emit("attempt_ended", attempt, ending, at - (attempt.run.started_at ?? at));
    void this.inTurn(async () => {
      if (this.stored || !this.line.connected) return;
      // The worker has the schedule already.
      this.line.send({ type: "ended", report: { ...this.report, schedule: null } });
      await new Promise<void>((resolve) => {
        this.onStored = resolve;
      });
    });
  }

  /** False if the disk refuses. The report then stays in memory. */
  saveToDisk(): boolean {
    try {
      this.on_disk = true;
      this.log?.spool.sync();
      this.folder.save(this.report);
      this.safe = this.end !== undefined;
      return true;
    } catch {
      return false;
    }
  }

  /** Call once the database has the attempt's result. */
  forget(): void {
    this.stored = true;
    this.onStored();
    this.removeFromDisk();
    this.log?.spool.discard();
  }

  logWritten(log: AttemptLog): void {
    this.log = log;
    if (!this.sending_log) void this.sendLog(log);
  }

  measured(_: Run, usage: ResourceUsage): void {
    this.line.send({ type: "usage", key: this.key, usage });
  }

  /** The next step waits until the database has this one or, failing that, the disk. */
  async saveSteps(_: Run, steps: StepRecord[]): Promise<void> {
    for (const step of steps) this.steps.set(step.path, step);
    const out_of_touch = this.sending_steps !== null || !this.line.connected;
    this.sending_steps ??= this.sendSteps();
    if (!out_of_touch && (await unlessSlow(this.sending_steps))) return;
    while (this.steps.size > 0 && !this.attempt.stopped && !this.saveToDisk()) await sleep(AGAIN_MS);
  }

  /** Only the cluster can enqueue, so this waits for as long as there is no way to it. */
  async addChildren(_: Run, batch: ChildrenBatch): Promise<ChildrenAnswer> {
    while (!this.attempt.stopped) {
      const value = (await this.call({ method: "children", batch }))?.value;
      if (typeof value === "object" && !Array.isArray(value)) return value;
      await sleep(AGAIN_MS);
    }
    return { refusal: ownError("stopped") };
  }

  async readFiles(_: Run, request: FilesRequest): Promise<FileChunk[]> {
    while (!this.attempt.stopped) {
      const answer = await unlessSlow(this.call({ method: "files", request }), TURN_MS);
      if (Array.isArray(answer?.value)) return answer.value;
      await sleep(AGAIN_MS);
    }
    return [];
  }

  async timedOut(): Promise<void> {
    await this.call({ method: "timed_out" });
  }

  /** Asks whether a target's breaker lets the call through. If the cluster can't be reached, the call goes ahead. */
  async admitCall(_: Run, target: string, options: BreakerOptions): Promise<BreakerPass | null> {
    const admitted = await unlessSlow(this.call({ method: "admit", target, options }));
    if (!admitted) return async () => false;
    if (!admitted.value) return null;
    return async (availability) =>
      (await unlessSlow(this.call({ method: "called", admitted_by: admitted.id, availability })))?.value === true;
  }

  statusAddress(): KeeperJob["status"] {
    return this.status;
  }

  private removeFromDisk(): void {
    if (this.on_disk) this.folder.remove(this.key);
  }

  private async inTurn(send: () => Promise<void>): Promise<void> {
    if (!this.log?.large) return send();
    let sending: Promise<void> | undefined;
    await largeLogs.take(() => {
      sending = send();
      return unlessSlow(sending, TURN_MS);
    });
    await sending;
  }

  private call(call: KeeperCall): Promise<CallAnswer | null> {
    return this.line.call(this.key, call);
  }

  private async sendLog(log: AttemptLog): Promise<void> {
    this.sending_log = true;
    for (await sleep(LOG_MS); log.unsaved && !this.end; await sleep(LOG_MS)) {
      if (!this.line.connected) continue;
      await this.inTurn(async () => {
        if (this.end) return;
        const write = log.pending();
        if (await this.call({ method: "log", write })) log.saved(write);
      });
    }
    this.sending_log = false;
  }

  private async sendSteps(): Promise<true> {
    do {
      const steps = [...this.steps.values()];
      if (!(await this.call({ method: "steps", steps }))) await sleep(AGAIN_MS);
      else for (const step of steps) if (this.steps.get(step.path) === step) this.steps.delete(step.path);
    } while (this.steps.size > 0 && !this.end);
    // The copy on the disk is older than the database's now.
    if (!this.end) this.removeFromDisk();
    this.sending_steps = null;
    return true;
  }
}

function unlessSlow<T>(answer: Promise<T>, ms = ANSWER_MS): Promise<T | null> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, ms, null);
    void answer.then(resolve).finally(() => clearTimeout(timer));
  });
}
