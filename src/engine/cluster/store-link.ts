import { ownName } from "../../model/access/teams.ts";
import type { Lease } from "../../model/cluster/instance.ts";
import { pluck } from "../../model/lists.ts";
import type {
  BreakerOptions,
  BreakerPass,
  ChildrenAnswer,
  ChildrenBatch,
  StepRecord,
} from "../../model/runs/attempt.ts";
import { type Finished, withUsage } from "../../model/runs/lifecycle.ts";
import type { FileChunk, FilesRequest, LogWrite } from "../../model/runs/log.ts";
import { attemptKey, type Run, runUuid } from "../../model/runs/run.ts";
import type { Verdict } from "../../model/triggers/terms.ts";
import { attemptsByKey } from "../../store/cluster/attempts.ts";
import { markLeft } from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import { readFileChunks } from "../../store/output/files.ts";
import { writeOutput } from "../../store/output/write.ts";
import { putSteps } from "../../store/runs/attempts.ts";
import { cancelledRuns, lockOwnAttempts, updateLiveRuns } from "../../store/runs/live.ts";
import type { Beat, CheckWork, Link, Measured, Renewal, Reservation, Taker } from "../../worker/link.ts";
import { admitCall } from "../runs/breakers.ts";
import { addChildren } from "../runs/children.ts";
import { Claimer } from "../runs/claimer.ts";
import { clearToStart } from "../runs/reservations.ts";
import { writeResults } from "../runs/results.ts";
import { statusToken } from "../runs/status-token.ts";
import { StorageLimit } from "../runs/storage-limit.ts";
import { claimChecks } from "../triggers/checks.ts";
import { storeVerdicts } from "../triggers/verdicts.ts";
import { briefly, type Cluster, publicUrl } from "./cluster.ts";
import { storeBeat } from "./leasing.ts";
import { closeLease } from "./rescue.ts";

/** A worker's link to the cluster, for a process that has the database. */
export class StoreLink implements Link {
  readonly claimer: Claimer;
  readonly storage: StorageLimit;
  private readonly cluster: Cluster;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.claimer = new Claimer(cluster);
    this.storage = new StorageLimit(cluster);
  }

  heartbeat(beat: Beat): Promise<Renewal | null> {
    return this.write((tx) => storeBeat(this.cluster, tx, beat));
  }

  leave(token: string, kept: boolean): Promise<void> {
    if (!kept) return closeLease(this.cluster, token, "stopped");
    return this.write(async (tx) => {
      await markLeft(tx, token);
      this.cluster.catalog.touch(tx);
    });
  }

  claim(taker: Taker): Promise<number | null> {
    return this.claimer.pass(taker);
  }

  get waiting(): Link["waiting"] {
    return this.claimer.waiting;
  }

  get tick_at(): number {
    return this.claimer.tick_at;
  }

  clear(reservation: Reservation, count: number): Promise<boolean> {
    return clearToStart(this.cluster.store, reservation, count);
  }

  async check(lease: Lease, verdicts: Verdict[], room: number): Promise<CheckWork> {
    await storeVerdicts(this.cluster, lease.name, verdicts);
    return claimChecks(this.cluster, { lease }, room);
  }

  cancelled(token: string): Promise<Pick<Run, "id" | "stopping">[]> {
    return cancelledRuns(this.cluster.store, token);
  }

  /** A database that went back in time gives a run's id to another, which must not get the first one's log. */
  log(writes: LogWrite[]): Promise<void> {
    return this.write(async (tx) => {
      const known = await attemptsByKey(tx, pluck(writes, "run_id"));
      const own = writes.filter((write) => known.has(attemptKey({ ...write, id: write.run_id })));
      const grown = await Promise.all(own.map((each) => writeOutput(tx, each)));
      if (grown.includes(true)) tx.afterCommit(() => this.storage.grown());
    });
  }

  async readFiles(run: Run, request: FilesRequest): Promise<FileChunk[]> {
    const isGiven = request.run_id === run.id || run.detail.upstream?.includes(request.run_id);
    return isGiven ? readFileChunks(this.cluster.store, request) : [];
  }

  saveSteps(run: Run, steps: StepRecord[]): Promise<void> {
    return this.change(run, (tx, stored) => putSteps(tx, stored, steps));
  }

  measured(batch: Measured[]): Promise<void> {
    return this.write(async (tx) => {
      const held = await lockOwnAttempts(tx, pluck(batch, "run"));
      const changed = batch.flatMap(({ run, usage }) => {
        const stored = held.get(run);
        return stored ? withUsage(stored, usage) : [];
      });
      await updateLiveRuns(tx, changed);
    });
  }

  addChildren(run: Run, batch: ChildrenBatch): Promise<ChildrenAnswer> {
    return this.write((tx) => addChildren(this.cluster, tx, run, batch));
  }

  timedOut(run: Run): Promise<void> {
    return this.change(run, async (_, stored) => (stored.stopping ? stored : { ...stored, stopping: "timeout" }));
  }

  admitCall(run: Run, target: string, options: BreakerOptions): Promise<BreakerPass | null> {
    return admitCall(this.cluster, run.id, ownName(run.team, target), options);
  }

  statusAddress(run: Run): { url: string; token: string } {
    const [base, uuid] = [publicUrl(this.cluster), runUuid(run)];
    const token = statusToken(this.cluster.signing_key, uuid, run.attempt, run.started_at ?? 0);
    return { url: base && `${base}/api/v1/runs/${uuid}/status`, token };
  }

  finish(results: Finished[]): Promise<void> {
    // The clock of an agent or a keeper may have stepped forward.
    const now = this.cluster.store.clock.now();
    const timed = results.map((result) => (result.at > now ? { ...result, at: now } : result));
    return this.write((tx) => writeResults(this.cluster, tx, timed));
  }

  /** Does nothing if the attempt is no longer this worker's. */
  private change(attempted: Run, work: (tx: Tx, stored: Run) => Promise<Run>): Promise<void> {
    return this.write(async (tx) => {
      const stored = (await lockOwnAttempts(tx, [attempted])).get(attempted);
      const changed = stored && (await work(tx, stored));
      if (changed && changed !== stored) await updateLiveRuns(tx, [changed]);
    });
  }

  private write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    return this.cluster.store.transaction(work, briefly(this.cluster));
  }
}
