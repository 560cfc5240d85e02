import type { Scope } from "../../model/access/access.ts";
import { groupBy, pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { timingOf } from "../../model/ticks/plan.ts";
import { byTeam } from "../../store/access/scope.ts";
import {
  eventsWaitingSince,
  runsExecutingSince,
  runsWaitingSince,
  ticksWaitingSince,
  type UnstartedTick,
} from "../../store/alerts/overdue-and-stuck.ts";
import { recentRuns } from "../../store/runs/history.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { startTime } from "../../timing/index.ts";
import type { Cluster } from "../cluster/cluster.ts";

// Troubles that no transaction causes: they only show as time passes.

/** For each team. */
export const MOST_FINDINGS = 1000;
const NOTICEABLE_MS = 60_000;
const RECENT = 20;
const STUCK = { skips: 3, samples: 3, times_usual: 3, beyond_usual_ms: 5 * 60_000 };

export interface Overdue {
  schedule: Schedule;
  due_at: number;
  /** When it could have started, jitter and window allowed for. */
  since: number;
  /** The run that waits for a slot; null if no instance has even taken the tick. */
  run_id: number | null;
}

/** Ticks and events' runs that nothing has started a minute after it could have: one for each schedule, the latest first. */
export async function findOverdue({ store }: Cluster, scope: Scope): Promise<Overdue[]> {
  const before = store.clock.now() - NOTICEABLE_MS;
  const waiting: UnstartedTick[] = [];
  for (const read of [ticksWaitingSince, runsWaitingSince, eventsWaitingSince])
    waiting.push(...(await byTeam(store, scope, MOST_FINDINGS, (share) => read(store, share, before, MOST_FINDINGS))));
  const schedules = await getSchedules(store, pluck(waiting, "schedule_id"));
  const found = new Map<number, Overdue>();
  for (const { schedule_id, due_at, start_at, run_id } of waiting) {
    const schedule = schedules.get(schedule_id);
    if (!schedule) continue;
    const since = run_id === null ? jittered(schedule, due_at) : start_at;
    if (since <= before) found.set(schedule_id, { schedule, due_at, since, run_id });
  }
  return [...found.values()].sort((a, b) => b.since - a.since);
}

function jittered(schedule: Schedule, tick: number): number {
  const { jitter_seconds } = schedule.definition;
  try {
    return jitter_seconds ? startTime(timingOf(schedule), tick, jitter_seconds, schedule.uuid) : tick;
  } catch {
    // A broken timing is the very reason that its tick waits.
    return tick;
  }
}

export interface Stuck {
  schedule: Schedule;
  run: Run;
  running_ms: number;
  /** The longest of its recent successes; null with too few to tell. */
  usual_ms: number | null;
  /** How many of the latest ticks were skipped for overlap while it ran. */
  skipped: number;
}

/** Runs far beyond their schedule's usual duration, or in the way of tick after tick: one for each schedule, longest first. */
export async function findStuck({ store }: Cluster, scope: Scope): Promise<Stuck[]> {
  const now = store.clock.now();
  const runs = (
    await byTeam(store, scope, MOST_FINDINGS, (share) =>
      runsExecutingSince(store, share, now - NOTICEABLE_MS, MOST_FINDINGS),
    )
  ).filter(({ detail }) => !detail.trial && !detail.watch);
  if (runs.length === 0) return [];
  const schedules = await getSchedules(store, pluck(runs, "schedule_id"));
  const history = groupBy(await recentRuns(store, [...schedules.keys()], RECENT), (run) => run.schedule_id);
  const found = new Map<number, Stuck>();
  for (const run of runs) {
    const schedule = schedules.get(run.schedule_id ?? 0);
    if (!schedule || found.has(schedule.id)) continue;
    const recent = history.get(schedule.id) ?? [];
    const durations = recent.flatMap(({ status, started_at, ended_at }) =>
      status === "success" ? (ended_at ?? 0) - (started_at ?? 0) : [],
    );
    const usual_ms = durations.length < STUCK.samples ? null : Math.max(...durations);
    const running_ms = now - (run.started_at ?? now);
    const skipped = recent.filter((each) => each.detail.blocked_by && each.created_at > now - running_ms).length;
    const slow =
      usual_ms !== null && running_ms >= Math.max(usual_ms * STUCK.times_usual, usual_ms + STUCK.beyond_usual_ms);
    // A job that always outlasts a few ticks is not stuck for doing so again.
    const blocking = skipped >= STUCK.skips && running_ms > 2 * Math.max(0, ...durations);
    if (slow || blocking) found.set(schedule.id, { schedule, run, running_ms, usual_ms, skipped });
  }
  return [...found.values()];
}
