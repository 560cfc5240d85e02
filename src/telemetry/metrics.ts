import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Signals } from "../model/cluster/signals.ts";
import { ENDED_STATUSES, type Status } from "../model/runs/run.ts";
import { VERSION } from "../model/version.ts";

const LATENESS_BUCKETS = [0.005, 0.025, 0.1, 0.25, 1, 5, 15, 60, 300, 3600];
const DURATION_BUCKETS = [0.01, 0.1, 1, 5, 15, 60, 300, 900, 3600, 14_400];
const DRAIN_MS = 1000;

const GAUGES = {
  task_running: "Attempts running on this instance.",
  task_abandoned: "Library functions on this instance that ignored being stopped, and have not returned yet.",
  task_slots: "How many attempts this instance may run at once.",
  planner_last_pass_age_seconds: "Time since this instance's planner last completed a pass.",
  database_up: "Whether the database answered during this scrape.",
  queue_depth: "Runs in the cluster that could start now, and have not.",
  schedules_unlisted: "Active schedules that have no timestamps here, because there are too many.",
  breakers_open: "Open circuit breakers in the cluster.",
  oldest_due_tick_age_seconds: "How long the oldest tick in the cluster has waited for an instance to take it.",
};

type Labelled = { script_id: string; team: string | null };

/** Work that has no team has no such label, so its series are the same with teams as without. */
const labelsOf = ({ script_id, team }: Labelled) => (team === null ? { class: script_id } : { class: script_id, team });

/** What is read at each scrape. A gauge that can't be read now is left out. */
export interface Readings {
  /** Of the active schedules. */
  scripts: Labelled[];
  schedules: {
    id: number;
    key: string | null;
    team: string | null;
    next_at: number | null;
    succeeded_at: number | null;
  }[];
  gauges: Partial<Record<keyof typeof GAUGES, number>>;
}

/** Counts what the engine announces from now on. Gives the function that renders a scrape. */
export function createMetrics(signals: Signals): (readings: Readings) => Promise<string> {
  const registry = new Registry();
  const named = (name: string, help: string) => ({ name: `scheduler_${name}`, help, registers: [registry] });
  const runs = new Counter({
    ...named("task_runs_total", "Runs that ended on this instance, by script and status."),
    labelNames: ["class", "status", "team"],
  });
  const missed = new Counter(named("ticks_missed_total", "Ticks that this instance recorded as missed."));
  const lateness = new Histogram({
    ...named("task_start_lateness_seconds", "How long after its time a tick's run started, jitter apart."),
    buckets: LATENESS_BUCKETS,
  });
  const duration = new Histogram({
    ...named("task_duration_seconds", "How long attempts took, by script."),
    labelNames: ["class", "team"],
    buckets: DURATION_BUCKETS,
  });
  const timestamp = (name: string, help: string): Gauge =>
    new Gauge({ ...named(`schedule_${name}_timestamp_seconds`, help), labelNames: ["schedule", "team"] });
  const last_success = timestamp("last_success", "When a run of the schedule last succeeded, or 0 if none has.");
  const next_tick = timestamp("next_tick", "The schedule's first tick that no instance has taken yet.");
  const schedule_runs = new Counter({
    ...named("schedule_runs_total", "The schedule's runs that ended on this instance, by status."),
    labelNames: ["schedule", "status", "team"],
  });
  const schedule_seconds = new Counter({
    ...named("schedule_run_seconds_total", "How long the last attempts of those runs took."),
    labelNames: ["schedule", "team"],
  });
  /** By id, because a schedule's key, and whether it is listed at all, are known only at a scrape. */
  const bySchedule = new Map<number, { runs: Partial<Record<Status, number>>; seconds: number }>();
  const gauges = Object.entries(GAUGES).map(
    ([name, help]) => [name as keyof typeof GAUGES, new Gauge(named(name, help))] as const,
  );
  new Gauge({ ...named("build_info", "Tickwell's version."), labelNames: ["version"] }).set({ version: VERSION }, 1);

  // A burst of starts only notes its figures; they are counted once it is over.
  let notes: (() => void)[] = [];
  const drain = (): void => {
    for (const count of notes) count();
    notes = [];
  };
  const later = (count: () => void): void => {
    if (notes.push(count) === 1) setTimeout(drain, DRAIN_MS).unref();
  };

  signals.on("attempt_started", ({ run, started_at = run.started_at }) => {
    const { trigger, attempt, start_at } = run;
    if (trigger === "schedule" && attempt === 1)
      later(() => lateness.observe(Math.max(0, (started_at ?? start_at) - start_at) / 1000));
  });
  signals.on("attempt_ended", ({ run }, { status }, ms) => {
    if (status !== "paused" && status !== "deferred")
      later(() => duration.observe(labelsOf(run), Math.max(0, ms) / 1000));
  });
  signals.on("runs_ended", (ended) =>
    later(() => {
      for (const run of ended) {
        const { schedule_id, status, started_at, ended_at } = run;
        // Its end has been counted already.
        if (run.detail.called_off_at !== undefined) continue;
        runs.inc({ ...labelsOf(run), status });
        if (schedule_id === null) continue;
        const own = bySchedule.get(schedule_id) ?? { runs: {}, seconds: 0 };
        own.runs[status] = (own.runs[status] ?? 0) + 1;
        own.seconds += started_at === null ? 0 : (Number(ended_at) - started_at) / 1000;
        bySchedule.set(schedule_id, own);
      }
    }),
  );
  signals.on("events", (events) => {
    for (const { type, count } of events) if (type === "missed") missed.inc(count ?? 1);
  });

  return (readings) => {
    drain();
    for (const script of readings.scripts)
      for (const status of ENDED_STATUSES) runs.inc({ ...labelsOf(script), status }, 0);
    for (const [name, gauge] of gauges) {
      const value = readings.gauges[name];
      if (value === undefined) gauge.remove();
      else gauge.set(value);
    }
    for (const metric of [last_success, next_tick, schedule_runs, schedule_seconds]) metric.reset();
    for (const { id, key, team, next_at, succeeded_at } of readings.schedules) {
      const labels = { schedule: key ?? id, ...(team !== null && { team }) };
      last_success.set(labels, (succeeded_at ?? 0) / 1000);
      if (next_at !== null) next_tick.set(labels, next_at / 1000);
      const own = bySchedule.get(id);
      // A series that first appears at 1 shows no increase, so those that alerts watch begin at 0.
      for (const [status, count] of Object.entries({ success: 0, error: 0, timeout: 0, ...own?.runs }))
        schedule_runs.inc({ ...labels, status }, count);
      schedule_seconds.inc(labels, own?.seconds ?? 0);
    }
    return registry.metrics();
  };
}

/** The part of a scrape that is labelled with one of these teams. A quote inside a label's value is escaped, so it can't match. */
export function ofTeams(scrape: string, teams: readonly string[]): string {
  const isTheirs = (line: string): boolean => teams.includes(/[{,]team="([^"]+)"[,}]/.exec(line)?.[1] ?? "");
  const families = scrape.split("\n\n").map((family) => family.split("\n"));
  const theirs = families.filter((lines) => lines.some(isTheirs));
  return theirs
    .map((lines) => `${lines.filter((line) => line.startsWith("#") || isTheirs(line)).join("\n")}\n`)
    .join("\n");
}
