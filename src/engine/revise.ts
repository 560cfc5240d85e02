import type { ChangeAction } from "../model/change.ts";
import { type Cursor, recursor, scheduleDiff } from "../model/cursor.ts";
import { placementOf } from "../model/instance.ts";
import { cancel } from "../model/lifecycle.ts";
import { runOf } from "../model/plan.ts";
import { isTicking, type Schedule } from "../model/schedule.ts";
import { audit } from "../store/changes.ts";
import { insertCursors, lockCursors, updateCursors } from "../store/cursors.ts";
import type { Tx } from "../store/db.ts";
import { lockRunsOfSchedules } from "../store/live-runs.ts";
import { getSchedules, insertSchedules, updateSchedules } from "../store/schedules.ts";
import { admit } from "./admit.ts";
import type { Core } from "./core.ts";
import { saveEvents, saveRuns } from "./save.ts";

// Every change to a schedule is stored here, with its cursor, its audit entry and its effect on runs.

export interface Locked {
  schedule: Schedule;
  cursor: Cursor;
}

export async function lockSchedules(tx: Tx, ids: number[]): Promise<Locked[]> {
  const [cursors, schedules] = await Promise.all([lockCursors(tx, ids), getSchedules(tx, ids)]);
  return [...cursors.values()].flatMap((cursor) => {
    const schedule = schedules.get(cursor.schedule_id);
    return schedule ? [{ schedule, cursor }] : [];
  });
}

export interface Revision {
  /** Null for a new schedule. */
  before: Locked | null;
  after: Schedule;
  /** Null keeps it out of the audit trail, for what is no change of meaning. */
  action: ChangeAction | null;
  /** When it takes effect, if not now. */
  at?: number;
}

/** Gives the schedules as stored. */
export async function revise(core: Core, tx: Tx, actor: string, revisions: Revision[]): Promise<Schedule[]> {
  if (revisions.length === 0) return [];
  const all = revisions.map(({ before, after, action, at = tx.now }) => {
    const schedule = { ...after, version: (before?.schedule.version ?? 0) + 1, updated_at: tx.now };
    return { was: before?.schedule, schedule, action, ...recursor(schedule, before, at) };
  });
  const [created, changed] = [all.filter((each) => !each.was), all.filter((each) => each.was)];
  await insertSchedules(
    tx,
    created.map((each) => each.schedule),
  );
  await insertCursors(
    tx,
    created.map((each) => each.cursor),
  );
  await updateSchedules(
    tx,
    changed.map((each) => each.schedule),
  );
  await updateCursors(
    tx,
    changed.map((each) => each.cursor),
  );
  await audit(
    tx,
    all.flatMap(({ was, schedule, action }) =>
      action
        ? [{ entity: "schedule", entity_id: String(schedule.id), actor, action, fields: scheduleDiff(was, schedule) }]
        : [],
    ),
  );
  await saveEvents(
    core,
    tx,
    all.flatMap((each) => each.missed ?? []),
  );

  const moved = changed.filter(
    ({ was, schedule }) =>
      was &&
      (was.deleted_at !== schedule.deleted_at || placementOf(was.definition) !== placementOf(schedule.definition)),
  );
  if (moved.length > 0)
    await carryOverToRuns(
      core,
      tx,
      actor,
      moved.map((each) => each.schedule),
    );

  const eager = created.map((each) => each.schedule).filter((each) => each.definition.run_on_create && isTicking(each));
  const first = (schedule: Schedule) => runOf(schedule, { trigger: "schedule", due_at: tx.now }, tx.now);
  if (eager.length > 0)
    await admit(
      core,
      tx,
      eager.map((schedule) => ({ schedule, run: first(schedule) })),
    );

  core.alerts.schedulesChanged(
    tx,
    changed.map((each) => each.schedule),
  );
  tx.afterCommit(() => core.hint("cursors"));
  return all.map((each) => each.schedule);
}

/** A corrected pin frees the runs that waited for the wrong one. A deletion cancels all but those in progress. */
async function carryOverToRuns(core: Core, tx: Tx, actor: string, schedules: Schedule[]): Promise<void> {
  const byId = new Map(schedules.map((schedule) => [schedule.id, schedule]));
  const changed = (await lockRunsOfSchedules(tx, [...byId.keys()])).flatMap((run) => {
    const schedule = byId.get(run.schedule_id ?? 0);
    if (!schedule) return [];
    if (schedule.deleted_at !== null) return run.status === "running" ? [] : [cancel(run, actor, tx.now)];
    return run.trigger === "start" ? [] : [{ ...run, placement: placementOf(schedule.definition) }];
  });
  await saveRuns(core, tx, { changed });
}
