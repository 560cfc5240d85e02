// This folder decides whether a run may start. This file has the table, with a row for each kind of hold, and all that
// is derived from it. Slots, placement and scripts' limits are no holds: they decide which free run starts next.

import { deadline, hold, release, skip } from "../runs/lifecycle.ts";
import { isCatchingUp } from "../runs/overlap.ts";
import type { Run, WaitKind } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { alert } from "./alert.ts";
import { approval, isUnapproved } from "./approval.ts";
import { backoff } from "./backoff.ts";
import { breaker } from "./breaker.ts";
import { children } from "./children.ts";
import { condition, mustCheck } from "./condition.ts";
import { flow } from "./flow.ts";
import { freeze } from "./freeze.ts";
import { pause } from "./pause.ts";
import type { Facts, HoldRule, Obstacle } from "./rule.ts";
import { successor } from "./successor.ts";
import { start_time, window } from "./times.ts";
import { group, turn } from "./turns.ts";
import { upstream } from "./upstream.ts";

/**
 * A run waits for the first row that stops it. The rows at the top are for holds that other code puts a run in: their
 * test only says whether the hold goes on, so no other row may take the run from them.
 */
export const HOLDS: Record<WaitKind, HoldRule> = {
  children,
  breaker,
  alert,
  successor,
  flow,
  pause,

  upstream,
  approval,
  window,
  backoff,
  start_time,
  freeze,
  condition,
  turn,
  group,
};

export const KINDS = Object.keys(HOLDS) as WaitKind[];
const TESTS = KINDS.map((kind) => HOLDS[kind].test);
const NOTING = Object.values(HOLDS).filter((rule) => rule.note);

export interface Wait extends Obstacle {
  kind: WaitKind;
}

/** What keeps a waiting run from starting now, if anything does. */
export function whyNot(run: Run, schedule: Schedule | null, facts: Facts): Wait | null {
  for (let row = 0; row < TESTS.length; row++) {
    const obstacle = TESTS[row]?.(run, schedule, facts);
    if (obstacle) return { kind: KINDS[row] as WaitKind, ...obstacle };
  }
  return null;
}

/** A waiting run as it is to be stored: parked, or in its line. It is the same object if nothing has changed. */
export function judge(waiting: Run, schedule: Schedule | null, facts: Facts): Run {
  let run = waiting;
  for (const rule of NOTING) {
    const detail = rule.note?.(run, schedule, facts);
    if (detail) run = { ...run, detail };
  }
  const wait = whyNot(run, schedule, facts);
  // Leaving a hold may move the run's start time, from which the next hold counts.
  if (run.hold && run.hold.kind !== wait?.kind)
    return judge(leave(run, HOLDS[run.hold.kind], schedule, facts.now), schedule, facts);
  if (!wait) return run;
  const { kind, name, until = run.start_at, give_up_at } = wait;
  if (name === undefined) return until === run.start_at ? run : putOff(run, until, schedule);

  const { time, stands_aside, enter } = HOLDS[kind];
  const detail = enter?.(run, schedule, facts);
  const own = time === "stopped" ? null : give_up_at === undefined ? run.expires_at : startDeadline(run, schedule);
  const expires_at = give_up_at == null ? own : Math.min(give_up_at, own ?? give_up_at);
  if (!detail && run.hold?.name === name && run.hold.aside === stands_aside && run.expires_at === expires_at)
    return run;
  return hold({ ...run, expires_at, detail: detail ?? run.detail }, { kind, name, aside: stands_aside });
}

const startDeadline = (run: Run, schedule: Schedule | null): number | null =>
  run.attempt === 0 ? deadline(run, schedule?.definition.start_deadline_seconds ?? null) : null;

/** Takes a run out of its hold, and sets its clocks as the hold's rule says. */
function leave(run: Run, { time, gives_up_as }: HoldRule, schedule: Schedule | null, now: number): Run {
  const start_at = time === "counts" ? run.start_at : Math.max(run.start_at, now);
  const { deadline_from, ...afresh } = run.detail;
  const free = time === "stopped" ? release({ ...run, detail: afresh }, start_at) : putOff(run, start_at, schedule);
  return time === "stopped" || gives_up_as ? { ...free, expires_at: startDeadline(free, schedule) } : free;
}

/** Puts a run in its line for a later time, and leaves its start deadline where it was. */
function putOff(run: Run, start_at: number, schedule: Schedule | null): Run {
  if (start_at === run.start_at || startDeadline(run, schedule) === null) return release(run, start_at);
  const { deadline_from = run.start_at } = run.detail;
  return release({ ...run, detail: { ...run.detail, deadline_from } }, start_at);
}

/** Whether a new run has yet to get a check's or a person's consent, or will stand aside for any other reason. */
export const mayNeverStart = (run: Run, schedule: Schedule, facts: Facts): boolean =>
  !isCatchingUp(run) &&
  (mustCheck(run, schedule) || isUnapproved(run, schedule) || judge(run, schedule, facts).hold?.aside === true);

/** What a run that is not executing waits for, as far as the stored hold and the facts at hand tell. */
export const waitOf = (run: Run, schedule: Schedule | null, facts: Facts): Wait | null =>
  run.hold ?? (run.ready_at === null ? null : whyNot(run, schedule, facts));

export const hasExpired = (run: Run, now: number): boolean => run.expires_at !== null && run.expires_at <= now;

/** Whether a run that has been judged needs nothing but a slot. */
export const mayStart = (run: Run, now: number): boolean =>
  run.ready_at !== null && run.ready_at <= now && !hasExpired(run, now);

/** Skips a waiting run whose time is up. */
export function giveUp(run: Run, now: number): Run {
  const reason = run.hold && HOLDS[run.hold.kind].gives_up_as;
  return reason ? skip(run, reason, now, run.detail.blocked_by) : skip(run, "expired", now);
}
