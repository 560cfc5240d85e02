import { isOutage } from "../model/errors.ts";
import { chunks, partition } from "../model/lists.ts";
import type { Finished } from "../model/runs/lifecycle.ts";
import { resultsToStore } from "../model/runs/next-action.ts";
import { isCatchingUp } from "../model/runs/overlap.ts";
import { BATCH, MOST_UNSTORED, RESULT_WAIT_MS } from "../model/runs/pace.ts";
import type { ResourceUsage } from "../model/runs/resources.ts";
import type { Run } from "../model/runs/run.ts";
import type { AttemptLog } from "./attempt-log.ts";
import type { Link } from "./link.ts";
import { LiveUsage } from "./live-usage.ts";
import { Loop } from "./loop.ts";
import { Reported } from "./reported.ts";
import type { Surroundings } from "./surroundings.ts";

export interface UnsavedResult extends Finished {
  stored?(): void;
  /** Whoever sees that a run has ended has all of its log and files, so the result waits for this. */
  log?: UnsavedLog;
}

/** The result of an attempt that was given to a keeper. */
export type KeptResult = UnsavedResult;

export type UnsavedLog = Pick<AttemptLog, "unsaved" | "long" | "pending" | "saved">;

const LOG_MS = 200;
const LOGS_AT_ONCE = 16;
/** Long logs take turns, a write each, so that the results of other runs wait behind only this many. */
const LONG_LOGS_AT_ONCE = 2;

/** Sends results and logs in batches, and keeps them until they are stored. */
export class Outbox {
  readonly loop: Loop;
  readonly reported = new Reported();
  /** Called when it is no longer `full`. */
  onRoom = (): void => {};
  private readonly usage: LiveUsage;
  private readonly around: Surroundings;
  private readonly link: Link;
  private readonly starting: () => boolean;
  private results: UnsavedResult[] = [];
  /** Results whose logs are still long. */
  private behind_logs: UnsavedResult[] = [];
  private readonly logs = new Set<UnsavedLog>();
  private logs_at = 0;
  private writing: Promise<unknown> = Promise.resolve();

  /** While `starting` holds, ticks are being claimed, and results wait a moment for them. */
  constructor(around: Surroundings, link: Link, starting: () => boolean) {
    this.around = around;
    this.link = link;
    this.starting = starting;
    this.usage = new LiveUsage(around, link);
    this.loop = new Loop(around, "recorder", () => this.pass());
  }

  add(finished: UnsavedResult): void {
    if (this.waitsForLog(finished)) {
      this.behind_logs.push(finished);
      this.loop.wake();
      return;
    }
    if (finished.usage) this.usage.forget(finished.run);
    if (this.results.push(finished) === 1) this.loop.wake();
  }

  /** Call when `starting` may have stopped holding. */
  resume(): void {
    if (this.results.length > 0 && !this.starting()) this.loop.wake();
  }

  logWritten(log: UnsavedLog): void {
    if (this.logs.size === 0) {
      this.logs_at = this.around.clock.now() + LOG_MS;
      this.loop.wake();
    }
    this.logs.add(log);
  }

  measured(run: Run, usage: ResourceUsage): void {
    this.usage.note(run, usage);
  }

  get full(): boolean {
    return this.results.length > MOST_UNSTORED;
  }

  get runs(): Run[] {
    return [...this.results, ...this.behind_logs].map(({ run }) => run);
  }

  has({ id, attempt, started_at }: Run): boolean {
    const isIt = ({ run }: UnsavedResult): boolean =>
      run.id === id && run.attempt === attempt && run.started_at === started_at;
    return this.results.some(isIt) || this.behind_logs.some(isIt);
  }

  /** A catch-up's result can wait, since a tick that meets a catch-up only takes its turn after it. */
  async flushFor(schedule_ids: number[]): Promise<void> {
    if (this.results.length === 0) return;
    const ticking = new Set<number | null>(schedule_ids);
    if (this.results.some(({ run }) => ticking.has(run.schedule_id) && !isCatchingUp(run))) await this.flush();
  }

  /** Resolves once all that has finished so far is stored, except for attempts with a long log still to store. */
  async flush(): Promise<void> {
    for (let left = this.results.length; left > 0; left -= BATCH) await this.writeBatch();
  }

  /** Resolves once all that has finished is stored, with no exception. */
  async drain(): Promise<void> {
    await this.flush();
    while (this.behind_logs.length > 0) await this.writeBatch();
    await this.flush();
  }

  private waitsForLog({ log }: UnsavedResult): boolean {
    return log?.long === true && this.logs.has(log);
  }

  private async pass(): Promise<number | null> {
    const now = this.around.clock.now();
    const [oldest] = this.results;
    if (oldest && this.starting() && now < oldest.at + RESULT_WAIT_MS) return oldest.at + RESULT_WAIT_MS;
    const isDue = oldest || this.behind_logs.length > 0 || (this.logs.size > 0 && now >= this.logs_at);
    const most = resultsToStore(this.link.tick_at ?? Number.POSITIVE_INFINITY, now);
    if (isDue) for (const error of await this.writeBatch(most)) throw error;
    return this.results.length + this.behind_logs.length > 0 ? now : this.logs.size > 0 ? this.logs_at : null;
  }

  /** What the database refuses goes to the back, and its errors are returned. An outage throws. */
  private writeBatch(most = BATCH): Promise<unknown[]> {
    const write = this.writing.then(async () => {
      const batch = this.results.slice(0, most);
      // Logs go first: whoever sees that a run has ended has all of its log.
      if (this.logs.size > 0) await this.writeLogs();
      const failures = batch.length === 0 ? new Map() : await this.writeApart(batch);
      const was_full = this.full;
      this.results = [...this.results.slice(batch.length), ...failures.keys()];
      if (was_full && !this.full) this.onRoom();
      for (const result of this.behind_logs.splice(0)) this.add(result);
      return [...failures.values()];
    });
    this.writing = write.catch(() => {});
    return write;
  }

  private async writeLogs(): Promise<void> {
    const [long, short] = partition([...this.logs], (log) => log.long);
    const turn = long.slice(0, LONG_LOGS_AT_ONCE);
    for (const log of turn) if (this.logs.delete(log)) this.logs.add(log);
    for (const some of [...chunks(short, LOGS_AT_ONCE), ...chunks(turn, 1)]) {
      try {
        const writes = new Map(some.map((log) => [log, log.pending()]));
        await this.link.log([...writes.values()]);
        for (const [log, write] of writes) log.saved(write);
        for (const log of some) if (!log.unsaved) this.logs.delete(log);
      } catch (error) {
        if (isOutage(error)) throw error;
        // Results matter more than a log that the database refuses.
        this.around.signals.emit("failure", "recorder", error);
        for (const log of some) this.logs.delete(log);
      }
    }
    this.logs_at = this.around.clock.now() + LOG_MS;
  }

  /** Splits a batch that fails, so that one row blocks no other. Gives what could not be written. */
  private async writeApart(batch: UnsavedResult[]): Promise<Map<UnsavedResult, unknown>> {
    try {
      await this.link.finish(batch);
      this.reported.add(batch);
      for (const result of batch) result.stored?.();
      return new Map();
    } catch (error) {
      if (isOutage(error)) throw error;
      if (batch.length === 1) return new Map(batch.map((each) => [each, error]));
      const half = batch.length >> 1;
      return new Map([...(await this.writeApart(batch.slice(0, half))), ...(await this.writeApart(batch.slice(half)))]);
    }
  }
}
