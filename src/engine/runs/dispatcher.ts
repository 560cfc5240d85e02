import { giveUp, hasExpired, judge } from "../../model/gate/gate.ts";
import { groupBy, pluck } from "../../model/lists.ts";
import { type Lane, perLane } from "../../model/runs/lanes.ts";
import type { Usage } from "../../model/runs/limits.ts";
import { orderOfStarts, type Turns } from "../../model/runs/order.ts";
import { BATCH } from "../../model/runs/pace.ts";
import { hasEnded, type Run } from "../../model/runs/run.ts";
import type { Tx } from "../../store/db.ts";
import { markStarted } from "../../store/runs/live.ts";
import { lockQueued } from "../../store/runs/queue.ts";
import { tryLockCursors } from "../../store/ticks/cursors.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { groupsOf, readCase, remember, serialSchedules } from "../gate/facts.ts";
import type { Claim, Claimant, Room } from "./claim.ts";
import { type Committed, claimIn } from "./claim-transaction.ts";
import { ScriptLimits } from "./limits.ts";
import { type LineQueue, QueueFront } from "./queue-front.ts";
import { saveRuns } from "./save.ts";

/** How long to leave runs that someone else has locked. */
const CONTENDED_MS = 20;

/** A queue of which the first runs have been locked. */
interface LockedQueue extends LineQueue {
  runs: Run[];
  /** How many were asked for, and how many of those found have had their turn. */
  wanted: number;
  used: number;
}

interface ClaimedBatch {
  locked: LockedQueue[];
  /** Of the scripts that have limits, once this batch has started. */
  usage: Map<string, Usage>;
  /** How many runs were started, parked or skipped. */
  handled: number;
  /** Whether some of the runs that it counted on were not to be had. */
  missed: boolean;
}

/** Starts queued runs for one instance, in the order that `orderOfStarts` gives. */
export class Dispatcher {
  readonly front: QueueFront;
  private readonly claimant: Claimant;
  private readonly limits: ScriptLimits;
  private readonly turns = perLane((): Turns => new Map());
  private resting_until = perLane(() => 0);

  constructor(claimant: Claimant) {
    this.claimant = claimant;
    this.front = new QueueFront(claimant);
    this.limits = new ScriptLimits(claimant.cluster);
  }

  /** When `claimNext` next has something to do in this lane, given a free slot. */
  readyAt(lane: Lane): number {
    return Math.max(this.front.readyAt(lane) ?? Number.POSITIVE_INFINITY, this.resting_until[lane]);
  }

  /** Whether runs are waiting only for a slot. */
  hasBacklog(lane: Lane): boolean {
    return this.front.isDue(this.readyAt(lane));
  }

  /** Lets the next claim try again for runs that someone else had locked. */
  endRest(): void {
    this.resting_until = perLane(() => 0);
  }

  /** Claims one batch from the lines that are due. */
  async claimNext(room: Room): Promise<Committed<null>> {
    const { claimant, front, limits } = this;
    const { lane } = room;
    const { revision } = claimant.cluster.catalog;
    const lines = front.dueLines(lane);
    const slots = Math.min(room.slots + room.ahead, BATCH);

    // The order is worked out twice: from what we know, to see what to lock, and then from what the locks show.
    const queues = (await Promise.all(lines.map((line) => front.queuesOf(line, slots, this.turns[lane])))).flat();
    const wanted = orderOfStarts(queues, limits.constraints(slots, front.usage), new Map(this.turns[lane]));
    if (wanted.length === 0) {
      front.block(lines);
      return { result: null, assignments: [] };
    }
    const noteUsage = front.expectUsage();
    const work = (tx: Tx, claim: Claim): Promise<ClaimedBatch> => this.claim(tx, lane, wanted, claim);
    const { result, assignments } = await claimIn(claimant, room, work, revision);
    noteUsage(result.usage);
    moveFronts(result.locked);
    if (result.missed) front.queueChanged();
    if (result.missed && result.handled === 0) {
      await front.refresh();
      // If runs are still there after a claim that got none of them, someone else has them locked.
      if (front.dueLines(lane).some(({ key }) => key === wanted[0]?.line.key))
        this.resting_until[lane] = claimant.cluster.store.clock.now() + CONTENDED_MS;
    }
    return { result: null, assignments };
  }

  private async claim(tx: Tx, lane: Lane, wanted: LineQueue[], claim: Claim): Promise<ClaimedBatch> {
    const { claimant, limits } = this;
    const [locked, usage] = await Promise.all([lockQueues(tx, wanted), limits.lock(tx, pluck(wanted, "script_id"))]);
    const order = orderOfStarts(locked, limits.constraints(wanted.length, usage), this.turns[lane]);
    const changed = await decide(
      claimant.cluster,
      tx,
      order.map((queue) => queue.runs[queue.used++] as Run),
      claim,
    );
    const started = pluck(claim.claimed, "run");
    await Promise.all([
      markStarted(tx, started),
      limits.count(tx, started, usage),
      saveRuns(claimant.cluster, tx, { changed }),
    ]);
    const handled = started.length + changed.length;
    return {
      locked,
      usage,
      handled,
      missed: handled < order.length || locked.some((each) => each.length < each.wanted),
    };
  }
}

/** Moves each line's front past the runs that a committed claim has dealt with. */
function moveFronts(locked: LockedQueue[]): void {
  for (const { line, partition, runs, wanted, used } of locked) {
    const last = runs[used - 1];
    if (partition !== null) continue;
    if (used === runs.length && used < wanted) line.first_at = null;
    else if (last) Object.assign(line, { first_at: last.ready_at, first_id: last.id + 1 });
  }
}

async function lockQueues(tx: Tx, wanted: LineQueue[]): Promise<LockedQueue[]> {
  const counts = [...groupBy(wanted, (queue) => queue)].map(([queue, { length }]) => [queue, length] as const);
  const lines = [...groupBy(counts, ([queue]) => queue.line)].map(async ([line, own]) => {
    const shares = own.map(([{ partition }, count]) => ({ bucket: partition ?? "", count }));
    const found = groupBy(await lockQueued(tx, line, shares), (run) => run.partition);
    return own.map(([queue, wanted]): LockedQueue => {
      const runs = found.get(queue.partition) ?? [];
      const { team, script_id, priority, partition } = queue;
      const first_at = runs[0]?.ready_at ?? 0;
      return { line, team, script_id, priority, partition, first_at, length: runs.length, runs, wanted, used: 0 };
    });
  });
  return (await Promise.all(lines)).flat();
}

/** Claims the runs that the gate leaves as they are, and gives the others as they are to be stored. */
async function decide(cluster: Cluster, tx: Tx, runs: Run[], claim: Claim): Promise<Run[]> {
  const [[locked], { subjects, facts }] = await tx.lockThenRead(
    () => Promise.all([tryLockCursors(tx, serialSchedules(runs)), tx.dialect.lockNames(tx, "group", groupsOf(runs))]),
    () => readCase(cluster, tx, runs, tx.now),
  );
  const changed: Run[] = [];
  subjects.forEach(({ run, schedule }) => {
    // Someone is changing its schedule. It stays in the queue, and the next look finds it again.
    if (run.serial && !locked.has(run.schedule_id ?? 0)) return;
    const judged = hasExpired(run, tx.now) ? giveUp(run, tx.now) : judge(run, schedule, facts);
    if (judged !== run) changed.push(judged);
    if (!hasEnded(judged)) remember(facts, judged === run ? claim.take(run, schedule) : judged);
  });
  return changed;
}
