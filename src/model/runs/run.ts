// This folder has the run and its rules. lifecycle.ts changes its status, overlap.ts decides whether it may start
// beside its schedule's other runs, and lanes.ts, order.ts and limits.ts decide which queued run starts next.

import { randomInt } from "node:crypto";
import { ownName, ownNameOrNull } from "../access/teams.ts";
import { writeJson } from "../json.ts";
import type { RunDetail } from "./detail.ts";
import { type AttemptRecord, ENDED_STATUSES, type Status, type Trigger } from "./terms.ts";

export * from "./terms.ts";

export interface Run {
  id: number;
  salt: number;
  schedule_id: number | null;
  team: string | null;
  script_id: string;
  trigger: Trigger;
  status: Status;
  due_at: number;
  created_at: number;
  /** JSON, or null for none. */
  params: string | null;
  /** The number of attempts so far. `instance` and `started_at` are of the latest, unless that is `detail.previous`. */
  attempt: number;
  instance: string | null;
  started_at: number | null;
  ended_at: number | null;
  /** Null if the run has its script's priority. */
  priority: number | null;
  partition: string | null;
  detail: RunDetail;

  // The rest matters only until the run ends.
  /** The earliest start of the next attempt. */
  start_at: number;
  /** Its place in the queue; null while it is running, awaiting or held. */
  ready_at: number | null;
  hold: Hold | null;
  /** Why it has been told to stop, while it has not stopped yet. `replace` is a cancel by `cancel_previous`. */
  stopping: "cancel" | "replace" | "timeout" | null;
  /** When it is skipped if still unstarted, or times out if still awaiting. */
  expires_at: number | null;
  /** The lease token of the process that is executing it. */
  lease_token: string | null;
  placement: string | null;
  /** Whether it must wait until its schedule's earlier runs have ended. */
  serial: boolean;
  group_name: string | null;
}

/** The rows of the gate's table, in model/gate/gate.ts. */
export type WaitKind =
  | "children"
  | "backoff"
  | "breaker"
  | "alert"
  | "successor"
  | "flow"
  | "pause"
  | "approval"
  | "upstream"
  | "window"
  | "start_time"
  | "freeze"
  | "condition"
  | "turn"
  | "group";

/** The key that a run is parked behind, outside the queue. The kind's rule says what the name means. */
export interface Hold {
  kind: WaitKind;
  name: string;
  /** A copy of the rule's `stands_aside`. */
  aside?: true;
}

/** As it is compared: each team has keys of its own. */
export const dedupeKeyOf = ({ team, detail }: Run): string | undefined =>
  detail.dedupe_key && ownName(team, detail.dedupe_key);

export const hasEnded = (run: Pick<Run, "status">): boolean =>
  (ENDED_STATUSES as readonly string[]).includes(run.status);

export const isFailure = (status: Status | undefined): boolean => status === "error" || status === "timeout";

/** Its work is under way, here or at a service. */
export const isExecuting = (run: Pick<Run, "status">): boolean => run.status === "running" || run.status === "awaiting";

export const processSalt = randomInt(2 ** 26);
export const NO_DETAIL: RunDetail = Object.freeze({});

export function isBare(detail: RunDetail): boolean {
  for (const _ in detail) return false;
  return true;
}

export interface RunRequest {
  team?: string | null;
  script_id: string;
  trigger: Trigger;
  due_at: number;
  params: string | null;
  start_at?: number;
  detail?: RunDetail;
  priority?: number | null;
  partition?: string | null;
}

/** A queued run of no schedule. It gets its id when it is stored. */
export function newRun(request: RunRequest, now: number): Run {
  const { start_at = request.due_at, detail = NO_DETAIL } = request;
  return {
    id: 0,
    salt: processSalt,
    schedule_id: null,
    team: request.team ?? null,
    script_id: request.script_id,
    trigger: request.trigger,
    status: "queued",
    due_at: request.due_at,
    created_at: now,
    params: request.params,
    attempt: 0,
    instance: null,
    started_at: null,
    ended_at: null,
    priority: request.priority ?? null,
    partition: ownNameOrNull(request.team ?? null, request.partition ?? null),
    detail,
    start_at,
    ready_at: queuePlace({ start_at, detail }),
    hold: null,
    stopping: null,
    expires_at: null,
    lease_token: null,
    placement: null,
    serial: false,
    group_name: null,
  };
}

/**
 * For the steps that every run takes. A spread would give the copy a shape of its own, and each new shape makes the
 * JavaScript engine compile the hot path again.
 */
export const copyRun = (run: Run): Run => ({
  id: run.id,
  salt: run.salt,
  schedule_id: run.schedule_id,
  team: run.team,
  script_id: run.script_id,
  trigger: run.trigger,
  status: run.status,
  due_at: run.due_at,
  created_at: run.created_at,
  params: run.params,
  attempt: run.attempt,
  instance: run.instance,
  started_at: run.started_at,
  ended_at: run.ended_at,
  priority: run.priority,
  partition: run.partition,
  detail: run.detail,
  start_at: run.start_at,
  ready_at: run.ready_at,
  hold: run.hold,
  stopping: run.stopping,
  expires_at: run.expires_at,
  lease_token: run.lease_token,
  placement: run.placement,
  serial: run.serial,
  group_name: run.group_name,
});

/** A run that a person asked for goes ahead of every priority. */
export const BY_HAND = 1000;

export const priorityOf = (run: Run, script?: { priority?: number }): number =>
  run.detail.by_hand ? BY_HAND : (run.priority ?? script?.priority ?? 0);

/** A run that a tick waits for joins the back of its line, so that a long catch-up can't keep a slot from a short one. */
export const queuePlace = ({ start_at, detail }: Pick<Run, "start_at" | "detail">): number =>
  detail.by_hand ? 0 : Math.max(start_at, detail.before_tick_since ?? start_at);

export const paramsJson = (params: Record<string, unknown> = {}): string | null =>
  Object.keys(params).length === 0 ? null : writeJson(params);

export function latestAttempt(run: Run): AttemptRecord | undefined {
  if (run.started_at === null) return run.detail.previous;
  const { attempt: number, instance, status, started_at, ended_at } = run;
  return { number, instance, status, started_at, ended_at, ...run.detail.last };
}

export const firstAttempt = (run: Run): RunDetail["first"] =>
  run.detail.first ??
  (run.detail.suspended ? { started_at: run.detail.suspended.began, instance: run.instance } : latestAttempt(run));

/** It has started, and waits to go on with the same attempt: in a `sleep`, for its children, or after `RetryLater`. */
export const isSuspended = (run: Pick<Run, "status" | "attempt">): boolean =>
  run.status === "queued" && run.attempt > 0;

/** All of a run's attempts, given those that are stored apart from it. */
export function attemptsOf(run: Run, stored: AttemptRecord[] = []): AttemptRecord[] {
  const latest = latestAttempt(run);
  return latest ? [...stored.filter(({ number }) => number < latest.number), latest] : [];
}

/**
 * A version 7 UUID made of the creation time, the creating process's random salt and the id. It needs no column and no
 * index, and a restored or cloned database that reuses an id still gives a new idempotency key.
 */
export function runUuid(run: Pick<Run, "id" | "salt" | "created_at">): string {
  const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, "0");
  const time = hex(run.created_at, 12);
  const [high, low] = [0x7000 | (run.salt >> 14), 0x8000 | (run.salt & 0x3fff)];
  return `${time.slice(0, 8)}-${time.slice(8)}-${hex(high, 4)}-${hex(low, 4)}-${hex(run.id, 12)}`;
}

/** Names one execution. The number alone would not: an attempt that a breaker paused starts again with the same. */
export const attemptKey = ({ id, attempt, started_at }: Pick<Run, "id" | "attempt" | "started_at">): string =>
  `${id}-${attempt}-${started_at}`;

export const runIdIn = (uuid: string): number => Number.parseInt(uuid.slice(-12), 16);
