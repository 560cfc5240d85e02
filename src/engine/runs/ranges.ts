import { giveUp, hasExpired } from "../../model/gate/gate.ts";
import { indexBy, partition, pluck } from "../../model/lists.ts";
import {
  advance,
  type Further,
  fold,
  followingSchedule,
  mayLeadRange,
  placesIn,
  type Range,
  runOfRange,
  runsIn,
  takeOver,
} from "../../model/runs/range.ts";
import type { Run } from "../../model/runs/run.ts";
import { same } from "../../model/schedules/change.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import type { Tx } from "../../store/db.ts";
import { insertLiveRuns, lockRuns } from "../../store/runs/live.ts";
import {
  changeTemplates,
  deleteRanges,
  insertRanges,
  rangesBehind,
  rangesBy,
  updateRanges,
} from "../../store/runs/ranges.ts";

// Keeps the waiting runs of catch-ups and backfills as ranges. The commit that ends one run stores the next, so nothing
// can get in between the two, and a crash loses neither.

/** Stores the ranges that new runs fold into, and gives the runs that need a row. */
export async function foldIntoRanges(
  tx: Tx,
  added: Run[],
  further: Map<number, Further>,
  of: { schedule: Schedule }[],
): Promise<Run[]> {
  if (!added.some(mayLeadRange)) return added;
  const { rows, ranges } = fold(added, further);
  await insertRanges(tx, ranges.map(toFollow(of)));
  return rows;
}

/** Gives a function that brings a range in step with its schedule, which is among these. */
function toFollow(among: { schedule: Schedule }[]): (range: Range) => Range {
  const byId = indexBy(pluck(among, "schedule"), (schedule) => schedule.id);
  return (range) => followingSchedule(range, byId.get(range.schedule_id) as Schedule);
}

/** How many runs that are past their start deadline one transaction takes out of ranges. */
const MOST_EXPIRED = 1000;

/** Adds the range's first runs to `skipped` while they are past their start deadline. The last run always stays. */
function skipExpired(range: Range, now: number, skipped: Run[]): Range {
  let left = range;
  while (range.template.start_deadline_seconds !== undefined && skipped.length < MOST_EXPIRED) {
    const { next, rest } = advance(left);
    const run = runOfRange(left, next);
    if (!rest || !hasExpired(run, now)) break;
    skipped.push(giveUp(run, now));
    left = rest;
  }
  return left;
}

/**
 * Moves on the ranges behind these locked runs, of which the `leaders` had one. `next` is for the caller to store: the
 * runs that were past their start deadline, already skipped, and then the next run of each range.
 */
export async function nextInRanges(tx: Tx, leaving: Run[]): Promise<{ next: Run[]; leaders: Set<number> }> {
  const ranges = await rangesBehind(tx, leaving);
  const before = indexBy(leaving, (run) => run.id);
  const [skipped, moved, ended]: [Run[], Range[], Range[]] = [[], [], []];
  const runs = ranges.map((range) => {
    const { next, rest } = advance(skipExpired(range, tx.now, skipped));
    (rest ? moved : ended).push(rest ?? range);
    return takeOver(range, next, before.get(range.run_id) as Run, tx.now);
  });
  await updateRanges(tx, moved);
  await deleteRanges(tx, ended);
  return { next: skipped.concat(runs), leaders: new Set(pluck(ranges, "run_id")) };
}

/** Gives ranges as they are now, and keeps them so. One may move on while we wait for the run before it. */
async function lockRanges(tx: Tx, ranges: Range[]): Promise<Range[]> {
  if (ranges.length === 0) return ranges;
  const [, now] = await tx.lockThenRead(
    () => lockRuns(tx, pluck(ranges, "run_id")),
    () => rangesBy(tx, "last_id", pluck(ranges, "last_id")),
  );
  const locked = new Set(pluck(ranges, "run_id"));
  return now.every((range) => locked.has(range.run_id)) ? now : lockRanges(tx, now);
}

/** Gives every run of these ranges a row, so that the caller can treat them one by one. */
export async function unroll(tx: Tx, ranges: Range[]): Promise<void> {
  for (const range of await lockRanges(tx, ranges)) {
    await insertLiveRuns(tx, runsIn([range]));
    await deleteRanges(tx, [range]);
  }
}

/**
 * Call before a change to these schedules is stored. Their ranges take most changes into their templates, and are
 * unrolled for one that cancels or holds each run. The lock keeps a run from being made by the old template after the
 * change has passed over the stored ones.
 */
export async function prepareRanges(tx: Tx, changed: { was?: Schedule; schedule: Schedule }[]): Promise<void> {
  const byId = indexBy(changed, ({ schedule }) => schedule.id);
  const ranges = await lockRanges(tx, await rangesBy(tx, "schedule_id", [...byId.keys()]));
  const isHalted = ({ schedule_id, template }: Range): boolean => {
    const { was, schedule } = byId.get(schedule_id) as Required<(typeof changed)[number]>;
    const { external, needs, run_on, wait_for } = schedule.definition;
    const paused = template.trigger === "backfill" && isTicking(was) && !isTicking(schedule);
    const hostless = template.detail.each === true && run_on !== "each";
    return paused || hostless || schedule.deleted_at !== null || external || needs.length > 0 || wait_for !== null;
  };
  const [halted, going] = partition(ranges, isHalted);
  const follow = toFollow(changed);
  await unroll(tx, halted);
  await changeTemplates(
    tx,
    going.filter((range) => !same(follow(range).template, range.template)),
    follow,
  );
}

/** Unrolls the ranges behind these locked runs, and gives their runs too. It is for those that all meet one fate. */
export async function withTheirRanges(tx: Tx, runs: Run[]): Promise<Run[]> {
  const ranges = await rangesBehind(tx, runs);
  const behind = runsIn(ranges);
  await unroll(tx, ranges);
  return runs.concat(behind);
}

/** Locks a run for a person to act on. One that waits in a range gets its row first. */
export async function lockUnfinished(tx: Tx, { id, schedule_id, status }: Run): Promise<Run | undefined> {
  const ranges = status === "queued" && schedule_id !== null ? await rangesBy(tx, "schedule_id", [schedule_id]) : [];
  await unroll(
    tx,
    ranges.filter((range) => placesIn(range).some((place) => place.id === id)),
  );
  return (await lockRuns(tx, [id]))[0];
}
