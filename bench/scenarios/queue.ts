import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { createScheduler } from "../../dist/index.js";
import { countCpu } from "../cpu.ts";
import { chunks, now, percentile, range, Tally, until } from "../measure.ts";
import { openSystem, type Setup } from "../systems/system.ts";

const WARM_UP = 5;

/** From the worker's start until every queued job is stored as done. */
export async function drain(setup: Setup) {
  const system = await openSystem(setup);
  const tally = new Tally(setup.count);
  for (const some of chunks(range(setup.count), 1000)) await system.enqueue(some);
  if (setup.store === "postgres") await new pg.Pool({ connectionString: setup.database }).query("analyze");
  const cpu = await countCpu(setup.database);
  const from = now();
  await system.work(tally.job);
  await until(async () => tally.seen === setup.count && (await system.drained()));
  const figures = { per_second: (setup.count / (now() - from)) * 1000, ...cpu() };
  await tally.verify();
  return figures;
}

/** From the call that enqueues one job, on an idle worker, to the first line of the job. */
export async function idle(setup: Setup) {
  const system = await openSystem(setup);
  const tally = new Tally(setup.count + WARM_UP);
  await system.work(tally.job);
  await sleep(1000);
  const waits: number[] = [];
  for (const index of tally.started.keys()) {
    const from = now();
    await system.enqueue([index]);
    await until(() => tally.started[index], 20);
    if (index >= WARM_UP) waits.push(Number(tally.started[index]) - from);
    await sleep(20 + ((index * 17) % 20));
  }
  await tally.verify();
  return { p50_ms: percentile(waits, 0.5), p99_ms: percentile(waits, 0.99) };
}

/** One schedule that ticks each second. */
export async function loneTick(setup: Setup) {
  const system = await openSystem(setup);
  const lateness: number[] = [];
  await system.schedule([{ cron: "* * * * * *", timezone: "UTC" }]);
  await system.work(() => lateness.push(now() % 1000));
  await until(() => lateness.length >= setup.count + WARM_UP, 500);
  return { p99_ms: percentile(lateness.slice(WARM_UP), 0.99), p50_ms: percentile(lateness.slice(WARM_UP), 0.5) };
}

/** Runs of a shell command, against spawning the same with pipes and nothing else. */
export async function shell({ database, concurrency, count }: Setup) {
  // In a process of its own, because spawning slows down as the parent grows.
  const bare = [join(import.meta.dirname, "bare-spawn.mjs"), String(count), String(concurrency)];
  const bare_per_second = Number(execFileSync(process.execPath, bare));

  const scheduler = await createScheduler({ database, concurrency });
  await scheduler.scripts.create({ id: "job", type: "shell", command: "echo done" });
  await scheduler.enqueue(range(count).map(() => ({ script_id: "job" })));
  const from = now();
  await scheduler.start();
  const none = async (status: string) => (await scheduler.runs.list({ status, limit: 1 })).items.length === 0;
  await until(() => none("queued,running"), 50);
  const per_second = (count / (now() - from)) * 1000;
  if (!(await none("error"))) throw new Error("A run failed.");
  return { per_second, bare_per_second };
}
