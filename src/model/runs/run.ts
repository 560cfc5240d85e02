import { randomInt } from "node:crypto";
import { writeJson } from "../json.ts";
import type { StepRecord } from "./attempt.ts";
import type { FailureClass } from "./retry.ts";

export const LIVE_STATUSES = ["queued", "running", "awaiting", "retrying", "paused"] as const;
export const ENDED_STATUSES = ["success", "error", "timeout", "cancelled", "skipped"] as const;
export const STATUSES = [...LIVE_STATUSES, ...ENDED_STATUSES] as const;
export type Status = (typeof STATUSES)[number];

export const TRIGGERS = ["schedule", "catch_up", "backfill", "manual", "enqueue", "start", "alert"] as const;
export type Trigger = (typeof TRIGGERS)[number];

/** Alerts have slots of their own, so that neither they nor jobs ever wait for the other. */
export type Lane = "jobs" | "alerts";

export const SKIP_REASONS = ["overlap", "queue_full", "duplicate", "expired", "superseded", "script"] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

/** What a called service posted to the status URL. */
export interface Report {
  status: string;
  message?: string;
  result?: unknown;
}

export interface Attempt {
  number: number;
  instance: string | null;
  status: Status;
  started_at: number;
  ended_at: number | null;
  failure_class?: FailureClass;
  error?: string;
  result?: unknown;
  reported_status?: string;
}

/** What most runs never have. It is stored as one JSON value, so the common row stays narrow. */
export interface RunDetail {
  requested_by?: string;
  trial?: true;
  backfill_id?: number;
  /** A person asked for the next attempt: it goes ahead of the queue and ignores the window. */
  by_hand?: true;
  reason?: SkipReason;
  /** The run that was in its way. */
  blocked_by?: number;
  message?: string;
  cancelled_by?: string;
  /** Told to stop, by a person or a timeout, and not yet gone. */
  stopping?: "cancel" | "timeout";
  /** The attempts that are over, once another may follow. */
  earlier?: Attempt[];
  /** How many of those a person's retry has written off. */
  forgiven?: number;
  /** How the attempt in the run's own fields went. */
  last?: Pick<Attempt, "failure_class" | "error" | "result" | "reported_status">;
  /** A verdict that arrived while the attempt was still running. */
  report?: Report;
  steps?: StepRecord[];
  dedupe_key?: string;
}

export interface Run {
  id: number;
  salt: number;
  schedule_id: number | null;
  script_id: string;
  trigger: Trigger;
  status: Status;
  due_at: number;
  created_at: number;
  /** JSON, or null for none. */
  params: string | null;
  /** The number of attempts so far. `instance` and `started_at` are of the latest, unless that is in `detail.earlier`. */
  attempt: number;
  instance: string | null;
  started_at: number | null;
  ended_at: number | null;
  detail: RunDetail;

  // The rest matters only until the run ends.
  /** The earliest start of the next attempt. */
  start_at: number;
  /** Its place in the queue; null while it is running, awaiting or held. */
  ready_at: number | null;
  hold: Hold | null;
  /** When it is skipped if still unstarted, or times out if still awaiting. */
  expires_at: number | null;
  /** The lease token of the process that is executing it. */
  owner: string | null;
  placement: string | null;
  /** Takes turns with its schedule's other runs. */
  serial: boolean;
  group_name: string | null;
}

/** What a run is parked behind, outside the queue: `turn:` a schedule's id, or the name of a script, group or target. */
export type Hold = `${"turn" | "script" | "group" | "breaker"}:${string}`;

export const hasEnded = (run: Pick<Run, "status">): boolean =>
  (ENDED_STATUSES as readonly string[]).includes(run.status);

/** Its work is under way, here or at a service. */
export const isExecuting = (run: Pick<Run, "status">): boolean => run.status === "running" || run.status === "awaiting";

export const processSalt = randomInt(2 ** 26);
export const NO_DETAIL: RunDetail = Object.freeze({});

export interface RunRequest {
  script_id: string;
  trigger: Trigger;
  due_at: number;
  params: string | null;
  start_at?: number;
  detail?: RunDetail;
}

/** A queued run of no schedule. It gets its id when it is stored. */
export function newRun(request: RunRequest, now: number): Run {
  const { start_at = request.due_at, detail = NO_DETAIL } = request;
  return {
    id: 0,
    salt: processSalt,
    schedule_id: null,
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
    detail,
    start_at,
    ready_at: queuePlace({ start_at, detail }),
    hold: null,
    expires_at: null,
    owner: null,
    placement: null,
    serial: false,
    group_name: null,
  };
}

export const queuePlace = (run: Pick<Run, "start_at" | "detail">): number => (run.detail.by_hand ? 0 : run.start_at);

export const paramsJson = (params: Record<string, unknown> = {}): string | null =>
  Object.keys(params).length === 0 ? null : writeJson(params);

export function attemptsOf(run: Run): Attempt[] {
  const { earlier = [], last } = run.detail;
  if (run.started_at === null) return earlier;
  const { attempt: number, instance, status, started_at, ended_at } = run;
  return [...earlier, { number, instance, status, started_at, ended_at, ...last }];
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

export const runIdIn = (uuid: string): number => Number.parseInt(uuid.slice(-12), 16);
