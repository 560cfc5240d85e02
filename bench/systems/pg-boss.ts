import { PgBoss } from "pg-boss";
import { chunks } from "../measure.ts";
import type { Setup, System } from "./system.ts";

const BATCH = 500;

/** With LISTEN, its shortest polling interval, schedules exact to the second, and workers that fetch 500 jobs at once. */
export async function open({ database, concurrency }: Setup): Promise<System> {
  // Jobs are added through an instance with no timekeeper, whose passes would slow the set-up.
  const client = new PgBoss({ connectionString: database, schedule: false, supervise: false });
  await client.start();
  await client.createQueue("jobs", { notify: true });
  const unfinished = "select 1 from pgboss.job where name = 'jobs' and state < 'completed' limit 1";
  return {
    async schedule(timings) {
      for (const some of chunks([...timings.entries()], 50))
        await Promise.all(
          some.map(([index, { cron, timezone }]) =>
            client.schedule("jobs", cron, { index }, { key: `s${index}`, tz: timezone, precision: "second" }),
          ),
        );
    },
    enqueue: (indexes) =>
      indexes.length === 1
        ? client.send("jobs", { index: indexes[0] })
        : client.insert(
            "jobs",
            indexes.map((index) => ({ data: { index } })),
          ),
    async work(job) {
      const boss = new PgBoss({ connectionString: database, max: 10, useListenNotify: true });
      await boss.on("error", console.error).start();
      const options = {
        localConcurrency: Math.ceil(concurrency / BATCH),
        batchSize: Math.min(concurrency, BATCH),
        burstWhenBatchFull: true,
        pollingIntervalSeconds: 0.5,
        notifyPollingIntervalSeconds: 0.5,
      };
      await boss.work<{ index: number }>("jobs", options, async (jobs) => {
        for (const { data } of jobs) job(data.index);
      });
    },
    drained: async () => (await client.getDb().executeSql(unfinished, [])).rows.length === 0,
  };
}
