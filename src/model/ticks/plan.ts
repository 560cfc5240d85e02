// This folder has the rules that turn a schedule's ticks into runs (this file), and that move its cursor after an edit.

import { text } from "../../language/text.ts";
import {
  compile,
  type Gap,
  graceMs,
  type Settlement,
  type SettleOptions,
  settleTicks,
  startTime,
  type Timing,
  TimingError,
  type TimingState,
} from "../../timing/index.ts";
import { ownNameOrNull } from "../access/teams.ts";
import { schedulePlacement } from "../cluster/placement.ts";
import { watchTick } from "../external/watch.ts";
import { marked } from "../flows/follow.ts";
import { frozenSpans, type StoredFreeze } from "../freezes/freeze.ts";
import { deadline } from "../runs/lifecycle.ts";
import { newRun, paramsJson, type Run, type RunRequest } from "../runs/run.ts";
import type { ScheduleEvent } from "../schedules/event.ts";
import { usualParams } from "../schedules/inputs.ts";
import type { Schedule } from "../schedules/schedule.ts";

export interface Plan {
  runs: Run[];
  /** Catch-ups that are given only by their due times. They are like one of the runs, and follow it into its range. */
  further: { after: Run; due_ats: number[] } | null;
  missed: ScheduleEvent | null;
  /** The new cursor. */
  next_at: number | null;
  /** Set when a restart policy moved the anchor. */
  anchor: number | null;
  /** The plan must be made again after this time, because a tick that it counts as on time would then be missed. */
  good_until: number;
}

export function timingStateOf({ definition, state }: Pick<Schedule, "definition" | "state">): TimingState {
  // A schedule whose calendar's dates are missing must not tick. It would otherwise tick on days off too.
  if (definition.calendar && !state.days)
    throw new TimingError("calendar", text("The calendar's dates are missing.", "Нет дат календаря."));
  return { anchor: state.anchor ?? null, rows: state.rows, days: state.days, passed_over: state.passed_over };
}

export const timingOf = (schedule: Pick<Schedule, "definition" | "state">): Timing =>
  compile(schedule.definition, timingStateOf(schedule));

/** Null if it can't be computed here, as when a newer version stored a zone that this one doesn't know. */
export function usableTiming(schedule: Pick<Schedule, "definition" | "state">): Timing | null {
  try {
    return timingOf(schedule);
  } catch (error) {
    if (error instanceof TimingError) return null;
    throw error;
  }
}

/** For looking back. An interval that was given no anchor has no beginning, so it reaches back as far as `from`. */
export function timingSince(schedule: Schedule, from: number): Timing {
  const { definition, state } = schedule;
  const timing = timingOf(schedule);
  if (definition.kind !== "interval" || definition.preset.anchor || !state.anchor || state.anchor <= from)
    return timing;
  const period = Number(definition.preset.every_seconds ?? Number(definition.preset.every_minutes) * 60) * 1000;
  return timingOf({
    definition,
    state: { ...state, anchor: state.anchor - Math.ceil((state.anchor - from) / period) * period },
  });
}

/**
 * Settles only the ticks outside freezes. The cursor still stops at each tick that is to come, frozen or not, so a
 * freeze can be changed or ended without touching any schedule.
 */
function settleAround(gaps: Gap[], timing: Timing, options: SettleOptions): Settlement {
  const { cursor, now } = options;
  const free = timing.without(gaps);
  const first = gaps.some(({ from, to }) => cursor >= from && cursor < to) ? free.next(cursor) : cursor;
  if (first === null || first > now)
    return { catch_up: [], due: [], missed: null, next: timing.next(now), anchor: null };
  const ticks = settleTicks(free, { ...options, cursor: first });
  if (ticks.next !== null && ticks.next <= now) return ticks;
  return { ...ticks, next: ((ticks.anchor === null ? null : timing.anchoredAt(ticks.anchor)) ?? timing).next(now) };
}

/** Whether all of a schedule's catch-ups are alike but for their due times. */
const mayUseRanges = ({ definition: { external, needs, wait_for, run_on } }: Schedule): boolean =>
  !external && needs.length === 0 && wait_for === null && run_on !== "each";

/** Accounts for every tick from the cursor up to `now`: each becomes one run, is counted as missed, or is frozen. */
export function plan(schedule: Schedule, cursor: number, now: number, freezes: readonly StoredFreeze[] = []): Plan {
  // An external job's last tick may still get its ping.
  const missed_policy = schedule.definition.external ? "last" : schedule.definition.missed_policy;
  const { missed_limit, grace_seconds, jitter_seconds } = schedule.definition;
  const timing = timingOf(schedule);
  const options = { cursor, now, missed_policy, missed_limit, grace_seconds };
  const gaps = freezes.length > 0 ? frozenSpans(freezes, schedule, cursor, now) : null;
  const ticks = gaps?.length ? settleAround(gaps, timing, options) : settleTicks(timing, options);
  const start = (tick: number): number =>
    jitter_seconds ? startTime(timing, tick, jitter_seconds, schedule.uuid) : tick;
  const [oldest = now] = ticks.due;
  // The first catch-up gets a row and the second begins a range, so only those two need to be made.
  const due_ats = mayUseRanges(schedule) ? ticks.catch_up.splice(2) : [];
  const catch_ups = ticks.catch_up.map((due_at) =>
    runOf(schedule, { trigger: "catch_up", due_at, start_at: now }, now),
  );
  return {
    runs: [
      ...catch_ups,
      ...ticks.due.map((due_at) => runOf(schedule, { trigger: "schedule", due_at, start_at: start(due_at) }, now)),
    ],
    further: due_ats.length > 0 ? { after: catch_ups.at(-1) as Run, due_ats } : null,
    missed: ticks.missed && missedEvent(schedule, ticks.missed, "late", now),
    next_at: ticks.next,
    anchor: ticks.anchor,
    good_until: oldest + graceMs(timing, oldest, grace_seconds),
  };
}

/** A new run of a schedule: queued or, for an external job, waiting for its ping. */
export function runOf(
  schedule: Schedule,
  request: Omit<RunRequest, "script_id" | "params"> & { params?: Record<string, unknown> },
  now: number,
): Run {
  const { id, definition, state } = schedule;
  const { trigger, due_at, start_at, detail, params = usualParams(definition) } = request;
  const run = newRun(
    { script_id: definition.script_id, trigger, due_at, start_at, detail, params: paramsJson(params) },
    now,
  );
  run.schedule_id = id;
  run.detail = marked(run.detail, state);
  run.team = definition.team;
  run.placement = schedulePlacement({ definition, state });
  run.group_name = ownNameOrNull(definition.team, definition.group);
  run.priority = definition.priority;
  run.partition = ownNameOrNull(definition.team, definition.partition);
  run.expires_at = deadline(run, definition.start_deadline_seconds);
  return definition.external ? watchTick(run, schedule, usableTiming(schedule)?.next(due_at) ?? null, now) : run;
}

export function missedEvent(
  schedule: Schedule,
  { count, first, last }: { count: number; first: number; last: number },
  reason: "late" | "changed" | "passed",
  now: number,
): ScheduleEvent {
  const { stranded } = schedule.state.moves ?? {};
  const cause = stranded && first >= stranded.first && last <= stranded.at ? "calendar" : reason;
  return { schedule_id: schedule.id, type: "missed", at: now, reason: cause, due_at: first, until: last, count };
}
