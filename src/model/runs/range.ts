// A catch-up or a backfill runs one tick at a time, so only its next run needs a row. The runs behind that one are kept
// as a range. Each has its id and its due time from the start: its place in the order is fixed, and no later edit of the
// timing or the calendar adds or drops one.

import { marked } from "../flows/follow.ts";
import { turnName } from "../gate/turns.ts";
import { same } from "../schedules/change.ts";
import { usualParams } from "../schedules/inputs.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { following } from "./following.ts";
import { deadline, hold, release } from "./lifecycle.ts";
import { hasEnded, newRun, paramsJson, type Run } from "./run.ts";

/** What all the runs of a range have in common. The rest comes from their schedule, as it is when each is stored. */
export type Template = Pick<
  Run,
  "trigger" | "script_id" | "params" | "detail" | "instance" | "start_at" | "created_at" | "salt"
>;

/** One run of a range. */
export type Place = Pick<Run, "id" | "due_at">;

/** Runs that are given only by their ids and their due times. */
export interface Further {
  ids: number[];
  due_ats: number[];
}

/** So many runs, each of which is a step in id and a step in time from the one before. */
type Stretch = [count: number, id: number, id_step: number, due_at: number, due_step: number];

export interface Range {
  /** The id of its last run, which never changes and so names the range. */
  last_id: number;
  schedule_id: number;
  /** The stored run that comes just before the range. Its row is the lock for changing the range. */
  run_id: number;
  template: Template;
  /** Oldest first, and never empty. Evenly spaced ticks are one stretch, however many they are. */
  stretches: Stretch[];
}

export const mayLeadRange = ({ trigger }: Run): boolean => trigger === "catch_up" || trigger === "backfill";

/** Whether the next run of a range must now be stored. A retry waits aside, and lets later ticks go first. */
export const makesWay = (run: Run): boolean => mayLeadRange(run) && (hasEnded(run) || run.status === "retrying");

export const sizeOf = ({ stretches }: Range): number => stretches.reduce((sum, [count]) => sum + count, 0);

export const placesIn = ({ stretches }: Range): Place[] =>
  stretches.flatMap(([count, id, id_step, due_at, due_step]) =>
    Array.from({ length: count }, (_, index) => ({ id: id + index * id_step, due_at: due_at + index * due_step })),
  );

/** The due times of the first run and the last. */
export function endsOf(stretches: Stretch[]): { first: number; last: number } {
  const [[, , , first], [count, , , due_at, due_step]] = [stretches[0], stretches.at(-1)] as [Stretch, Stretch];
  return { first, last: due_at + (count - 1) * due_step };
}

/** The part of a range that is due from `since` to just before `until`, if there is any. */
export function within(range: Range, { since, until }: { since: number; until: number }): Range | null {
  const stretches = range.stretches.flatMap(([count, id, id_step, due_at, due_step]): Stretch[] => {
    const reach = (at: number): number => Math.min(count, at > due_at ? Math.ceil((at - due_at) / due_step) : 0);
    const [from, to] = [reach(since), reach(until)];
    return from < to ? [[to - from, id + from * id_step, id_step, due_at + from * due_step, due_step]] : [];
  });
  return stretches.length > 0 ? { ...range, stretches } : null;
}

function append(range: Range, id: number, due_at: number): void {
  range.last_id = id;
  const last = range.stretches.at(-1);
  if (last?.[0] === 1) [last[2], last[4]] = [id - last[1], due_at - last[3]];
  if (last && id === last[1] + last[0] * last[2] && due_at === last[3] + last[0] * last[4]) last[0]++;
  else range.stretches.push([1, id, 0, due_at, 0]);
}

/** Splits off the first run. The rest is null if that was the last. */
export function advance(range: Range): { next: Place; rest: Range | null } {
  const [[count, id, id_step, due_at, due_step], ...stretches] = range.stretches as [Stretch, ...Stretch[]];
  if (count > 1) stretches.unshift([count - 1, id + id_step, id_step, due_at + due_step, due_step]);
  return { next: { id, due_at }, rest: stretches.length > 0 ? { ...range, run_id: id, stretches } : null };
}

function templateOf({ trigger, script_id, params, detail, instance, start_at, created_at, salt }: Run): Template {
  return { trigger, script_id, params, detail, instance, start_at, created_at, salt };
}

const fitsIn = ({ template }: Range, run: Run): boolean =>
  run.trigger === template.trigger &&
  run.start_at === template.start_at &&
  (run.detail === template.detail || same(run.detail, template.detail));

/**
 * Divides new runs, oldest first, into those that need a row and ranges of the rest. With `run_on: each` every instance
 * has a range of its own. Ticks with `needs` or `wait_for` all get a row, because each waits for its own.
 * `further` has, by the id of a run in a range, more runs that are like it and come right after it.
 */
export function fold(runs: Run[], further?: Map<number, Further>): { rows: Run[]; ranges: Range[] } {
  const [rows, ranges]: [Run[], Range[]] = [[], []];
  const latest = new Map<string, { run_id: number; range?: Range }>();
  for (const run of runs) {
    const { id, schedule_id, detail } = run;
    if (
      schedule_id === null ||
      !mayLeadRange(run) ||
      hasEnded(run) ||
      detail.check ||
      detail.awaits ||
      detail.upstream
    ) {
      rows.push(run);
      continue;
    }
    const key = `${schedule_id} ${run.placement}`;
    const before = latest.get(key);
    if (!before || run.status !== "queued" || (before.range && !fitsIn(before.range, run))) {
      rows.push(run);
      latest.set(key, { run_id: id });
      continue;
    }
    if (!before.range) {
      before.range = { last_id: id, schedule_id, run_id: before.run_id, template: templateOf(run), stretches: [] };
      ranges.push(before.range);
    }
    const { range } = before;
    const more = further?.get(id);
    append(range, id, run.due_at);
    more?.ids.forEach((each, index) => void append(range, each, Number(more.due_ats[index])));
    further?.delete(id);
  }
  if (further?.size) throw new Error("Some catch-ups have no range to go in.");
  return { rows, ranges };
}

/** One run of a range, waiting its turn. It is as it would be had it been stored all along, through every edit since. */
export function runOfRange({ template }: Range, place: Place, schedule: Schedule): Run {
  const { script_id, team, start_deadline_seconds } = schedule.definition;
  const run = Object.assign(newRun({ due_at: place.due_at, team, ...template }, template.created_at), template);
  if (script_id !== template.script_id)
    Object.assign(run, { script_id, params: paramsJson(usualParams(schedule.definition)) });
  run.id = place.id;
  run.schedule_id = schedule.id;
  run.detail = marked(template.detail, schedule.state);
  run.expires_at = deadline(run, start_deadline_seconds);
  const placed = following(run, schedule);
  return hold(placed, { kind: "turn", name: turnName(placed) });
}

/**
 * The next run of a range, after one that has had its turn. It goes straight into the queue, and so spares the commit a
 * wake. The dispatcher parks it again if something else holds it. A tick that waited for the last now waits for it.
 */
export function takeOver(next: Run, before: Run, now: number): Run {
  const awaited = before.detail.before_tick_since !== undefined;
  return release(awaited ? { ...next, detail: { ...next.detail, before_tick_since: now } } : next);
}
