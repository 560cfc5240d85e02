import type { Rules } from "../../model/runs/lifecycle.ts";
import { resolveRetry } from "../../model/runs/retry.ts";
import type { Run } from "../../model/runs/run.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import type { Cluster } from "../cluster/cluster.ts";

/**
 * Gathers what a run's schedule, script and settings say now. A schedule that is off or paused, or that has another
 * script by now, gives no new retries.
 */
export function rulesFor({ catalog, settings }: Cluster, run: Run, schedule: Schedule | undefined): Rules {
  const script = catalog.summary(run.script_id, run.team);
  const definition = schedule?.definition;
  const retries = !schedule || (isTicking(schedule) && definition?.script_id === run.script_id);
  const retry = resolveRetry(definition, script, run.trigger === "alert" ? ALERT_RETRY : settings.retry);
  return {
    retry: retry && !retries ? { ...retry, limit: 0 } : retry,
    idempotent: retries && script?.idempotent === true,
    timeout_seconds: definition?.timeout_seconds ?? script?.timeout_seconds ?? null,
    start_deadline_seconds: definition?.start_deadline_seconds ?? null,
    success_statuses: script?.success_statuses ?? [],
    error_statuses: script?.error_statuses ?? [],
  };
}

// Unless its script says otherwise, an alert outlasts about two hours without its mail server.
const ALERT_RETRY = { retry_limit: 8, retry_delay_seconds: 30 };
