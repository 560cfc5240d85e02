import { setTimeout as sleep } from "node:timers/promises";
import { createScheduler } from "../../dist/index.js";
import { cpuOf, cpuPercent, withDescendants } from "../cpu.ts";
import { now, percentile, range, residentMb } from "../measure.ts";
import { addHistory, addSchedules } from "../seed.ts";
import { startServer } from "../server.ts";
import type { Setup } from "../systems/system.ts";

/** A server with nothing due, and any keeper or runner that it has started. */
export async function waiting({ database, count }: Setup) {
  await addSchedules(database, count);
  const server = await startServer(database);
  await sleep(5000);
  const cpu = await cpuPercent(cpuOf(server.pid), 20);
  return { cpu, rss_mb: withDescendants(server.pid).reduce((sum, pid) => sum + residentMb(pid), 0) };
}

/** The p95 of each request, over HTTP. */
export async function reads({ database, count, old_runs = 0 }: Setup) {
  await addSchedules(database, count);
  await addHistory(database, old_runs, count);
  const server = await startServer(database);
  const week = new Date(Date.now() - 7 * 86_400_000).toISOString();
  const paths = [
    "/overview",
    ...[
      "",
      "q=customer 4242",
      "q=ОТЧЁТ",
      "q=nothing like it",
      "tag=team-7",
      "cadence=weekly",
      "min_duration_ms=9900",
    ].map((query) => `/schedules?${query}`),
    ...["active", "paused", "broken", "running", "deleted"].map((state) => `/schedules?state=${state}`),
    ...["error", "timeout", "never"].map((status) => `/schedules?last_status=${status}`),
    ...["next_at", "-duration", "-updated_at"].map((sort) => `/schedules?sort=${sort}`),
    ...["", "/events", "/changes", "/why", `/why?at=${week}`].map((rest) => `/schedules/job-4242${rest}`),
    ...[
      "",
      "status=error",
      "status=timeout",
      "status=success",
      "schedule_id=job-4242",
      "script_id=inline",
      "script_id=none",
    ].map((query) => `/runs?${query}`),
    ...["instance=retired", `until=${week}`, "schedule_id=job-4242&status=error", "script_id=none&status=error"].map(
      (query) => `/runs?${query}`,
    ),
  ];
  const p95: Record<string, number> = {};
  for (const path of paths) {
    const times: number[] = [];
    for (const _ of range(40)) {
      const from = now();
      await server.request(`/api/v1${path}`);
      times.push(now() - from);
    }
    p95[path.replace(week, "…")] = percentile(times, 0.95);
  }
  return { slowest_p95_ms: Math.max(...Object.values(p95)), ...p95 };
}

/** A server's memory under a steady load of commands with logs, failures and retries, while it is also being read. */
export async function soak({ database, count, seconds = 600 }: Setup) {
  const scheduler = await createScheduler({ database });
  await scheduler.schedule(
    range(count).map((index) => ({
      key: `job-${index}`,
      every: "1s",
      ...(index % 10
        ? { command: "echo done" }
        : { command: "echo failed >&2; exit 1", retry_limit: 1, retry_delay_seconds: 1 }),
    })),
  );
  await scheduler.stop();
  const server = await startServer(database);
  const samples: number[] = [];
  for (const _ of range(seconds)) {
    await Promise.all([sleep(1000), server.request("/api/v1/schedules"), server.request("/metrics")]);
    samples.push(residentMb(server.pid));
  }
  const tenth = (index: number) => percentile(samples.slice((index * seconds) / 10, ((index + 1) * seconds) / 10), 0.5);
  return { early_mb: tenth(1), middle_mb: tenth(5), last_mb: tenth(9) };
}
