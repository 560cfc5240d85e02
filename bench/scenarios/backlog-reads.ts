import { monitorEventLoopDelay } from "node:perf_hooks";
import { createScheduler } from "../../dist/index.js";
import { now, range } from "../measure.ts";
import type { Setup } from "../systems/system.ts";

const BATCH = 5000;

/** How long the process is held, and how late a tick gets, while people read lists beside a long queue. */
export async function backlogReads({ database, count }: Setup) {
  const scheduler = await createScheduler({ database });
  // No instance has this script, so its jobs stay in the queue.
  for (const _ of range(count / BATCH)) await scheduler.enqueue(range(BATCH).map(() => ({ script_id: "absent" })));
  const lateness: number[] = [];
  scheduler.script("job", ({ due_at }) => void lateness.push(now() - Date.parse(due_at)));
  await scheduler.schedule({ key: "job", script_id: "job", every: "1s" });
  await scheduler.start();

  const held = monitorEventLoopDelay();
  held.enable();
  while (lateness.length < 30) {
    const { next_cursor } = await scheduler.runs.list();
    await scheduler.runs.list({ cursor: next_cursor ?? undefined });
    await scheduler.runs.list({ script_id: "job", status: "queued" });
    await Promise.all([scheduler.overview(), scheduler.schedules.list(), scheduler.schedules.why("job")]);
  }
  return { latest_ms: Math.max(...lateness), held_ms: held.max / 1e6 };
}
