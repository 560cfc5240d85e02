import { initialAnchor } from "../../timing/index.ts";
import { schedulePlacement } from "../cluster/placement.ts";
import { iso, isoOrNull } from "../fields.ts";
import { frozenSpans, type StoredFreeze } from "../freezes/freeze.ts";
import { diff, type FieldChange, same } from "../schedules/change.ts";
import { SCHEDULE_DEFAULTS } from "../schedules/defaults.ts";
import type { ScheduleEvent } from "../schedules/event.ts";
import { isTicking, type Schedule, type ScheduleDefinition, type ScheduleState } from "../schedules/schedule.ts";
import { followMoves } from "./moves.ts";
import { missedEvent, timingOf, usableTiming } from "./plan.ts";

// What a change to a schedule means for its ticks.

/** A schedule's place in time. Its row is also the lock that everyone takes to change the schedule or add a run. */
export interface Cursor {
  schedule_id: number;
  version: number;
  /** The first tick not yet accounted for; null when there is none, or the schedule is not ticking. */
  next_at: number | null;
  /** Ticks are accounted for up to here. */
  settled_at: number;
  /** When its pause ends or its query is due. */
  wake_at: number | null;
  script_id: string;
  placement: string | null;
}

const TIMING_FIELDS = ["kind", "preset", "timezone", "window_start", "window_end", "calendar", "on_day_off"] as const;
const RACE_MS = 60_000;
const MOST_COMPARED = 1000;

export const sameTiming = (a: ScheduleDefinition, b: ScheduleDefinition): boolean =>
  TIMING_FIELDS.every((field) => same(a[field], b[field]));

/** Whether a change leaves a schedule's ticks where they were. */
export const sameTicks = (a: Schedule, b: Schedule): boolean =>
  sameTiming(a.definition, b.definition) &&
  a.state.anchor === b.state.anchor &&
  same(a.state.rows, b.state.rows) &&
  a.state.days?.id === b.state.days?.id;

/** The state that goes with a new definition: the anchor and a query's rows last while the preset does. */
export function stateFor(definition: ScheduleDefinition, before: Schedule | null, now: number): ScheduleState {
  const kept = before?.definition.kind === definition.kind && same(before.definition.preset, definition.preset);
  if (kept && before.definition.timezone === definition.timezone) return before.state;
  const { anchor, rows, timing_error, ...state } = before?.state ?? {};
  return { ...state, anchor: initialAnchor(definition, now) ?? undefined, rows: kept ? rows : undefined };
}

/**
 * The cursor after a change that takes effect at `now`. The past is never replayed, and ticks that were due and unplanned
 * when the old timing ended are counted as missed. It gives the schedule too, which remembers what a calendar has moved.
 */
export function recursor(
  after: Schedule,
  before: { schedule: Schedule; cursor: Cursor } | null,
  now: number,
  freezes: readonly StoredFreeze[],
): { schedule: Schedule; cursor: Cursor; missed: ScheduleEvent | null } {
  const { definition, state } = after;
  const ticking = isTicking(after);
  const cursor: Cursor = {
    schedule_id: after.id,
    version: after.version,
    next_at: null,
    settled_at: now,
    wake_at: state.pause?.until ?? (ticking && definition.kind === "query" ? now : null),
    script_id: definition.script_id,
    placement: schedulePlacement(after),
  };
  let missed: ScheduleEvent | null = null;
  let moved: ReturnType<typeof followMoves> = { schedule: after, stranded: null };

  if (before) {
    const { schedule: old, cursor: was } = before;
    const unchanged = sameTicks(old, after);
    if (unchanged && ticking && isTicking(old))
      return {
        schedule: after,
        cursor: { ...cursor, next_at: was.next_at, settled_at: was.settled_at, wake_at: was.wake_at },
        missed,
      };
    // Ticks may be settled past `now`: by a planner that held the lock first, or before the clock jumped back. None is
    // repeated, but a new timing does not wait for a clock that was far ahead.
    cursor.settled_at = Math.max(now, unchanged ? was.settled_at : Math.min(was.settled_at, now + RACE_MS));
    moved = followMoves(old, after, cursor.settled_at);
    if (was.next_at !== null && was.next_at <= now) {
      // New dates of a calendar that leave the overdue ticks alone let them wait on.
      const only_dates = ticking && moved.stranded === null && sameTicks(old, withDaysOf(old, after));
      if (only_dates && sameBetween(old, moved.schedule, was.next_at - 1, now)) {
        const kept = { ...cursor, next_at: was.next_at, settled_at: was.settled_at, wake_at: was.wake_at };
        return { schedule: moved.schedule, cursor: kept, missed };
      }
      missed = unplanned(old, was.next_at, now, freezes);
    }
  }
  if (ticking) cursor.next_at = moved.stranded ?? timingOf(moved.schedule).next(cursor.settled_at);
  return { schedule: moved.schedule, cursor, missed };
}

const withDaysOf = ({ state: { days } }: Schedule, other: Schedule): Schedule => ({
  ...other,
  state: { ...other.state, days },
});

/** Whether two versions have the same ticks in a stretch of time. It gives up if there are many. */
function sameBetween(a: Schedule, b: Schedule, after: number, until: number): boolean {
  const [one, other] = [usableTiming(a), usableTiming(b)];
  for (let at = after, count = 0; one && other && count < MOST_COMPARED; count++) {
    const [tick, others] = [one.next(at) ?? Number.POSITIVE_INFINITY, other.next(at) ?? Number.POSITIVE_INFINITY];
    if (Math.min(tick, others) > until) return true;
    if (tick !== others) return false;
    at = tick;
  }
  return false;
}

/** The ticks from a cursor up to `now`, as missed. Those that fell in a freeze are not. */
function unplanned(old: Schedule, cursor: number, now: number, freezes: readonly StoredFreeze[]): ScheduleEvent | null {
  const gaps = frozenSpans(freezes, old, cursor, now);
  const timing = usableTiming(old)?.without(gaps);
  const first = gaps.some(({ from, to }) => cursor >= from && cursor < to) ? (timing?.next(cursor) ?? null) : cursor;
  if (first === null || first > now) return null;
  const last = timing?.previous(now + 1) ?? first;
  return missedEvent(old, { count: 1 + (timing?.count(first, now) ?? 0), first, last }, "changed", now);
}

/** What the audit trail says of a schedule beside its definition. */
const audited = ({ state, owner }: Schedule): object => ({
  owner,
  anchor: isoOrNull(state.anchor),
  query_result: state.rows,
  calendar_dates: state.days?.id,
  passed_over: state.passed_over?.map(({ from, to, came_at }) => [from, to, came_at].map(iso)),
  paused: Boolean(state.pause),
  paused_until: isoOrNull(state.pause?.until),
  pause_note: state.pause?.note,
});

/** Undoing these from the newest back gives the schedule as it was. */
export const scheduleDiff = (before: Schedule | undefined, after: Schedule): FieldChange[] => [
  ...diff(before?.definition ?? SCHEDULE_DEFAULTS, after.definition),
  ...diff(before ? audited(before) : { paused: false }, audited(after)),
];
