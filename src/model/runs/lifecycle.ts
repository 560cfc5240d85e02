import { SCHEDULER } from "../access/access.ts";
import { ownName } from "../access/teams.ts";
import type { Deferred, Outcome, Produced, StepRecord } from "./attempt.ts";
import type { RunDetail } from "./detail.ts";
import { fitError, isOwnError, ownError, type RunError } from "./error-words.ts";
import type { ResourceUsage } from "./resources.ts";
import type { FailureClass } from "./retry.ts";
import { type Failure, type RetryPolicy, retryDelay } from "./retry.ts";
import {
  type AttemptRecord,
  copyRun,
  type Hold,
  isFailure,
  isSuspended,
  latestAttempt,
  queuePlace,
  type Run,
  type SkipReason,
  type Status,
} from "./run.ts";
import { timeOf } from "./when.ts";

// Every change of a run's status. Each function returns the run as it should now be stored.

/** What a run's schedule, script and settings say about how it may go on. */
export interface Rules {
  retry: RetryPolicy | null;
  idempotent: boolean;
  timeout_seconds: number | null;
  start_deadline_seconds: number | null;
  success_statuses: string[];
  error_statuses: string[];
}

export type Ending = (Outcome & Pick<Failure, "reported_status">) | { status: "cancelled" };

export const lost = (error: RunError): Ending => ({ status: "error", failure_class: "lost", error });

/** An attempt that is over, as its worker reports it. */
export interface Finished {
  run: Run;
  /** `unstarted` hands back a run that was claimed and never began. */
  ending: Ending | { status: "unstarted" };
  at: number;
  /** When it really began, if it had to wait for a slot after its claim. */
  started_at?: number;
  /** Steps that it could not store as it went. */
  steps?: StepRecord[];
  usage?: ResourceUsage;
  /** A function of it did not stop, and was left behind. */
  abandoned?: boolean;
}

const AWAITING_SECONDS = 86_400;

export function begin(waiting: Run, lease_token: string, instance: string, now: number): Run {
  const goes_on = waiting.detail.suspended !== undefined;
  const run = copyRun(waiting);
  run.status = "running";
  if (!goes_on) run.attempt++;
  run.lease_token = lease_token;
  run.instance = instance;
  // The time is all that tells one execution of an attempt from the last.
  run.started_at = goes_on ? Math.max(now, Number(waiting.started_at) + 1) : now;
  run.ready_at = null;
  run.expires_at = null;
  return run;
}

export function hold(waiting: Run, behind: Hold): Run {
  const run = copyRun(waiting);
  run.hold = behind;
  run.ready_at = null;
  return run;
}

/** Back into the queue, from a hold or for a later time. */
export function release(held: Run, start_at = held.start_at): Run {
  const run = copyRun(held);
  run.status = run.attempt === 0 || run.detail.suspended ? "queued" : "retrying";
  run.start_at = start_at;
  run.hold = null;
  run.ready_at = queuePlace(run);
  return run;
}

function end(run: Run, status: Status, now: number, detail: RunDetail): Run {
  if (status === "cancelled" && detail.children) return awaitCancelledChildren({ ...run, detail }, now);
  if (detail.suspended) {
    const { suspended, ...rest } = detail;
    return end({ ...run, started_at: suspended.began }, status, now, rest);
  }
  if (status === "cancelled" && detail.had) {
    const { status: before, ...taken } = detail.had;
    const noted = run.started_at === null && !detail.failures?.length ? calledOff(detail, now) : detail;
    // Stopping a retry does not undo the failure that it was meant to mend: only the attempt is cancelled.
    if (isFailure(before)) return end(run, before, now, withLast(noted, { status, error: detail.previous?.error }));
    if (before !== "success") return end(run, status, now, { ...noted, had: undefined });
    if (latestAttempt(run)?.status === "success") return asItEnded({ ...run, detail: { ...noted, ...taken } });
  }
  const ended = copyRun(run);
  ended.status = status;
  ended.ended_at = Math.max(now, run.started_at ?? now);
  ended.lease_token = null;
  ended.detail = detail;
  return ended;
}

function calledOff(retried: RunDetail, now: number): RunDetail {
  const detail = { ...retried, called_off_at: now };
  if (detail.has_new_followers) detail.leads = undefined;
  return detail;
}

/** Ends a run that waits for another attempt as its last attempt ended. */
function asItEnded(run: Run): Run {
  const { previous, failures, replaced_by, ...detail } = run.detail;
  const { number, instance, status, started_at, ended_at, ...last } = previous as AttemptRecord;
  const kept = { ...detail, failures: failures?.slice(0, -1), last };
  return { ...run, status, instance, started_at, ended_at, lease_token: null, detail: kept };
}

const forChildren = (run: Run): Run => hold(run, { kind: "children", name: String(run.id) });

/** A parent ends after its children. Its time is up at once, which makes the watchdog cancel them. */
function awaitCancelledChildren(run: Run, now: number): Run {
  const status = run.status === "running" ? "queued" : run.status;
  return forChildren({ ...run, status, lease_token: null, stopping: "cancel", expires_at: now });
}

/** The attempt stays open. A person's run keeps its rights, unless it is put off to a later time. */
function suspend(attempted: Run, run: Run, wait: Deferred, now: number): Run {
  const until = wait.children && wait.until === undefined ? undefined : timeOf(wait, now);
  const began = run.detail.suspended?.began ?? run.started_at ?? now;
  const { report, ...kept } = (until ?? now) > now ? run.detail : attempted.detail;
  const detail = { ...kept, suspended: { began, until: wait.children && until } };
  return wait.children ? forChildren(release({ ...run, detail }, now)) : release({ ...run, detail }, until);
}

/** These keep the next attempt from starting, and say nothing against the attempts that are over. */
const OF_NEXT_ATTEMPT: SkipReason[] = ["rejected", "unapproved", "instance_down"];

export function skip(run: Run, reason: SkipReason, now: number, blocked_by?: number): Run {
  const { had, failures, approval } = run.detail;
  if (failures && run.started_at === null && OF_NEXT_ATTEMPT.includes(reason)) {
    if (failures.length > 0) return asItEnded(run);
    if (had?.status === "success" || isFailure(had?.status))
      return cancel(run, (reason === "rejected" && approval?.answer?.by) || SCHEDULER, now);
    if (had) return end(run, "skipped", now, { ...calledOff(run.detail, now), reason, blocked_by });
  }
  return end(run, "skipped", now, { ...run.detail, reason, blocked_by });
}

/** A running attempt can only be asked; its worker ends the run once the work has really stopped. */
export function cancel(run: Run, by: string, now: number, stopping: "cancel" | "replace" = "cancel"): Run {
  const detail = { ...run.detail, cancelled_by: by };
  if (run.status === "running") return run.stopping === "cancel" ? run : { ...run, stopping, detail };
  return end(run, "cancelled", now, detail);
}

/** What `cancel_previous` does to a run. */
export const replacedBy = (run: Run, replaced_by: number | undefined, now: number): Run =>
  run.status === "queued" && !isSuspended(run)
    ? skip(run, "superseded", now, replaced_by)
    : cancel({ ...run, detail: { ...run.detail, replaced_by } }, SCHEDULER, now, "replace");

/** The wait for a report has run out. */
export function expire(run: Run, rules: Rules, now: number): Run {
  const error = ownError("no_report");
  return endAttempt(run, { status: "error", failure_class: "timeout", error }, rules, now);
}

export const succeed = (run: Run, { result, altered }: Produced, now: number): Run =>
  end(run, "success", now, result === undefined ? run.detail : withLast(run.detail, { result, altered }));

export function endAttempt(attempted: Run, ending: Ending, rules: Rules, now: number): Run {
  const { report, by_hand, forced, ...detail } = attempted.detail;
  const run = { ...attempted, lease_token: null, stopping: null, expires_at: null, detail };
  // Work that was done before the cancel reached it is still done.
  if (ending.status === "success") return succeed(run, ending, now);
  if (ending.status === "cancelled" || isCancelled(attempted)) return end(run, "cancelled", now, detail);
  switch (ending.status) {
    case "skipped":
      return end(run, "skipped", now, { ...detail, reason: "script", message: ending.message });
    case "awaiting": {
      const expires_at = (run.started_at ?? now) + (rules.timeout_seconds ?? AWAITING_SECONDS) * 1000;
      return {
        ...run,
        status: "awaiting",
        expires_at,
        detail: withLast(detail, { result: ending.result, altered: ending.altered }),
      };
    }
    case "paused": {
      const unstarted = undoBegin({ ...run, detail: { ...attempted.detail, report: undefined } }, rules);
      return hold({ ...unstarted, status: "paused" }, { kind: "breaker", name: ownName(run.team, ending.target) });
    }
    case "deferred":
      return suspend(attempted, run, ending, now);
    case "error":
      return fail(run, ending, rules, now);
  }
}

/** A run that was claimed and never began goes back to its place in the queue. */
export function handBack(claimed: Run, rules: Rules, now: number): Run {
  const { each, previous, suspended } = claimed.detail;
  const run = {
    ...undoBegin(claimed, rules),
    instance: each || suspended ? claimed.instance : (previous?.instance ?? null),
  };
  return isCancelled(claimed) ? end(run, "cancelled", now, run.detail) : release(run);
}

/** The latest attempt doesn't count. */
function undoBegin(run: Run, rules: Rules): Run {
  if (run.detail.suspended) return { ...run, lease_token: null, stopping: null };
  const attempt = run.attempt - 1;
  const expires_at = attempt === 0 ? deadline(run, rules.start_deadline_seconds) : null;
  return { ...run, attempt, started_at: null, lease_token: null, stopping: null, expires_at };
}

const isShutDown = (error: RunError): boolean => isOwnError(error, "shut_down");

/** How an attempt that may have been told to stop ends. A shutdown takes nothing from one that handed itself back. */
export function endingOf<Own extends Finished["ending"]>(stopped: Ending | null, own: Own): Ending | Own {
  const handed_back = own.status === "deferred" && stopped?.status === "error" && isShutDown(stopped.error);
  return handed_back ? own : (stopped ?? own);
}

function fail(run: Run, failure: Extract<Ending, { status: "error" }>, rules: Rules, now: number): Run {
  const { failure_class } = failure;
  const { result, altered } = failure.result === undefined ? (run.detail.last ?? {}) : failure;
  const error = fitError(failure.error);
  const detail = withLast(run.detail, { failure_class, error, result, altered });
  const failed = end(run, failure_class === "timeout" ? "timeout" : "error", now, detail);

  const { failures = [] } = detail;
  // A clean stop is no fault of the run, so work that may be repeated goes back at once, and no failure is counted.
  const { idempotent, retry } = rules;
  const repeatable = !detail.trial && (idempotent || (retry && retry.limit > 0 && retry.on.includes("lost")));
  if (repeatable && isShutDown(failure.error)) return release(shelve(failed, failures), now);
  const delay = detail.trial ? null : retryDelay(failure, failures, retry, idempotent);
  return delay === null ? failed : release(shelve(failed, [...failures, failure_class]), now + delay);
}

export type Requester = Pick<RunDetail, "requested_by" | "token_maker">;

/** A person's retry of an ended run: one more attempt, with a fresh count. Only a failure resumes its steps. */
export function retryByHand(ended: Run, by: Requester, now: number, forced?: true): Run {
  const run = shelve(ended, []);
  const { reason, blocked_by, awaits, message, cancelled_by, in_bulk, has_steps, deadline_from, ...kept } = run.detail;
  // An approval was for the attempts that are over.
  const approval = kept.approval && { version: kept.approval.version };
  const had = { status: ended.status, has_steps, progress: ended.detail.progress };
  const detail: RunDetail = { ...kept, ...by, approval, by_hand: true, forced, had, called_off_at: undefined };
  return release({ ...run, detail: had.status === "success" ? detail : { ...detail, has_steps } }, now);
}

/** The same for one of many, which queues behind what is waiting already. */
export function retryInTurn(ended: Run, by: Requester, now: number): Run {
  const run = retryByHand(ended, by, now);
  const { by_hand, forced, ...detail } = run.detail;
  return release({ ...run, detail: { ...detail, in_bulk: true } });
}

/** Moves the latest attempt out of the run's own fields, to make room for the next. */
function shelve(run: Run, failures: FailureClass[]): Run {
  const { last, progress, before_tick_since, ...detail } = run.detail;
  const previous = latestAttempt(run);
  const first = detail.first ?? (previous && { started_at: previous.started_at, instance: previous.instance });
  return { ...run, started_at: null, ended_at: null, detail: { ...detail, first, previous, failures } };
}

/** The reverse: the latest attempt is open to a verdict again. */
export function unshelve(run: Run): Run {
  const latest = latestAttempt(run);
  if (!latest) return run;
  const { instance, started_at, result, altered, reported_status, usage } = latest;
  const detail: RunDetail = { ...run.detail, last: { result, altered, reported_status, usage } };
  if (run.started_at === null) Object.assign(detail, { previous: undefined, failures: detail.failures?.slice(0, -1) });
  return { ...run, instance, started_at, ready_at: null, hold: null, detail };
}

export const isCancelled = ({ stopping }: Run): boolean => stopping === "cancel" || stopping === "replace";

export const withLast = (detail: RunDetail, last: RunDetail["last"]): RunDetail => ({
  ...detail,
  last: { ...detail.last, ...last },
});

export const withUsage = (run: Run, usage: ResourceUsage | undefined): Run =>
  usage ? { ...run, detail: withLast(run.detail, { usage }) } : run;

/** A catch-up is as late as its tick, and any other run counts from when it could first start. A retry has no deadline. */
export function deadline({ trigger, due_at, start_at, detail }: Run, seconds: number | null): number | null {
  if (seconds === null || detail.failures) return null;
  return (trigger === "catch_up" ? due_at : (detail.deadline_from ?? start_at)) + seconds * 1000;
}
