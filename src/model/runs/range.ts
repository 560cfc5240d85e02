// A catch-up or a backfill runs one tick at a time, so only its next run needs a row. The runs behind that one are kept
// as a range. Each has its id and its due time from the start: its place in the order is fixed, and no later edit of the
// timing or the calendar adds or drops one.

import { marked } from "../flows/follow.ts";
import { isUnapproved } from "../gate/approval.ts";
import { turnName } from "../gate/turns.ts";
import { pluck } from "../lists.ts";
import { same } from "../schedules/change.ts";
import { usualParams } from "../schedules/inputs.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { following } from "./following.ts";
import { deadline, hold, release } from "./lifecycle.ts";
import { hasEnded, newRun, paramsJson, type Run } from "./run.ts";

/** What all the runs of a range have in common. Like a stored run, it is kept in step with their schedule. */
export interface Template
  extends Pick<Run, "trigger" | "script_id" | "params" | "detail" | "instance" | "start_at" | "created_at" | "salt">,
    Pick<Run, "team" | "placement" | "group_name" | "priority" | "partition"> {
  start_deadline_seconds?: number;
  needs_approval?: true;
}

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
  /** The due time of the run that came before it at first. */
  since: number;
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

/** The due time of the last run. */
export function endOf(stretches: Stretch[]): number {
  const [count, , , due_at, due_step] = stretches.at(-1) as Stretch;
  return due_at + (count - 1) * due_step;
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

/**
 * Deals ids out like cards to schedules that need so many each, and gives one schedule's after another's. Their
 * catch-ups advance side by side, so the runs that end together then lie together in history, on a few pages.
 */
export function dealt(ids: number[], counts: number[]): number[] {
  const hands = counts.map((count) => ({ count, ids: [] as number[] }));
  let next = 0;
  for (let open = hands; open.length > 0; )
    open = open.filter((hand) => hand.ids.push(Number(ids[next++])) < hand.count);
  return ([] as number[]).concat(...pluck(hands, "ids"));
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

function templateOf(run: Run): Template {
  const { trigger, script_id, params, detail, instance, start_at, created_at, salt } = run;
  const { team, placement, group_name, priority, partition } = run;
  return {
    trigger,
    script_id,
    params,
    detail,
    instance,
    start_at,
    created_at,
    salt,
    team,
    placement,
    group_name,
    priority,
    partition,
  };
}

/** A range as its schedule now wants it. A new script takes over with its usual params. */
export function followingSchedule(range: Range, schedule: Schedule): Range {
  const { script_id, team, start_deadline_seconds } = schedule.definition;
  const run = following(runOfRange(range, advance(range).next), schedule);
  if (script_id !== run.script_id) run.params = paramsJson(usualParams(schedule.definition));
  const template = templateOf({ ...run, script_id, team, detail: marked(run.detail, schedule.state) });
  if (start_deadline_seconds !== null) template.start_deadline_seconds = start_deadline_seconds;
  if (isUnapproved(run, schedule)) template.needs_approval = true;
  return { ...range, template };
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
  const latest = new Map<string, { leader: Run; range?: Range }>();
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
      latest.set(key, { leader: run });
      continue;
    }
    if (!before.range) {
      const { id: run_id, due_at: since } = before.leader;
      before.range = { last_id: id, schedule_id, run_id, since, template: templateOf(run), stretches: [] };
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

/** One run of a range, waiting its turn. */
export function runOfRange({ schedule_id, template }: Range, { id, due_at }: Place): Run {
  const { team, script_id, trigger, params, start_at, detail, priority } = template;
  const run = newRun({ team, script_id, trigger, due_at, params, start_at, detail, priority }, template.created_at);
  run.id = id;
  run.salt = template.salt;
  run.schedule_id = schedule_id;
  run.instance = template.instance;
  run.placement = template.placement;
  run.group_name = template.group_name;
  run.partition = template.partition;
  run.serial = true;
  run.expires_at = deadline(run, template.start_deadline_seconds ?? null);
  return hold(run, { kind: "turn", name: turnName(run) });
}

/** The wanted runs of these ranges. */
export const runsIn = (ranges: Range[], wanted = (_: Place): boolean => true): Run[] =>
  ranges.flatMap((range) =>
    placesIn(range)
      .filter(wanted)
      .map((place) => runOfRange(range, place)),
  );

/**
 * The next run of a range, as it is to be stored. After a run that has had its turn it goes straight into the queue,
 * which spares the commit a wake, and the dispatcher parks it again if something else holds it. One that needs approval
 * is left to the wake, so that it asks at once and not when a slot is free. A tick that waited for the last run now
 * waits for this one.
 */
export function takeOver(range: Range, place: Place, before: Run, now: number): Run {
  const run = runOfRange(range, place);
  if (before.started_at === null || range.template.needs_approval) return run;
  if (before.detail.before_tick_since !== undefined) run.detail = { ...run.detail, before_tick_since: now };
  return release(run);
}
