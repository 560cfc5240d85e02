import { giveUp, hasExpired } from "../../model/gate/gate.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import {
  advance,
  type Further,
  fold,
  mayLeadRange,
  placesIn,
  type Range,
  runOfRange,
  takeOver,
} from "../../model/runs/range.ts";
import type { Run } from "../../model/runs/run.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import type { Tx } from "../../store/db.ts";
import { insertLiveRuns, lockRuns } from "../../store/runs/live.ts";
import { deleteRanges, insertRanges, rangesBy, runsInRanges, updateRanges } from "../../store/runs/ranges.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";

// Keeps the waiting runs of catch-ups and backfills as ranges. The commit that ends one run stores the next, so nothing
// can get in between the two, and a crash loses neither.

/** Stores the ranges that new runs fold into, and gives the runs that need a row. */
export async function foldIntoRanges(tx: Tx, added: Run[], further: Map<number, Further>): Promise<Run[]> {
  if (!added.some(mayLeadRange)) return added;
  const { rows, ranges } = fold(added, further);
  await insertRanges(tx, ranges);
  return rows;
}

/** How many runs that are past their start deadline one transaction takes out of ranges. */
const MOST_EXPIRED = 1000;

/**
 * Moves on the ranges behind these locked runs, and gives the next run of each, for the caller to store. Before it come
 * those that are past their start deadline, already skipped.
 */
export async function nextInRanges(tx: Tx, leaving: Run[]): Promise<Run[]> {
  const ranges = await rangesBy(tx, "run_id", pluck(leaving, "id"));
  if (ranges.length === 0) return [];
  const schedules = await getSchedules(tx, pluck(ranges, "schedule_id"));
  const [runs, moved, ended]: [Run[], Range[], Range[]] = [[], [], []];
  const executed = indexBy(
    leaving.filter((run) => run.started_at !== null),
    (run) => run.id,
  );
  let skipped = 0;
  for (const range of ranges)
    for (let left: Range | null = range; left; ) {
      const { next, rest } = advance(left);
      const run = runOfRange(range, next, schedules.get(range.schedule_id) as Schedule);
      left = rest && hasExpired(run, tx.now) && skipped++ < MOST_EXPIRED ? rest : null;
      const before = executed.get(range.run_id);
      runs.push(left ? giveUp(run, tx.now) : before ? takeOver(run, before, tx.now) : run);
      if (!left) (rest ? moved : ended).push(rest ?? range);
    }
  await updateRanges(tx, moved);
  await deleteRanges(tx, ended);
  return runs;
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
    await insertLiveRuns(tx, await runsInRanges(tx, [range]));
    await deleteRanges(tx, [range]);
  }
}

/**
 * Call before a change to these schedules is stored. A range's runs take most changes from their schedule. They are
 * unrolled for one that cancels or holds each of them. The lock keeps a run from being made by the old definition
 * after the change has passed over the stored ones.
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
  await unroll(tx, ranges.filter(isHalted));
}

/** Unrolls the ranges behind these locked runs, and gives their runs too. It is for those that all meet one fate. */
export async function withTheirRanges(tx: Tx, runs: Run[]): Promise<Run[]> {
  const ranges = await rangesBy(tx, "run_id", pluck(runs, "id"));
  const behind = await runsInRanges(tx, ranges);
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
