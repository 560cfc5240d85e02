import { createScheduler } from "../../dist/index.js";
import { now, until } from "../measure.ts";
import { addHistory, addLogs } from "../seed.ts";
import type { Setup } from "../systems/system.ts";

/** How late a schedule that ticks each second gets while old runs and their logs are deleted. */
export async function cleanup({ database, old_runs = 0 }: Setup) {
  await addHistory(database, old_runs, 0);
  await addLogs(database);
  const scheduler = await createScheduler({ database });
  const lateness: number[] = [];
  scheduler.script("job", ({ due_at }) => void lateness.push(now() - Date.parse(due_at)));
  await scheduler.schedule({ key: "job", script_id: "job", every: "1s" });
  await scheduler.start();

  const { id } = await scheduler.enqueue({ script_id: "tickwell/cleanup", params: { days: 1 } });
  await until(async () => (await scheduler.runs.get(id)).ended_at, 1000, 20);
  const { result, duration_ms } = await scheduler.runs.get(id);
  return { latest_ms: Math.max(...lateness), deleted: Object(result).runs, seconds: Number(duration_ms) / 1000 };
}
