import { Logger, makeWorkerUtils, type ParsedCronItem, parseCronItems, run } from "graphile-worker";
import type { Setup, System } from "./system.ts";

/** With its local queue and batched completion, except for jobs that come one at a time, which those would slow. */
export async function open({ database, concurrency, count }: Setup): Promise<System> {
  const logger = new Logger(() => (level, message) => level === "error" && console.error(message));
  const utils = await makeWorkerUtils({ connectionString: database, logger });
  await utils.migrate();
  let parsedCronItems: ParsedCronItem[] = [];
  const batching = count > 1000 && { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
  return {
    async schedule(timings) {
      parsedCronItems = parseCronItems(
        timings.map(({ cron }, index) => ({ task: "job", match: cron, identifier: `s${index}`, payload: { index } })),
      );
    },
    enqueue: (indexes) =>
      indexes.length === 1
        ? utils.addJob("job", { index: indexes[0] })
        : utils.addJobs(indexes.map((index) => ({ identifier: "job", payload: { index } }))),
    work: (job) =>
      run({
        logger,
        noHandleSignals: true,
        parsedCronItems,
        taskList: { job: async (payload) => job((payload as { index: number }).index) },
        preset: { worker: { connectionString: database, concurrentJobs: concurrency, maxPoolSize: 10, ...batching } },
      }),
    drained: () =>
      utils.withPgClient(
        async (client) => !(await client.query("select 1 from graphile_worker._private_jobs limit 1")).rowCount,
      ),
  };
}
