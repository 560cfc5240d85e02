import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { chunks } from "../measure.ts";
import type { Setup, System } from "./system.ts";

/** At its quickest it keeps nothing of a finished job. */
export async function open({ database, concurrency, joins }: Setup): Promise<System> {
  const connection = new Redis(database, { maxRetriesPerRequest: null });
  if (!joins) await connection.flushall();
  const queue = new Queue("jobs", { connection });
  const template = (index: number) => ({ name: "job", data: { index }, opts: { removeOnComplete: true } });
  return {
    async schedule(timings) {
      for (const some of chunks([...timings.entries()], 100))
        await Promise.all(
          some.map(([index, { cron, timezone }]) =>
            queue.upsertJobScheduler(`s${index}`, { pattern: cron, tz: timezone }, template(index)),
          ),
        );
    },
    enqueue(indexes) {
      const jobs = indexes.map(template);
      return jobs.length === 1 && jobs[0] ? queue.add("job", jobs[0].data, jobs[0].opts) : queue.addBulk(jobs);
    },
    work: (job) =>
      new Worker("jobs", async ({ data }) => job(data.index), { connection, concurrency }).waitUntilReady(),
    drained: async () => (await queue.getJobCountByTypes("waiting", "active")) === 0,
  };
}
