// This folder changes schedules. Every change is stored by this file, together with the schedule's cursor, its audit
// entry and the effect on its unfinished runs.

import { fits, place, readPlacement, schedulePlacement } from "../../model/cluster/placement.ts";
import { paused } from "../../model/gate/pause.ts";
import { groupBy, indexBy, partition, pluck } from "../../model/lists.ts";
import { following } from "../../model/runs/following.ts";
import { cancel } from "../../model/runs/lifecycle.ts";
import { isExecuting, paramsJson, type Run } from "../../model/runs/run.ts";
import { usualParams } from "../../model/schedules/inputs.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import { recursor, scheduleDiff } from "../../model/ticks/cursor.ts";
import { runOf } from "../../model/ticks/plan.ts";
import { moveHistory } from "../../store/access/teams.ts";
import type { Tx } from "../../store/db.ts";
import { lockHeldRunsOf, lockRunsOfSchedules } from "../../store/runs/live.ts";
import { audit } from "../../store/schedules/changes.ts";
import { insertSchedules, updateSchedules } from "../../store/schedules/schedules.ts";
import { insertCursors, updateCursors } from "../../store/ticks/cursors.ts";
import { trackDeadlines, withSteadySince } from "../alerts/deadline-tracking.ts";
import { dater } from "../calendars/dates.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { carryLinksToRuns, relink } from "../flows/links.ts";
import { judgeAll } from "../gate/facts.ts";
import { admit } from "../runs/admission.ts";
import { prepareRanges } from "../runs/ranges.ts";
import { saveEvents, saveRuns } from "../runs/save.ts";
import { trackChecks } from "../triggers/checks.ts";
import { settlePassedOnce } from "./passed-once.ts";
import type { Revision } from "./revision.ts";

/** Gives the schedules as stored. */
export async function revise(cluster: Cluster, tx: Tx, actor: string, revisions: Revision[]): Promise<Schedule[]> {
  if (revisions.length === 0) return [];
  const withDates = dater(tx, actor);
  const dated: Revision[] = [];
  for (const each of revisions) {
    const concerned = each.after.definition.calendar !== null || each.after.state.days !== undefined;
    dated.push(concerned ? { ...each, after: await withDates(each.before?.schedule, each.after) } : each);
  }
  const all = (await relink(tx, dated)).map(({ before, after, action, at = tx.now }) => {
    const last_deleted_at = before?.schedule.deleted_at;
    const state = last_deleted_at ? { ...after.state, last_deleted_at } : after.state;
    const version = (before?.schedule.version ?? 0) + 1;
    const schedule = withSteadySince(before?.schedule, { ...after, state, version, updated_at: tx.now });
    return { was: before?.schedule, action, ...recursor(schedule, before, at, cluster.catalog.freezes) };
  });
  const [created, changed] = partition(all, (each) => !each.was);
  await prepareRanges(tx, changed);
  await insertSchedules(tx, pluck(created, "schedule"));
  await insertCursors(tx, pluck(created, "cursor"));
  await updateSchedules(tx, pluck(changed, "schedule"));
  await updateCursors(tx, pluck(changed, "cursor"));
  await audit(
    tx,
    all.flatMap(({ was, schedule, action }) =>
      action
        ? [
            {
              entity: "schedule",
              entity_id: String(schedule.id),
              team: schedule.definition.team,
              actor,
              action,
              fields: scheduleDiff(was, schedule),
            },
          ]
        : [],
    ),
  );
  await saveEvents(
    cluster,
    tx,
    all.flatMap((each) => each.missed ?? []),
  );

  const moved = changed.filter(({ was, schedule }) => was && concernsRuns(was, schedule));
  if (moved.length > 0) await carryOverToRuns(cluster, tx, actor, pluck(moved, "schedule"));

  const rehomed = changed.filter(({ was, schedule }) => was?.definition.team !== schedule.definition.team);
  for (const [team, schedules] of groupBy(pluck(rehomed, "schedule"), ({ definition }) => definition.team))
    await moveHistory(tx, pluck(schedules, "id"), team);
  await carryLinksToRuns(cluster, tx, changed);
  await judgeHeldRuns(cluster, tx, changed);

  const first = pluck(created, "schedule")
    .filter((schedule) => schedule.definition.run_on_create && isTicking(schedule))
    .map((schedule) => ({ schedule, run: runOf(schedule, { trigger: "schedule", due_at: tx.now }, tx.now) }));
  if (first.length > 0) await admit(cluster, tx, first);

  for (const [index, revision] of revisions.entries())
    if (revision.after.definition.kind === "once")
      await settlePassedOnce(cluster, tx, revision, all[index]?.schedule as Schedule);

  await trackChecks(cluster, tx, all);
  await trackDeadlines(tx, all);
  cluster.alerts.schedulesChanged(tx, changed);
  tx.afterCommit(() => cluster.hint("cursors"));
  return pluck(all.slice(0, revisions.length), "schedule");
}

const concernsRuns = (before: Schedule, after: Schedule): boolean =>
  before.deleted_at !== after.deleted_at ||
  before.definition.team !== after.definition.team ||
  before.definition.script_id !== after.definition.script_id ||
  (["overlap_policy", "group", "priority", "partition", "run_on"] as const).some(
    (field) => before.definition[field] !== after.definition[field],
  ) ||
  before.definition.tags.join() !== after.definition.tags.join() ||
  schedulePlacement(before) !== schedulePlacement(after);

/**
 * Unfinished runs obey their schedule as it is now.
 * No run may be left waiting for a pin or a script that is gone, with its schedule's later runs behind it. A deletion
 * cancels all but those in progress. A new script takes over the ticks that have not started, and ends other waits.
 */
async function carryOverToRuns(cluster: Cluster, tx: Tx, actor: string, schedules: Schedule[]): Promise<void> {
  const byId = indexBy(schedules, (schedule) => schedule.id);
  const changed = (await lockRunsOfSchedules(tx, [...byId.keys()])).map((found): Run => {
    const { definition, state, deleted_at } = byId.get(Number(found.schedule_id)) as Schedule;
    const { team } = definition;
    const run: Run = found.team === team ? found : { ...found, team, detail: { ...found.detail, moved: true } };
    const { script_id } = definition;
    const placed = following(hasWrongProcess(cluster, run, definition) ? place(run, null) : run, {
      definition,
      state,
    });
    if (deleted_at !== null && run.status !== "running") return cancel(run, actor, tx.now);
    // Set free from their hosts, the runs of one tick could all start on the same one.
    if (run.detail.each && definition.run_on !== "each" && !isExecuting(run)) return cancel(run, actor, tx.now);
    if (script_id === run.script_id || (isExecuting(run) && !run.detail.watch)) return placed;
    const untouched =
      !definition.external &&
      run.status === "queued" &&
      run.trigger !== "manual" &&
      run.attempt === 0 &&
      !run.detail.has_steps;
    return untouched
      ? { ...placed, script_id, params: paramsJson(usualParams(definition)) }
      : cancel(run, actor, tx.now);
  });
  await saveRuns(cluster, tx, { changed });
}

/** An on_start run keeps to its process, unless the schedule's team may no longer run its code there. */
function hasWrongProcess({ catalog }: Cluster, run: Run, { team, confined }: Schedule["definition"]): boolean {
  if (run.trigger !== "start") return false;
  const lease = catalog.leases.find(({ token }) => token === readPlacement(run.placement).instance);
  return lease ? !fits({ instance: lease.name, labels: [], team, confined }, lease) : confined === true;
}

/** Any change to a schedule may end or alter what its runs are held for. One that stops its ticks holds its backfills. */
async function judgeHeldRuns(
  cluster: Cluster,
  tx: Tx,
  changed: { was?: Schedule; schedule: Schedule }[],
): Promise<void> {
  const idsOf = (some: typeof changed): number[] => some.map(({ schedule }) => schedule.id);
  const stopped = idsOf(changed.filter(({ was, schedule }) => was && isTicking(was) && !isTicking(schedule)));
  const found = await lockHeldRunsOf(tx, idsOf(changed), stopped);
  const [stops, stored] = [new Set<number | null>(stopped), new Set(found)];
  const held = found.map((run) => (stops.has(run.schedule_id) ? paused(run) : run)).filter((run) => run.hold);
  const judged = (await judgeAll(cluster, tx, held, tx.now)).filter((run) => !stored.has(run));
  if (judged.length > 0) await saveRuns(cluster, tx, { changed: judged });
}
