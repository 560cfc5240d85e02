// What a schedule has where it says nothing. The console reads this file too, so it must import nothing.

// All definitions share these, to save memory.
const NO_ITEMS = Object.freeze([]) as never[];
const NO_FIELDS: Record<string, never> = Object.freeze({});

/** A copy for the library's user, who may well add to an empty list or to empty params. */
export function unshared<T extends object>(definition: T): T {
  const copy = { ...definition } as Record<string, unknown>;
  for (const name in copy)
    if (copy[name] === NO_ITEMS) copy[name] = [];
    else if (copy[name] === NO_FIELDS) copy[name] = {};
  return copy as T;
}

/**
 * A definition is made by assigning to one of these. Objects that begin as this literal share one compact shape in V8,
 * whereas a copy of it, by a spread or otherwise, takes seven times the memory and is slow to read.
 */
export const scheduleDefaults = () => ({
  key: null,
  team: null,
  timezone_city: null,
  window_start: null,
  window_end: null,
  calendar: null,
  on_day_off: "skip" as const,
  jitter_seconds: 0,
  missed_limit: 100,
  grace_seconds: null,
  run_on_create: false,
  after: NO_ITEMS,
  when: "succeeded" as const,
  needs: NO_ITEMS,
  wait_for: null,
  params: NO_FIELDS,
  inputs: NO_FIELDS,
  approval: null,
  comment: null,
  tags: NO_ITEMS,
  is_active: true,
  overlap_policy: "skip" as const,
  queue_limit: 10,
  group: null,
  priority: null,
  partition: null,
  timeout_seconds: null,
  start_deadline_seconds: null,
  run_on: "one" as const,
  succeed_by: null,
  succeed_within_seconds: null,
  slow_after_seconds: null,
  external: false,
  retry_policy: "inherit" as const,
  retry_limit: null,
  retry_delay_seconds: null,
  retry_on: null,
  retry_on_statuses: null,
  retry_backoff: null,
  retry_max_delay_seconds: null,
  instance: null,
  labels: NO_ITEMS,
});

export const SCHEDULE_DEFAULTS = scheduleDefaults();

/** How the runs that a follower comes after must have ended. */
export const WHENS = ["succeeded", "failed", "ended"] as const;

/** A single tick is worth running late. Of repeated ones, the next comes soon enough. */
export const usualMissedPolicy = (kind: string | undefined): "last" | "skip" => (kind === "once" ? "last" : "skip");

type Overlap = { overlap_policy: "queue" | "skip"; queue_limit: number };

/**
 * A tick that meets an unfinished run can be left out. A delivery or a filled-in form can't, since no later run will
 * make up for it.
 */
export const usualOverlap = ({ kind, inputs }: { kind?: unknown; inputs?: unknown }): Overlap =>
  kind === "webhook" || (kind === "manual" && Object.keys(inputs ?? {}).length > 0)
    ? { overlap_policy: "queue", queue_limit: 1000 }
    : { overlap_policy: SCHEDULE_DEFAULTS.overlap_policy, queue_limit: SCHEDULE_DEFAULTS.queue_limit };

/** What a retry policy has where it says nothing. */
export const RETRY_DEFAULTS = {
  limit: 3,
  delay_seconds: 60,
  backoff: 2,
  on: ["transient", "no_response", "timeout", "lost", "unknown"],
} as const;

/** The fields that say how Tickwell starts a job. An external job has no use for them. */
export const STARTING_FIELDS =
  /^(params|inputs|approval|jitter_seconds|run_on_create|overlap_policy|queue_limit|group|start_deadline_seconds|instance|labels|run_on|priority|partition|needs|wait_for|after|retry_.*)$/;

/** Whether a schedule, as it was written, asks outright for a missed tick to run. The default of `once` doesn't count. */
export const asksCatchUp = ({ missed_policy }: { missed_policy?: unknown }): boolean =>
  missed_policy === "last" || missed_policy === "all" || missed_policy === "restart";
