import { createScheduler } from "../../dist/index.js";
import { chunks } from "../measure.ts";
import type { Setup, System } from "./system.ts";

/** Through the public library, with every default but `concurrency`. */
export async function open({ database, concurrency, count, idempotent }: Setup): Promise<System> {
  const scheduler = await createScheduler({ database, concurrency });
  return {
    async schedule(timings) {
      const inputs = timings.map((timing, index) => ({
        key: `s${index}`,
        script_id: "job",
        params: { index },
        ...timing,
      }));
      for (const some of chunks(inputs, 5000)) await scheduler.schedule(some);
    },
    enqueue: (indexes) => scheduler.enqueue(indexes.map((index) => ({ script_id: "job", params: { index } }))),
    work(job) {
      scheduler.script<{ index: number }>("job", { idempotent, run: async ({ params }) => job(params.index) });
      return scheduler.start();
    },
    // The first question is the cheap one.
    drained: async () =>
      (await scheduler.runs.get(count)).ended_at !== null &&
      (await scheduler.runs.list({ status: "queued,running", limit: 1 })).items.length === 0,
  };
}
