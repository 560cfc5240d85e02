import { HOLDS, KINDS, mayStart } from "../../model/gate/gate.ts";
import { turnName } from "../../model/gate/turns.ts";
import { indexBy, partition, pluck } from "../../model/lists.ts";
import { limitsConcurrency } from "../../model/runs/limits.ts";
import { type Hold, isExecuting, priorityOf, type Run } from "../../model/runs/run.ts";
import type { Tx } from "../../store/db.ts";
import { firstsBehind, firstsUnder, lockFreeRuns, lockHeldRuns } from "../../store/runs/holds.ts";
import { updateLiveRuns } from "../../store/runs/live.ts";
import { holdText } from "../../store/runs/rows.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { judgeAll } from "./facts.ts";

// The one way out of a hold. Letting a run go promises nothing: the dispatcher decides again, under its locks. A wake
// waits for no lock, so it may be called at any point of a transaction. The sweep finds any run that it passes over.

/** How many runs one wake judges, besides the oldest behind each key. */
const BATCH = 1000;

/** Judges the runs behind these keys again. True if it has stopped short, and another call would let more of them go. */
export async function wake(cluster: Cluster, tx: Tx, keys: Hold[]): Promise<boolean> {
  const firsts = await firstsBehind(tx, keys.map(holdText));
  return wakeFrom(
    cluster,
    tx,
    firsts.map(([, id]) => id),
  );
}

/**
 * Wakes whatever waited for these runs, which have just been stored. If nothing did, that takes one query at most.
 * `next` are the runs that have come out of ranges with them. One that is ready keeps the turn from all later runs.
 */
export async function wakeAfter(cluster: Cluster, tx: Tx, stored: Run[], next: Run[]): Promise<void> {
  const runs = stored.filter((run) => !isExecuting(run));
  if (runs.length === 0) return;
  if ([...new Set(pluck(runs, "script_id"))].some((id) => limitsConcurrency(cluster.catalog.summary(id))))
    tx.afterCommit(() => cluster.hint("limits"));
  const keys = (freed: "freedBy" | "freedUnder"): string[] => [
    ...new Set(KINDS.flatMap((kind) => HOLDS[kind][freed]?.(runs).map((name) => `${kind}:${name}`) ?? [])),
  ];
  const [behind, ...under] = await Promise.all([
    firstsBehind(tx, keys("freedBy")),
    ...keys("freedUnder").map((prefix) => firstsUnder(tx, prefix, "", BATCH)),
  ]);
  const ready = next.filter((run) => mayStart(run, tx.now));
  const takers = indexBy(ready, (run) => `turn:${turnName(run)}`);
  const firsts = behind.filter(([key, id]) => id <= (takers.get(key)?.id ?? id)).map(([, id]) => id);
  await wakeFrom(cluster, tx, [...new Set(firsts.concat(...under))]);
}

/** `first_ids` has the oldest run behind each key. */
async function wakeFrom(cluster: Cluster, tx: Tx, first_ids: number[]): Promise<boolean> {
  const firsts = (await lockFreeRuns(tx, first_ids)).filter(isHeld);
  const [leaders, others] = partition(firsts, ({ hold }) => HOLDS[hold.kind].in_order === true);
  const judged = await reconsider(cluster, tx, leaders);
  // A leader that now waits for something else leaves nobody to wake those who were behind it.
  const moved = leaders.filter(({ hold }, index) => {
    const run = judged[index] as Run;
    return run.hold ? holdText(run.hold) !== holdText(hold) : run.start_at > tx.now;
  });

  const runs: Run[] = [];
  for (const { hold } of [...moved, ...others])
    if (runs.length < BATCH) runs.push(...(await lockHeldRuns(tx, hold, BATCH - runs.length)));
  const rank = (run: Run): number => priorityOf(run, cluster.catalog.summary(run.script_id));
  runs.sort((a, b) => rank(b) - rank(a) || a.id - b.id);
  const last = (await reconsider(cluster, tx, runs)).at(-1);
  return runs.length === BATCH && last !== runs.at(-1);
}

const isHeld = (run: Run): run is Run & { hold: Hold } => run.hold !== null;

/** Judges locked, waiting runs, stores those that have changed, and gives them all. */
export async function reconsider(cluster: Cluster, tx: Tx, runs: Run[]): Promise<Run[]> {
  const judged = await judgeAll(cluster, tx, runs, tx.now);
  const changed = judged.filter((run, index) => run !== runs[index]);
  if (changed.length > 0) await updateLiveRuns(tx, changed);
  cluster.alerts.runsWait(tx, changed);
  if (changed.some((run) => run.ready_at !== null)) tx.afterCommit(() => cluster.hint("queue"));
  if (changed.some((run) => run.hold?.kind === "condition")) tx.afterCommit(() => cluster.hint("checks"));
  return judged;
}
