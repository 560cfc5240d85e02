import { SCHEDULER } from "../../model/access/access.ts";
import { indexBy, partition, pluck } from "../../model/lists.ts";
import { judgeOverlap, type Sibling } from "../../model/runs/overlap.ts";
import type { Tx } from "../../store/db.ts";
import { isUnmoved, moveCursors, tryLockCursors } from "../../store/ticks/cursors.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { type Arrival, admit, countRuns, survey } from "../runs/admission.ts";
import type { Claim } from "../runs/claim.ts";
import { saveEvents } from "../runs/save.ts";
import { revise } from "../schedules/revise.ts";
import { lockSchedules } from "../schedules/revision.ts";
import type { CommittedTicks, Prepared } from "./lookahead.ts";

/** Makes plans real: moves their cursors, and stores their runs and events. With no `claim`, all the runs are queued. */
export async function commitTicks(cluster: Cluster, tx: Tx, batch: Prepared[], claim?: Claim): Promise<CommittedTicks> {
  const ids = batch.map((each) => each.schedule.id);
  const planned = arrivalsOf(batch);
  const [cursors, known] = await tx.lockThenRead(
    () => tryLockCursors(tx, ids),
    () => survey(tx, ids, countRuns(planned)),
  );
  // This comparison, under the cursor's lock, is what prevents a second start. Only the database's clock says what is due.
  const good = batch.filter(
    ({ schedule, cursor, at, freezes }) =>
      isUnmoved(cursor, cursors.get(schedule.id)) && freezes === cluster.catalog.freezes && at <= tx.now,
  );
  const [deferred, plans] = partition(good, (each) => {
    const siblings = known.siblings.get(each.schedule.id);
    // Before the tick, an unfinished run may yet end in time, and what a tick needs may yet change.
    if (tx.early) return siblings !== undefined || each.schedule.definition.needs.length > 0;
    return siblings !== undefined && mayBeOver(claim?.token, each, siblings);
  });

  const arrivals = plans.length === batch.length ? planned : arrivalsOf(plans);
  const missed = plans.map(({ plan }) => plan.missed).filter((event) => event !== null);
  const moves = plans.map(({ schedule, plan, at }) => ({
    schedule_id: schedule.id,
    next_at: plan.next_at,
    settled_at: at,
  }));
  await Promise.all([
    moveCursors(tx, moves),
    admit(cluster, tx, arrivals, known, claim),
    saveEvents(cluster, tx, missed),
  ]);
  const restarted = plans.filter(({ plan }) => plan.anchor !== null);
  if (restarted.length > 0) await moveAnchors(cluster, tx, restarted);
  return { good: good.length, deferred, early: tx.early };
}

function arrivalsOf(plans: Prepared[]): Arrival[] {
  const arrivals: Arrival[] = [];
  for (const { schedule, plan } of plans)
    for (const run of plan.runs)
      arrivals.push({ run, schedule, further: run === plan.further?.after ? plan.further.due_ats : undefined });
  return arrivals;
}

/** Whether what stands in a tick's way is running on another instance, which may be about to store its result. */
function mayBeOver(token: string | undefined, { schedule, plan, deferred }: Prepared, siblings: Sibling[]): boolean {
  if (deferred) return false;
  const [run] = plan.runs;
  if (!run || judgeOverlap(run, schedule.definition, siblings).action === "accept") return false;
  return siblings.some((other) => other.status === "running" && other.lease_token !== token);
}

async function moveAnchors(cluster: Cluster, tx: Tx, plans: Prepared[]): Promise<void> {
  const ids = pluck(pluck(plans, "schedule"), "id");
  const locked = indexBy(await lockSchedules(tx, ids), (each) => each.schedule.id);
  const revisions = plans.map(({ schedule, plan, at }) => ({
    before: locked.get(schedule.id) ?? null,
    after: { ...schedule, state: { ...schedule.state, anchor: plan.anchor ?? undefined } },
    action: "edit" as const,
    at,
  }));
  await revise(cluster, tx, SCHEDULER, revisions);
}
