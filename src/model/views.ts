import { z } from "zod";
import { KINDS, MISSED_POLICIES } from "../timing/spec.ts";
import { CHANGE_ACTIONS, CHANGE_ENTITIES } from "./change.ts";
import { EVENT_TYPES } from "./event.ts";
import { FAILURE_CLASSES, retryFields } from "./retry.ts";
import { SKIP_REASONS, STATUSES, TRIGGERS } from "./run.ts";
import { OVERLAP_POLICIES } from "./schedule.ts";

// What the API, the library and the console are given.

/** Ids are marked by being these very schemas: that is how the serializer finds them to show UUIDs instead. */
export const scheduleId = z.int().describe("A schedule's id; its UUID in v2");
export const runId = z.int().describe("A run's id; its UUID in v2");

export const time = z.iso.datetime();
const json = z.record(z.string(), z.unknown());
const words = z.string().nullable();

export const listOf = <T extends z.ZodType>(item: T) => z.object({ items: z.array(item), next_cursor: words });
export interface List<T> {
  items: T[];
  next_cursor: string | null;
}

export const runSummary = z.object({
  id: runId,
  uuid: z.uuid(),
  status: z.enum(STATUSES),
  trigger: z.enum(TRIGGERS),
  due_at: time,
  started_at: time.nullable().describe("Of the first attempt"),
  ended_at: time.nullable(),
  duration_ms: z.int().nullable().describe("Of the latest attempt"),
  attempt: z.int().describe("How many attempts it has had"),
  instance: words,
  requested_by: words,
  waiting_for: z.enum(["start_time", "slot", "turn", "max_concurrency", "breaker", "report"]).nullable(),
  next_attempt_at: time.nullable(),
  stop_requested: z.boolean(),
  reason: z.enum(SKIP_REASONS).nullable(),
  failure_class: z.enum(FAILURE_CLASSES).nullable(),
  error: words.describe("The first line of the latest attempt's error"),
});
export type RunSummary = z.output<typeof runSummary>;

const attemptView = z.object({
  number: z.int(),
  status: z.enum(STATUSES),
  instance: words,
  started_at: time,
  ended_at: time.nullable(),
  duration_ms: z.int().nullable(),
  failure_class: z.enum(FAILURE_CLASSES).nullable(),
  error: words,
  result: z.unknown(),
  reported_status: words,
});

const stepView = z.object({
  path: z.string(),
  id: words,
  script_id: z.string(),
  status: z.enum(["running", "success", "error", "skipped", "paused"]),
  attempt: z.int(),
  started_at: time,
  ended_at: time.nullable(),
  result: z.unknown(),
  error: words,
  log: words,
});

export const runView = runSummary.extend({
  schedule_id: scheduleId.nullable(),
  schedule_key: words,
  schedule_name: words,
  script_id: z.string(),
  created_at: time,
  params: json,
  trial: z.boolean(),
  dedupe_key: words,
  blocked_by: runId.nullable().describe("The run that was in its way"),
  cancelled_by: words,
  message: words.describe("Why it waits or was skipped, in a sentence"),
  reported_status: words,
  result: z.unknown(),
  attempts: z.array(attemptView),
  steps: z.array(stepView),
});
export type RunView = z.output<typeof runView>;

export const scheduleView = z.object({
  id: scheduleId,
  uuid: z.uuid(),
  version: z.int(),
  key: words,
  name: z.string(),
  script_id: z.string(),
  // These come only with an inline script, and only to those who have the `scripts` permission.
  command: z.union([z.string(), z.array(z.string())]).optional(),
  shell: z.string().optional(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  clean_env: z.boolean().optional(),
  stdin: z.string().optional(),
  user: z.string().optional(),
  success_exit_codes: z.array(z.int()).optional(),
  skip_exit_codes: z.array(z.int()).optional(),

  kind: z.enum(KINDS),
  preset: json,
  timezone: z.string(),
  timezone_city: words,
  window_start: words,
  window_end: words,
  jitter_seconds: z.int(),
  missed_policy: z.enum(MISSED_POLICIES),
  missed_limit: z.int(),
  grace_seconds: z.int().nullable(),
  run_on_create: z.boolean(),
  params: json,
  comment: words,
  tags: z.array(z.string()),
  is_active: z.boolean(),
  overlap_policy: z.enum(OVERLAP_POLICIES),
  queue_limit: z.int(),
  group: words,
  timeout_seconds: z.int().nullable(),
  start_deadline_seconds: z.int().nullable(),
  ...retryFields.required().shape,
  instance: words,
  labels: z.array(z.string()),

  state: z.enum(["active", "inactive", "paused", "deleted"]),
  pause: z.object({ by: z.string(), at: time, until: time.nullable(), note: words }).nullable(),
  owner: words.describe("The set of files that owns it; it is edited there"),
  source: words.describe("The file that it comes from"),
  anchor: time.nullable(),
  script_missing: z.boolean(),
  pin_unknown: z.boolean().describe("No instance that fits its pin and labels has ever been seen"),
  timing_error: words,
  description: z.string().describe("The timing in words"),
  next_at: time.nullable(),
  last_run: runSummary.nullable(),
  active_run: runSummary.nullable(),
  recent_runs: z.array(runSummary),
  created_at: time,
  updated_at: time,
  deleted_at: time.nullable(),
});
export type ScheduleView = z.output<typeof scheduleView>;

export const scheduleList = listOf(scheduleView).extend({
  total: z.int().nullable().describe("How many match; on the first page only"),
});
export type ScheduleList = z.output<typeof scheduleList>;

export const scheduleSnapshot = scheduleView.extend({
  preview: z.array(time),
  warnings: z.array(z.string()),
  server_time: time,
});
export type ScheduleSnapshot = z.output<typeof scheduleSnapshot>;

export const previewView = z.object({
  preview: z.array(time),
  catch_up: z.array(time).optional(),
  timezone: z.string(),
  description: z.string(),
  warnings: z.array(z.string()),
  notes: z.array(z.object({ at: time, message: z.string() })),
});
export type PreviewView = z.output<typeof previewView>;

export const backfillView = z.object({ ticks: z.array(time), runs: z.array(runSummary), dry_run: z.boolean() });
export type BackfillView = z.output<typeof backfillView>;

export const eventView = z.object({
  type: z.enum(EVENT_TYPES),
  at: time,
  reason: words,
  message: z.string(),
  due_at: time.nullable().describe("For `missed`, the first tick"),
  last_due_at: time.nullable().describe("For `missed`, the last tick"),
  count: z.int().nullable().describe("For `missed`, the number of ticks"),
  run_id: runId.nullable(),
});
export type EventView = z.output<typeof eventView>;

export const changeView = z.object({
  at: time,
  actor: z.string(),
  action: z.enum(CHANGE_ACTIONS),
  entity: z.enum(CHANGE_ENTITIES),
  entity_id: words.describe("For anything but a schedule or a run"),
  schedule_id: scheduleId.nullable(),
  run_id: runId.nullable(),
  fields: z.array(z.object({ field: z.string(), old: z.unknown(), new: z.unknown() })),
});
export type ChangeView = z.output<typeof changeView>;

export const scriptView = z.object({
  id: z.string(),
  type: z.enum(["shell", "module", "function", "http", "sql", "email", "steps"]),
  title: words,
  description: words,
  params: json.nullable().describe("A JSON Schema"),
  origin: words.describe("A file's path, `library` or `built-in`; null if it was stored through the API"),
  editable: z.boolean(),
  version: z.int().nullable(),
  definition: json.nullable().describe("Of a stored script, and only with the `scripts` permission"),
});
export type ScriptView = z.output<typeof scriptView>;

export const fileProblemView = z.object({ file: z.string(), line: z.int().nullable(), message: z.string() });

export const instanceView = z.object({
  name: z.string(),
  status: z.enum(["up", "stopped", "lost"]),
  version: z.string(),
  labels: z.array(z.string()),
  scheduling: z.boolean(),
  http: z.boolean(),
  concurrency: z.int(),
  running: z.int(),
  started_at: time,
  last_seen_at: time,
  /** Whether it is the one that answered. */
  current: z.boolean(),
  file_errors: z.array(fileProblemView),
});
export type InstanceView = z.output<typeof instanceView>;

export const breakerView = z.object({
  target: z.string(),
  state: z.enum(["closed", "open", "probing"]),
  failures: z.int(),
  opened_at: time.nullable(),
  probe_at: time.nullable(),
});
export type BreakerView = z.output<typeof breakerView>;

export const importView = z.object({
  dry_run: z.boolean(),
  schedules: z.array(
    z.object({
      key: z.string(),
      name: z.string(),
      action: z.enum(["create", "update", "unchanged"]),
      is_active: z.boolean(),
      timezone: z.string(),
      description: z.string(),
      preview: z.array(time),
    }),
  ),
  scripts: z.array(z.object({ id: z.string(), type: z.string() })),
  warnings: z.array(fileProblemView),
});
export type ImportView = z.output<typeof importView>;
