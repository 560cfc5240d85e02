import { createScheduler } from "../../dist/index.js";
import { now, percentile, range } from "../measure.ts";
import { addHistory, addSchedules } from "../seed.ts";
import { startServer } from "../server.ts";
import type { Setup } from "../systems/system.ts";

const TEAMS = range(100).map((index) => `team-${index}`);

const PATHS = [
  "/overview",
  ...["", "q=customer 42", "state=broken", "state=running", "last_status=error", "sort=next_at", "sort=-duration"].map(
    (query) => `/schedules?${query}`,
  ),
  ...["", "status=error", "status=timeout", "status=success", "script_id=inline", "instance=node-1"].map(
    (query) => `/runs?${query}`,
  ),
  "/changes",
  "/scripts",
  "/instances",
];

/** The p95 of each request as a team's own token makes it. Each team asks once, so no answer comes from a cache. */
export async function teams({ database, count, old_runs = 0 }: Setup) {
  const scheduler = await createScheduler({ database });
  const tokens: string[] = [];
  for (const team of TEAMS) {
    await scheduler.teams.create({ name: team });
    tokens.push((await scheduler.tokens.create({ name: team, team, permissions: ["view"] })).token);
  }
  await scheduler.stop();
  await addSchedules(database, count, TEAMS);
  await addHistory(database, old_runs, count);

  const server = await startServer(database);
  const p95: Record<string, number> = {};
  for (const path of PATHS) {
    const times: number[] = [];
    for (const token of tokens) {
      const from = now();
      await server.request(`/api/v1${path}`, undefined, token);
      times.push(now() - from);
    }
    p95[path] = percentile(times, 0.95);
  }
  return { slowest_p95_ms: Math.max(...Object.values(p95)), ...p95 };
}
