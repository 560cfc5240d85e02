import type { Setup } from "./systems/system.ts";

export interface Measurement {
  name: string;
  scenario: string;
  setup: Omit<Setup, "database">;
  /** For the long ones, which take many samples of their own. */
  single?: boolean;
}

const PEERS = [
  { system: "bullmq", store: "redis", concurrency: 100 },
  { system: "pg-boss", store: "postgres", concurrency: 1000 },
  { system: "graphile-worker", store: "postgres", concurrency: 100 },
] as const;

const ours = (name: string, scenario: string, setup: Partial<Setup>, single = false): Measurement[] =>
  (["postgres", "sqlite"] as const).map((store) => ({
    name: `${name}: tickwell on ${store}`,
    scenario,
    setup: { system: "tickwell", store, concurrency: 1000, count: 10_000, ...setup },
    single,
  }));

const theirs = (scenario: string, count: number, concurrency: Record<string, number> = {}): Measurement[] =>
  PEERS.map((peer) => ({
    name: `${scenario}: ${peer.system}`,
    scenario,
    setup: { ...peer, count, concurrency: concurrency[peer.system] ?? peer.concurrency },
  }));

export const MEASUREMENTS: Measurement[] = [
  ...ours("herd", "herd", {}),
  ...ours("herd at concurrency 100", "herd", { concurrency: 100 }),
  ...theirs("herd", 10_000),
  ...ours("drain", "drain", { count: 20_000 }),
  ...theirs("drain", 20_000, { "pg-boss": 2000 }),
  ...ours("idle", "idle", { count: 100, concurrency: 100 }),
  ...theirs("idle", 100, { "pg-boss": 100 }),
  ...ours("lone tick", "loneTick", { count: 100 }, true),
  { name: "next tick", scenario: "nextTick", setup: { system: "tickwell", store: "sqlite", concurrency: 1, count: 1 } },
  ...ours("shell", "shell", { count: 2000, concurrency: 50 }),
  ...ours("waiting", "waiting", { count: 100_000 }, true),
  ...ours("reads", "reads", { count: 100_000, old_runs: 5_000_000 }, true),
  ...ours("teams", "teams", { count: 100_000, old_runs: 5_000_000 }, true),
  ...ours("growth, herd of 100,000", "herd", { count: 100_000 }),
  ...ours("growth, distinct timings", "herd", { distinct: true }),
  ...ours("growth, a million old runs", "herd", { old_runs: 1_000_000 }),
  ...ours("growth, three instances", "herd", { instances: 3 }).slice(0, 1),
  ...ours("cleanup", "cleanup", { old_runs: 1_040_000 }, true),
  ...ours("apply", "apply", { count: 10_000 }, true),
  ...ours("reload and export", "reload", { count: 100_000 }, true),
  ...ours("soak", "soak", { count: 100 }, true).slice(0, 1),
];
