import { awaitsApproval } from "../../engine/alerts/approvals.ts";
import { secretNamesOfScript } from "../../engine/secrets/params.ts";
import { startOf } from "../../language/clip.ts";
import { type Text, text } from "../../language/text.ts";
import { givenName } from "../../model/access/teams.ts";
import { iso, isoOrNull } from "../../model/fields.ts";
import { flowOf } from "../../model/flows/follow.ts";
import { readJson } from "../../model/json.ts";
import { pluck } from "../../model/lists.ts";
import type { StepRecord } from "../../model/runs/attempt.ts";
import { viewHost } from "../../model/runs/each.ts";
import { errorIn } from "../../model/runs/error-words.ts";
import type { Usage } from "../../model/runs/limits.ts";
import { isStoppedRetry } from "../../model/runs/outcome.ts";
import {
  type AttemptRecord,
  attemptsOf,
  firstAttempt,
  hasEnded,
  latestAttempt,
  type Run,
  runUuid,
} from "../../model/runs/run.ts";
import { labelsOf } from "../../model/schedules/inputs.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { hideParams } from "../../model/secrets/params.ts";
import type { RunSummary, RunView } from "../../model/views/runs.ts";
import { stoppedRetryWords } from "../../model/why/run.ts";
import { skipNote } from "../../model/why/skips.ts";
import { storedAttempts, storedSteps } from "../../store/runs/attempts.ts";
import { countUnfinishedChildren } from "../../store/runs/children.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { eventsOfRuns } from "../../store/triggers/webhooks.ts";
import { concealAlert } from "../alerts/conceal.ts";
import type { Context } from "../context.ts";
import { missingScriptWarning } from "../scripts/missing.ts";
import { viewCheck } from "../triggers/views.ts";
import { secretsToAskFor } from "./params.ts";
import { type QueueWait, silenceWords, silentLease, usageFor, waitInQueue } from "./waiting.ts";

const MAX_HEADLINE = 500;

function waitingFor(run: Run, wait: QueueWait | null): RunSummary["waiting_for"] {
  if (hasEnded(run) || run.status === "running") return null;
  if (run.status === "awaiting") return run.detail.watch ? "ping" : "report";
  return wait?.cause ?? null;
}

const durationOf = ({ started_at, ended_at }: AttemptRecord): number | null =>
  ended_at === null ? null : ended_at - started_at;

export function summarizeRun(
  context: Context,
  run: Run,
  schedule?: Schedule,
  wait = waitInQueue(context, run, schedule),
): RunSummary {
  const latest = latestAttempt(run);
  const waiting_for = waitingFor(run, wait);
  // A retry that waits for approval has no time yet.
  const timed = run.status === "retrying" && waiting_for !== "approval";
  const headline = latest?.error && errorIn(context.language, latest.error).split("\n", 1)[0];
  return {
    id: run.id,
    uuid: runUuid(run),
    status: run.status,
    trigger: run.trigger,
    due_at: iso(run.due_at),
    started_at: isoOrNull(firstAttempt(run)?.started_at),
    ended_at: isoOrNull(run.ended_at),
    duration_ms: latest ? durationOf(latest) : null,
    usage: latest?.usage ?? null,
    attempt: run.attempt,
    instance: run.instance,
    requested_by: run.detail.requested_by ?? null,
    waiting_for,
    next_attempt_at: isoOrNull(wait?.until ?? (timed ? run.start_at : null)),
    stop_requested: run.stopping !== null,
    each: run.detail.each === true,
    instance_silent: silentLease(context, run) !== undefined,
    reason: run.detail.reason ?? null,
    failure_class: latest?.failure_class ?? null,
    error: headline === undefined ? null : startOf(headline, MAX_HEADLINE),
  };
}

/** Why it was skipped, or what else there is to say of it. */
export function explainRun(run: Run): Text | null {
  if (latestAttempt(run)?.possibly_running)
    return text(
      "Its function did not stop when asked, and may still be running.",
      "Функция не остановилась по сигналу и, возможно, ещё выполняется.",
    );
  if (run.detail.watch && run.status === "awaiting")
    return run.detail.watch.started
      ? text(
          "It has started elsewhere, and has not pinged its end yet.",
          "Задача началась и ещё не сообщила о завершении.",
        )
      : text("Waits for the job to call its ping address.", "Ждёт сигнала от задачи.");
  return skipNote(run) ?? (run.status === "success" ? stoppedRetryWords(run) : null);
}

/** What is stored apart from a run. A new one has none of it. */
interface Read {
  earlier?: AttemptRecord[];
  steps?: StepRecord[];
  usage?: Map<string, Usage>;
  /** How many of its children are unfinished. */
  unfinished?: number;
  event?: string;
}

export function viewRun(
  context: Context,
  run: Run,
  schedule?: Schedule,
  { earlier, event, steps = [], usage, unfinished = 0 }: Read = {},
): RunView {
  const { cluster, language } = context;
  const { detail } = run;
  const wait = waitInQueue(context, run, schedule, usage);
  const missing = run.status === "queued" ? missingScriptWarning(cluster.catalog, run) : null;
  const attempts = attemptsOf(run, earlier);
  return concealAlert(context, {
    // If a spread came first, V8 would give each view a shape of its own, and take forty times as long to make it.
    schedule_id: run.schedule_id,
    ...summarizeRun(context, run, schedule, wait),
    schedule_key: schedule?.definition.key ?? null,
    schedule_name: schedule?.definition.name ?? null,
    timezone: schedule?.definition.timezone ?? null,
    script_id: run.script_id,
    created_at: iso(run.created_at),
    params: run.params === null ? {} : hideParams(readJson(run.params), secretNamesOfScript(cluster.catalog, run)),
    retry_asks_for: secretsToAskFor(run, schedule),
    meta: detail.meta ?? null,
    trial: detail.trial ?? false,
    approval: viewApproval(context, run, schedule),
    left_out: (detail.left_out ?? []).map((host) => viewHost(host, language)),
    dedupe_key: detail.dedupe_key ?? null,
    priority: run.priority,
    partition: run.partition && givenName(run.team, run.partition),
    backfill_id: detail.backfill_id ?? null,
    team: run.team,
    parent_id: detail.parent?.id ?? null,
    progress: detail.children
      ? { done: Math.max(0, detail.children - unfinished), total: detail.children, note: null }
      : (detail.progress ?? null),
    flow_id: flowOf(run),
    blocked_by: detail.blocked_by ?? null,
    replaced_by: run.status === "cancelled" ? (detail.replaced_by ?? null) : null,
    dismissed_by: detail.dismissed_by ?? null,
    cancelled_by: detail.cancelled_by ?? null,
    retry_stopped: isStoppedRetry(run),
    message:
      (missing ?? wait?.words?.() ?? silenceWords(context, run, schedule) ?? explainRun(run))?.[language] ?? null,
    ...viewCheck(context, detail.check?.last),
    ...(event && { event: readJson(event) }),
    reported_status: attempts.at(-1)?.reported_status ?? null,
    result: attempts.at(-1)?.result ?? null,
    attempts: attempts.map((attempt) => ({
      number: attempt.number,
      status: attempt.status,
      instance: attempt.instance,
      started_at: iso(attempt.started_at),
      ended_at: isoOrNull(attempt.ended_at),
      duration_ms: durationOf(attempt),
      usage: attempt.usage ?? null,
      failure_class: attempt.failure_class ?? null,
      error:
        attempt.error === undefined || attempt.status === "cancelled" ? null : errorIn(context.language, attempt.error),
      result: attempt.result ?? null,
      reported_status: attempt.reported_status ?? null,
      possibly_running: attempt.possibly_running ?? false,
    })),
    steps: steps.map((step) => viewStep(context, step)),
  });
}

function viewApproval({ cluster }: Context, run: Run, schedule: Schedule | undefined): RunView["approval"] {
  const { version = 0, asked, answer } = run.detail.approval ?? {};
  const waits = awaitsApproval(run);
  if (!asked || !(waits || answer || run.detail.reason === "unapproved")) return null;
  return {
    version,
    asked_at: iso(asked.at),
    role: asked.role ?? null,
    labels: labelsOf(
      readJson(run.params ?? "{}"),
      schedule?.definition ?? { inputs: {} },
      cluster.catalog.summary(run.script_id, run.team)?.params,
    ),
    expires_at: waits ? isoOrNull(run.expires_at) : null,
    answer: answer ? { ...answer, at: iso(answer.at), note: answer.note ?? null } : null,
  };
}

function viewStep({ language }: Context, step: StepRecord): RunView["steps"][number] {
  const { path, id, script_id, kind = "script", status, attempt, result = null, error = null, log = null } = step;
  const times = { started_at: iso(step.started_at), ended_at: isoOrNull(step.ended_at), until: isoOrNull(step.until) };
  return {
    path,
    id,
    script_id,
    kind,
    status,
    attempt,
    ...times,
    result,
    error: error && errorIn(language, error),
    log,
  };
}

/** With `output`, steps come with their results and logs. */
export async function viewRuns(context: Context, runs: Run[], output = false): Promise<RunView[]> {
  const schedules = await getSchedules(context.cluster.store, pluck(runs, "schedule_id"));
  const attempts = await storedAttempts(context.cluster.store, runs);
  const steps = await storedSteps(context.cluster.store, runs, { output });
  const usage = await usageFor(context, runs);
  const parents = runs.filter((run) => run.detail.children);
  const unfinished = await countUnfinishedChildren(context.cluster.store, pluck(parents, "id"));
  const events = await eventsOfRuns(context.cluster.store, output ? runs : []);
  return runs.map((run) =>
    viewRun(context, run, schedules.get(run.schedule_id ?? 0), {
      earlier: attempts.get(run.id),
      event: events.get(run.id),
      steps: steps.get(run.id),
      usage,
      unfinished: unfinished.get(run.id),
    }),
  );
}

export const showRun = async (context: Context, run: Run): Promise<RunView> =>
  (await viewRuns(context, [run], true))[0] as RunView;
