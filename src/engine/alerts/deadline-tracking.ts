import { deadlineOf, hasDeadline } from "../../model/alerts/deadlines.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import { same } from "../../model/schedules/change.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import { type Cursor, sameTicks } from "../../model/ticks/cursor.ts";
import { usableTiming } from "../../model/ticks/plan.ts";
import { type Deadline, deleteDeadlines, lockDeadlines, putDeadlines } from "../../store/alerts/deadlines.ts";
import type { Db, Tx } from "../../store/db.ts";
import { linksFrom } from "../../store/flows/links.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Timing } from "../../timing/index.ts";
import { firstScheduleOf } from "../flows/needs.ts";

// Keeps each schedule's next tick to judge in step with its definition. deadlines.ts does the judging.

export const NOT_LATE = { late_due_at: null, late_since: null };

const isWatched = ({ definition }: Schedule): boolean =>
  hasDeadline(definition) || definition.slow_after_seconds !== null;

/** Before this time the schedule may have had other ticks, or other deadlines for them. */
export const steadySince = ({ state, updated_at }: Schedule): number => state.steady_since ?? updated_at;

/** Tags and the team decide which ticks are frozen. */
const JUDGED_BY = ["succeed_by", "succeed_within_seconds", "after", "tags", "team"] as const;

/** Call for each change. Several ticks may be waiting for their deadlines, and most edits let none of them off. */
export function withSteadySince(was: Schedule | undefined, schedule: Schedule): Schedule {
  const { steady_since, ...state } = schedule.state;
  const is_steady =
    was &&
    (hasDeadline(schedule.definition) || state.has_followers) &&
    isTicking(was) &&
    sameTicks(was, schedule) &&
    JUDGED_BY.every((field) => same(was.definition[field], schedule.definition[field]));
  if (is_steady) return { ...schedule, state: { ...state, steady_since: steadySince(was) } };
  return steady_since === undefined ? schedule : { ...schedule, state };
}

export const nextToJudge = ({ definition }: Schedule, due_at: number | null): Pick<Deadline, "due_at" | "check_at"> =>
  due_at === null || !hasDeadline(definition)
    ? { due_at: null, check_at: null }
    : { due_at, check_at: deadlineOf(definition, due_at) };

/** Finds whose ticks a deadline counts from: the schedule's own or, for a follower, those of its flows' first schedule. */
export function tickSources(db: Db): (schedule: Schedule) => Promise<{ source: Schedule; timing: Timing | null }> {
  const firsts = new Map<string | undefined, Schedule | undefined>();
  return async (schedule) => {
    const [key] = schedule.definition.after;
    if (key !== undefined && !firsts.has(key)) firsts.set(key, await firstScheduleOf(db, schedule));
    const source = firsts.get(key) ?? schedule;
    return { source, timing: isTicking(source) ? usableTiming(source) : null };
  };
}

interface Stored {
  was?: Schedule;
  schedule: Schedule;
  cursor: Cursor;
}

/** The cursor stays behind while no instance takes the ticks. Their deadlines have been tracked all the same. */
function firstUnjudged({ was, schedule, cursor: { next_at } }: Stored, now: number): number | null {
  if (next_at === null || next_at > now || !was || !hasDeadline(was.definition)) return next_at;
  // A calendar may have moved a tick into the past, and that one is new.
  return usableTiming(was)?.next(next_at - 1) === next_at ? (usableTiming(schedule)?.next(now) ?? null) : next_at;
}

/**
 * Call when schedules are stored. After an edit, a tick that has already come must still meet its deadline. After a
 * pause it need not.
 */
export async function trackDeadlines(tx: Tx, all: Stored[]): Promise<void> {
  const own = all.filter(({ was, schedule }) => isWatched(schedule) || (was && isWatched(was)));
  const leading = all.flatMap(({ schedule: { state, definition } }) => (state.has_followers && definition.key) || []);
  const followers = pluck(await linksFrom(tx, leading, "down", "after"), "schedule_id");
  if (own.length + followers.length === 0) return;
  const next_ticks = new Map(own.map((each) => [each.schedule.id, firstUnjudged(each, tx.now)]));
  const stored = indexBy(await lockDeadlines(tx, [...next_ticks.keys(), ...followers]), (row) => row.schedule_id);
  const ids = [...new Set([...next_ticks.keys(), ...stored.keys()])];

  const ticksOf = tickSources(tx);
  const kept = new Map<number, Deadline>();
  for (const schedule of (await getSchedules(tx, ids)).values()) {
    if (!isWatched(schedule) || !isTicking(schedule)) continue;
    const { id, definition } = schedule;
    const before = hasDeadline(definition) ? stored.get(id) : undefined;
    const next = definition.kind === "after" ? (await ticksOf(schedule)).timing?.next(tx.now) : next_ticks.get(id);
    const due_at = before?.due_at && before.due_at <= tx.now ? before.due_at : (next ?? null);
    const slow_ms = definition.slow_after_seconds && definition.slow_after_seconds * 1000;
    kept.set(id, { schedule_id: id, ...NOT_LATE, ...before, ...nextToJudge(schedule, due_at), slow_ms });
  }
  await deleteDeadlines(
    tx,
    ids.filter((id) => !kept.has(id)),
  );
  await putDeadlines(tx, [...kept.values()]);
}
