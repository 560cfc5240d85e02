import { z } from "zod";
import { FAILURE_CLASSES } from "../runs/retry.ts";
import { SKIP_REASONS, STATUSES, TRIGGERS } from "../runs/run.ts";
import { hostView } from "./cluster.ts";
import { json, runId, scheduleId, time, words } from "./common.ts";

const usage = z
  .object({ cpu_ms: z.int().nullable(), peak_memory_bytes: z.int().nullable() })
  .nullable()
  .describe("What all of an attempt's processes have used so far. Null where it could not be measured");

export const runSummary = z.object({
  id: runId,
  uuid: z.uuid(),
  status: z.enum(STATUSES),
  trigger: z.enum(TRIGGERS),
  due_at: time,
  started_at: time.nullable().describe("Of the first attempt"),
  ended_at: time.nullable(),
  duration_ms: z.int().nullable().describe("Of the latest attempt"),
  usage: usage.describe("Of the latest attempt"),
  attempt: z.int().describe("How many attempts it has had"),
  instance: words,
  requested_by: words,
  waiting_for: z
    .enum([
      "start_time",
      "window",
      "instance",
      "slot",
      "turn",
      "max_concurrency",
      "rate_limit",
      "breaker",
      "approval",
      "upstream",
      "children",
      "backoff",
      "pause",
      "freeze",
      "condition",
      "report",
      "ping",
    ])
    .nullable(),
  next_attempt_at: time.nullable(),
  stop_requested: z.boolean(),
  each: z.boolean().describe("One of the runs that a tick gives to each instance. They share `due_at`"),
  instance_silent: z.boolean().describe("It is running on an instance that is not answering"),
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
  usage,
  failure_class: z.enum(FAILURE_CLASSES).nullable(),
  error: words,
  result: z.unknown(),
  reported_status: words,
  possibly_running: z.boolean().describe("Its function ignored being stopped, and was left behind"),
});

const stepView = z.object({
  path: z.string(),
  id: words,
  script_id: z.string(),
  kind: z.enum(["script", "step", "sleep", "children"]).describe("A script that `steps` lists, or a function's call"),
  until: time.nullable().describe("When a sleep ends"),
  status: z.enum(["running", "success", "error", "skipped", "paused"]),
  attempt: z.int(),
  started_at: time,
  ended_at: time.nullable(),
  result: z.unknown(),
  error: words,
  log: words,
});

export const lastCheck = z
  .object({ at: time, status: z.enum(["passed", "not_yet", "broken"]), said: z.string() })
  .optional()
  .describe("Of `wait_for`");

const approvalView = z.object({
  version: z.int().describe("Send it with an answer, which then counts only for what was shown"),
  asked_at: time,
  role: words,
  labels: z.record(z.string(), z.string()).describe("What people call each param: its title, or else its name"),
  expires_at: time.nullable().describe("While it waits: when it will be skipped"),
  answer: z.object({ approved: z.boolean(), by: z.string(), at: time, note: words }).nullable(),
});

export const runView = runSummary.extend({
  schedule_id: scheduleId.nullable(),
  schedule_key: words,
  schedule_name: words,
  /** Its schedule's. */
  timezone: words,
  script_id: z.string(),
  created_at: time,
  params: json.describe("A secret one is `***`"),
  retry_asks_for: z.array(z.string()).describe("The secret params that a retry must be given again"),
  meta: json.nullable(),
  trial: z.boolean(),
  approval: approvalView.nullable(),
  left_out: z.array(hostView).describe("With `each`: up to 20 of the instances that got no run of this tick"),
  dedupe_key: words,
  priority: z.int().nullable().describe("Null if it is its script's"),
  partition: words,
  backfill_id: z.int().nullable(),
  parent_id: runId.nullable().describe("The run whose `children` call enqueued it"),
  progress: z
    .object({ done: z.number(), total: z.number().nullable(), note: words })
    .nullable()
    .describe("What its function last said, or how many of its children have ended"),
  flow_id: runId.nullable().describe("The first run of its flow"),
  team: words,
  blocked_by: runId.nullable().describe("The run that was in its way, or the upstream run at fault"),
  cancelled_by: words,
  retry_stopped: z.boolean().describe("A person's retry was stopped, so its status is the one that it had before"),
  replaced_by: runId.nullable().describe("The run for which cancel_previous stopped it"),
  dismissed_by: words.describe("Who took its failure off what needs attention"),
  message: words.describe("Why it waits or was skipped, in a sentence"),
  last_check: lastCheck,
  event: json.optional().describe("The delivery or the check that started it. Lists leave it out"),
  reported_status: words,
  result: z.unknown(),
  attempts: z.array(attemptView),
  steps: z.array(stepView).describe("In a list of runs, steps come without their `result` and `log`"),
});
export type RunView = z.output<typeof runView>;

export const missedRunView = runView.extend({
  missed_ticks: z
    .object({ run: z.int(), left_out: z.int() })
    .describe("How many of the missed ticks got a run, and how many did not. None of them needs attention now"),
});
export type MissedRunView = z.output<typeof missedRunView>;

export const logPart = z.object({
  text: z.string(),
  draft: z.string().describe("The unfinished line after `text`. It may yet be redrawn, so the next part has it again"),
  start: z.string().nullable().describe("Send it as `before` to get what precedes. Null at the log's beginning"),
  cursor: z.string().nullable().describe("Send it back to get what follows"),
  more: z.boolean().describe("Whether more can be read at once"),
});
export type LogPart = z.output<typeof logPart>;
