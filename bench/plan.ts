import type { Setup } from "./systems/system.ts";

export interface Measurement {
  name: string;
  scenario: string;
  setup: Omit<Setup, "database">;
  /** For the long ones, which take many samples of their own. */
  single?: boolean;
}

const DEFAULT_CONCURRENCY = 50;

const PEERS = [
  { system: "bullmq", store: "redis", concurrency: 100 },
  { system: "pg-boss", store: "postgres", concurrency: 1000 },
  { system: "graphile-worker", store: "postgres", concurrency: 100 },
] as const;

const ours = (name: string, scenario: string, setup: Partial<Setup>, single = false): Measurement[] =>
  (["postgres", "sqlite"] as const).map((store) => ({
    name: `${name}: tickwell on ${store}`,
    scenario,
    setup: { system: "tickwell", store, concurrency: DEFAULT_CONCURRENCY, count: 10_000, ...setup },
    single,
  }));

const theirs = (
  name: string,
  scenario: string,
  setup: Partial<Setup>,
  concurrency: Record<string, number> = {},
): Measurement[] =>
  PEERS.map((peer) => ({
    name: `${name}: ${peer.system}`,
    scenario,
    setup: { ...peer, count: 10_000, ...setup, concurrency: concurrency[peer.system] ?? peer.concurrency },
  }));

const onPostgres = (...given: Parameters<typeof ours>): Measurement[] => ours(...given).slice(0, 1);

export const MEASUREMENTS: Measurement[] = [
  ...ours("commands", "commands", { count: 1000 }),
  ...ours("herd", "herd", {}),
  ...ours("herd, idempotent", "herd", { idempotent: true }),
  ...ours("herd at concurrency 1,000", "herd", { concurrency: 1000 }),
  ...ours("herd, the second in a process", "herd", { warm: true }),
  ...theirs("herd", "herd", {}),
  ...ours("herd in a fresh process", "herd", { fresh: true }),
  ...theirs("herd in a fresh process", "herd", { fresh: true }).filter(
    ({ setup }) => setup.system !== "graphile-worker",
  ),
  ...onPostgres("herd 2 ms away", "herd", { away_ms: 2 }),
  ...onPostgres("herd 2 ms away, idempotent", "herd", { away_ms: 2, idempotent: true }),
  ...theirs("herd 2 ms away", "herd", { away_ms: 2 }, { bullmq: 500 }),
  ...ours("drain", "drain", { count: 20_000 }),
  ...ours("drain, idempotent", "drain", { count: 20_000, idempotent: true }),
  ...theirs("drain", "drain", { count: 20_000 }, { "pg-boss": 2000 }),
  ...onPostgres("drain 2 ms away", "drain", { count: 20_000, away_ms: 2 }),
  ...onPostgres("drain 2 ms away, idempotent", "drain", { count: 20_000, away_ms: 2, idempotent: true }),
  ...theirs("drain 2 ms away", "drain", { count: 20_000, away_ms: 2 }, { "pg-boss": 2000, bullmq: 500 }),
  ...ours("idle", "idle", { count: 100 }),
  ...theirs("idle", "idle", { count: 100 }, { "pg-boss": 100 }),
  ...onPostgres("one at a time 5 ms away", "oneAtATime", { count: 200, away_ms: 5 }),
  ...onPostgres("snapshot held", "snapshot", { count: 1_000_000 }, true),
  ...ours("backlog of a million", "backlog", { count: 1_000_000 }, true),
  ...ours("backlog in 100,000 partitions", "backlog", { count: 500_000, partitions: 100_000 }, true),
  ...ours("catch-up", "catchUp", {}, true),
  ...ours("lone tick", "loneTick", { count: 100 }, true),
  { name: "next tick", scenario: "nextTick", setup: { system: "tickwell", store: "sqlite", concurrency: 1, count: 1 } },
  ...ours("followers, end to start", "handover", { count: 200, concurrency: 100 }),
  ...ours("followers, flows of 100 and 1,000", "flowSize", { count: 1000, concurrency: 100 }),
  ...ours("shell", "shell", { count: 2000 }),
  ...ours("small", "small", { count: 20 }),
  ...ours("agents", "agents", { count: 200 }, true),
  ...ours("waiting", "waiting", { count: 100_000 }, true),
  ...ours("waiting on ten calendars", "waitingOnCalendars", { count: 100_000 }, true),
  ...ours("calendar edit", "calendarEdit", { count: 100_000 }, true),
  ...ours("reads", "reads", { count: 100_000, old_runs: 5_000_000 }, true),
  ...ours("teams", "teams", { count: 100_000, old_runs: 5_000_000 }, true),
  ...ours("growth, herd of 100,000", "herd", { count: 100_000 }),
  ...ours("growth, distinct timings", "herd", { distinct: true }),
  ...ours("growth, a million old runs", "herd", { old_runs: 1_000_000 }),
  ...onPostgres("growth, three instances", "herd", { instances: 3 }),
  ...ours("cleanup", "cleanup", { old_runs: 1_040_000 }, true),
  ...ours("search of logs", "search", { count: Number(process.env.LOG_MB ?? 1000) }, true),
  ...ours("report, a month of 1,000 hourly schedules", "report", { count: 1000, old_runs: 744_000 }, true),
  ...ours("report over 5 million runs", "report", { count: 1000, old_runs: 5_000_000 }, true),
  ...ours("reads beside a backlog", "backlogReads", { count: 1_000_000 }, true),
  ...ours("apply", "apply", { count: 10_000 }, true),
  ...ours("reload and export", "reload", { count: 100_000 }, true),
  ...onPostgres("sizing, 2,000 ticks a second", "sizing", { count: 2000 }, true),
  ...onPostgres("sizing, 20 ticks a second", "sizing", { count: 20, seconds: 30 }, true),
  ...onPostgres("soak", "soak", { count: 100 }, true),
];
