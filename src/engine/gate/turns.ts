import { isWaitingTick } from "../../model/gate/turns.ts";
import { pluck } from "../../model/lists.ts";
import { laneOf } from "../../model/runs/lanes.ts";
import { replacedBy } from "../../model/runs/lifecycle.ts";
import { judgeOverlap, type Sibling } from "../../model/runs/overlap.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Tx } from "../../store/db.ts";
import { lockFreeRuns } from "../../store/runs/holds.ts";
import { getLiveRuns, lockRunsOfSchedules } from "../../store/runs/live.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { saveRuns } from "../runs/save.ts";
import { lockSchedules } from "../schedules/revision.ts";
import { reconsider } from "./wake.ts";

// What a run that waits its turn does to the runs before it. A run can come to wait so from any other hold, where
// nobody has the locks for this, so the sweep sees to it.

/** `schedules` has the unfinished runs of each schedule in which a run waits its turn. */
export async function clearTheWay(cluster: Cluster, schedules: Sibling[][]): Promise<void> {
  const { store } = cluster;
  const lined_up = schedules
    .filter((runs) => runs.some(isWaitingTick))
    .flatMap((runs) => runs.filter(({ hold, status }) => hold === null && status !== "running"));
  const found = lined_up.length > 0 ? await getLiveRuns(store, pluck(lined_up, "id")) : [];
  const slow = pluck(found.filter(isAmongCatchUps), "id");
  if (slow.length > 0)
    await store.transaction(
      async (tx) => reconsider(cluster, tx, (await lockFreeRuns(tx, slow)).filter(isAmongCatchUps)),
      briefly(cluster),
    );
  for (const run of schedules.flatMap((runs) => runs.find(isReplacing) ?? []))
    await store.transaction((tx) => replaceEarlier(cluster, tx, Number(run.schedule_id)), briefly(cluster));
}

const isAmongCatchUps = (run: Run): boolean => run.ready_at !== null && laneOf(run) === "catch_ups";

const isReplacing = ({ hold, detail }: Sibling): boolean => hold?.kind === "turn" && detail?.will_replace === true;

/** Applies `cancel_previous` for the latest run that stood aside when it came, and now waits only for its turn. */
async function replaceEarlier(cluster: Cluster, tx: Tx, schedule_id: number): Promise<void> {
  const [locked] = await lockSchedules(tx, [schedule_id]);
  const runs = await lockRunsOfSchedules(tx, [schedule_id]);
  const changed = new Map<number, Run>();
  for (const run of runs.filter(isReplacing).reverse()) {
    if (changed.has(run.id)) continue;
    const earlier = runs.filter(({ id }) => id < run.id && !changed.has(id));
    // A retry waits for its turn under every policy.
    const first = run.attempt === 0 && !run.detail.failures;
    const judgement = locked && first ? judgeOverlap(run, locked.schedule.definition, earlier) : null;
    const previous = judgement?.action === "replace" ? (judgement.previous as Run[]) : [];
    for (const other of previous) changed.set(other.id, replacedBy(other, run.id, tx.now));
    const { will_replace, ...detail } = run.detail;
    changed.set(run.id, { ...run, detail: previous.length > 0 ? { ...detail, replaces: true } : detail });
  }
  await saveRuns(cluster, tx, { changed: [...changed.values()] });
}
