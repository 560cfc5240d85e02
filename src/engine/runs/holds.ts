import { indexBy } from "../../model/lists.ts";
import { release } from "../../model/runs/lifecycle.ts";
import { hasTurn } from "../../model/runs/overlap.ts";
import { type Hold, isExecuting, type Run, turnOf } from "../../model/runs/run.ts";
import type { Db, Tx } from "../../store/db.ts";
import { siblingsOf, updateLiveRuns } from "../../store/runs/live.ts";
import { countExecuting, type Held, holdsInUse, lockHeldRuns, lockHeldRunsById } from "../../store/runs/queue.ts";
import { holdText } from "../../store/runs/rows.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";

// A run that must wait for others is parked, so that it slows no search of the queue. Releasing it promises nothing:
// the dispatcher decides again, under its locks.

const RELEASE_LIMIT = 1000;

/** The limits across the cluster that a run counts against. */
export function limitsOf(cluster: Cluster, run: Pick<Run, "script_id" | "group_name">): Hold[] {
  const limits: Hold[] = run.group_name === null ? [] : [{ kind: "group", name: run.group_name }];
  if (cluster.catalog.summary(run.script_id)?.max_concurrency) limits.push({ kind: "script", name: run.script_id });
  return limits;
}

export function limitsOfAll(cluster: Cluster, runs: Run[]): Hold[] {
  // Most batches are of one script.
  const unlike = runs.filter(
    (run, index) => run.group_name !== null || index === 0 || run.script_id !== runs[index - 1]?.script_id,
  );
  return [
    ...indexBy(
      unlike.flatMap((run) => limitsOf(cluster, run)),
      holdText,
    ).values(),
  ];
}

export const capacityOf = (cluster: Cluster, limit: Hold): number =>
  limit.kind === "group" ? 1 : (cluster.catalog.summary(limit.name)?.max_concurrency ?? Number.POSITIVE_INFINITY);

/** Lets in whoever waited for these runs, which have just been stored. */
export async function releaseAfter(cluster: Cluster, tx: Tx, runs: Run[]): Promise<void> {
  const turns: Hold[] = [];
  for (const run of runs) if (run.schedule_id !== null && !isExecuting(run)) turns.push(turnOf(run.schedule_id));
  const limits = limitsOfAll(
    cluster,
    runs.filter((run) => !isExecuting(run)),
  );
  if (turns.length + limits.length === 0) return;
  await releaseFreed(
    cluster,
    tx,
    await freed(cluster, tx, turns.length > 0 ? await holdsInUse(tx, turns) : [], limits),
  );
}

/** Catches a run that was parked at the very moment when the one in its way ended, and a limit that was raised. */
export async function sweepHolds(cluster: Cluster, held: Held[]): Promise<void> {
  const turns = held.filter(({ hold }) => hold.kind === "turn");
  const limits = held.map(({ hold }) => hold).filter((hold) => hold.kind === "script" || hold.kind === "group");
  const found = await freed(cluster, cluster.store, turns, limits);
  if (found.turns.length + found.room.length > 0)
    await cluster.store.transaction((tx) => releaseFreed(cluster, tx, found), briefly(cluster));
}

interface Freed {
  /** The runs whose turn it is. */
  turns: number[];
  room: (readonly [limit: Hold, free: number])[];
}

async function freed(cluster: Cluster, db: Db, waiting: Held[], limits: Hold[]): Promise<Freed> {
  const scheduleOf = ({ hold }: Held): number => Number(hold.name);
  const siblings = await siblingsOf(db, waiting.map(scheduleOf));
  const now = cluster.store.clock.now();
  const turns = waiting.filter((held) => hasTurn(held.id, siblings.get(scheduleOf(held)) ?? [], now));

  const executing = limits.length > 0 ? await countExecuting(db) : null;
  const room = limits.map(
    (limit) => [limit, capacityOf(cluster, limit) - (executing?.get(holdText(limit)) ?? 0)] as const,
  );
  return { turns: turns.map(({ id }) => id), room: room.filter(([, free]) => free > 0) };
}

async function releaseFreed(cluster: Cluster, tx: Tx, { turns, room }: Freed): Promise<void> {
  await releaseRuns(
    cluster,
    tx,
    (await lockHeldRunsById(tx, turns)).filter((run) => run.hold?.kind === "turn"),
  );
  for (const [hold, count] of room) await releaseHeld(cluster, tx, hold, count);
}

/** Puts the oldest runs behind a hold back in the queue. */
export async function releaseHeld(cluster: Cluster, tx: Tx, hold: Hold, count: number): Promise<Run[]> {
  const runs = await lockHeldRuns(tx, hold, Math.min(count, RELEASE_LIMIT));
  await releaseRuns(cluster, tx, runs);
  return runs;
}

export async function releaseRuns(cluster: Cluster, tx: Tx, runs: Run[]): Promise<void> {
  if (runs.length === 0) return;
  await updateLiveRuns(
    tx,
    runs.map((run) => release(run)),
  );
  tx.afterCommit(() => cluster.hint("queue"));
}
