import { isOutage } from "../model/errors.ts";
import { chunks } from "../model/lists.ts";
import type { Run } from "../model/runs/run.ts";
import type { AttemptLog } from "./attempt-log.ts";
import { briefly, type Cluster } from "./cluster/cluster.ts";
import { Loop } from "./cluster/loop.ts";
import { writeResults } from "./runs/results.ts";
import type { Finished } from "./runs/save.ts";

/** The longest that a result waits while starts have the database. */
export const YIELD_MS = 250;
const BATCH = 1000;
const LOG_MS = 200;
const LOGS_AT_ONCE = 16;

/** Writes results and logs in batches, and keeps them until the database has them. */
export class Recorder {
  readonly loop: Loop;
  private readonly cluster: Cluster;
  private readonly starting: () => boolean;
  private results: Finished[] = [];
  private readonly logs = new Set<AttemptLog>();
  private logs_at = 0;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(cluster: Cluster, starting: () => boolean) {
    this.cluster = cluster;
    this.starting = starting;
    this.loop = new Loop(cluster, "recorder", () => this.pass());
  }

  add(finished: Finished): void {
    if (this.results.push(finished) === 1) this.loop.wake();
  }

  /** Starts no longer need the database. */
  resume(): void {
    if (this.results.length > 0) this.loop.wake();
  }

  logWritten(log: AttemptLog): void {
    if (this.logs.size === 0) {
      this.logs_at = this.cluster.store.clock.now() + LOG_MS;
      this.loop.wake();
    }
    this.logs.add(log);
  }

  /** Leaves out the attempts that are over here, and `running` in the database only until they are written. */
  withoutUnwritten(runs: Run[]): Run[] {
    const attemptOf = ({ id, attempt, started_at }: Run): string => `${id} ${attempt} ${started_at}`;
    const unwritten = new Set(this.results.map(({ run }) => attemptOf(run)));
    return runs.filter((run) => !unwritten.has(attemptOf(run)));
  }

  /** Resolves once all that has finished so far is stored. */
  async flush(): Promise<void> {
    for (let left = this.results.length; left > 0; left -= BATCH) await this.writeBatch();
  }

  private async pass(): Promise<number | null> {
    const now = this.cluster.store.clock.now();
    const [oldest] = this.results;
    if (oldest && this.starting() && now < oldest.at + YIELD_MS) return oldest.at + YIELD_MS;
    if (oldest || (this.logs.size > 0 && now >= this.logs_at)) for (const error of await this.writeBatch()) throw error;
    return this.results.length > 0 ? now : this.logs.size > 0 ? this.logs_at : null;
  }

  /** What the database refuses goes to the back, and its errors are returned. An outage throws. */
  private writeBatch(): Promise<unknown[]> {
    const write = this.writing.then(async () => {
      const batch = this.results.slice(0, BATCH);
      // Logs go first: whoever sees that a run has ended has all of its log.
      if (this.logs.size > 0) await this.writeLogs();
      const failures = batch.length === 0 ? new Map() : await this.writeApart(batch);
      this.results = [...this.results.slice(batch.length), ...failures.keys()];
      return [...failures.values()];
    });
    this.writing = write.catch(() => {});
    return write;
  }

  private async writeLogs(): Promise<void> {
    for (const some of chunks([...this.logs], LOGS_AT_ONCE)) {
      try {
        await this.cluster.store.transaction(
          (tx) => Promise.all(some.map((log) => log.save(tx))),
          briefly(this.cluster),
        );
        for (const log of some) if (!log.unsaved) this.logs.delete(log);
      } catch (error) {
        if (isOutage(error)) throw error;
        // Results matter more than a log that the database refuses.
        this.cluster.signals.emit("failure", "recorder", error);
        for (const log of some) this.logs.delete(log);
      }
    }
    this.logs_at = this.cluster.store.clock.now() + LOG_MS;
  }

  /** Splits a batch that fails, so that one row blocks no other. Gives what could not be written. */
  private async writeApart(batch: Finished[]): Promise<Map<Finished, unknown>> {
    try {
      await this.cluster.store.transaction((tx) => writeResults(this.cluster, tx, batch), briefly(this.cluster));
      return new Map();
    } catch (error) {
      if (isOutage(error)) throw error;
      if (batch.length === 1) return new Map(batch.map((each) => [each, error]));
      const half = batch.length >> 1;
      return new Map([...(await this.writeApart(batch.slice(0, half))), ...(await this.writeApart(batch.slice(half)))]);
    }
  }
}
