import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { createScheduler, type Scheduler } from "../../dist/index.js";
import { createTestScheduler } from "../../dist/testing.js";
import { chunks, now, percentile, range, residentMb, until } from "../measure.ts";
import type { Setup } from "../systems/system.ts";

const SECONDS = 30;
const PULSES = 5;

async function fill(scheduler: Scheduler, count: number, job: (index: number) => object = () => ({})): Promise<void> {
  for (const some of chunks(range(count), 5000))
    await scheduler.enqueue(some.map((index) => ({ script_id: "job", ...job(index) })));
}

/** Starts the scheduler, and times a few one-second schedules while it works off whatever it has. */
async function pulsing(scheduler: Scheduler) {
  const lateness: number[] = [];
  let [done, peak_mb] = [0, 0];
  scheduler.script("job", async () => void done++);
  scheduler.script("pulse", ({ due_at }) => void lateness.push(now() - Date.parse(due_at)));
  await scheduler.start();
  await scheduler.schedule(
    range(PULSES).map((index) => ({ key: `pulse${index}`, script_id: "pulse", cron: "* * * * * *" })),
  );
  const from = now();
  for (const _ of range(SECONDS)) {
    await sleep(1000);
    peak_mb = Math.max(peak_mb, residentMb(process.pid));
  }
  const seconds = (now() - from) / 1000;
  if (lateness.length < PULSES * (Math.floor(seconds) - 1)) throw new Error("Ticks were skipped.");
  return {
    tick_p99_ms: percentile(lateness, 0.99),
    tick_p50_ms: percentile(lateness, 0.5),
    per_second: done / seconds,
    peak_mb,
  };
}

/** Ticks beside a long queue, with `partitions` if given. */
export async function backlog({ database, count, partitions }: Setup) {
  const scheduler = await createScheduler({ database });
  await fill(scheduler, count, (index) => (partitions ? { partition: `customer ${index % partitions}` } : {}));
  return pulsing(scheduler);
}

/** Ticks beside hourly schedules that catch up on every tick of a month. */
export async function catchUp({ database, count }: Setup) {
  const before = await createTestScheduler({ database, now: Date.now() - 30 * 86_400_000 });
  const hourly = { script_id: "job", missed_policy: "all", missed_limit: 1000 } as const;
  for (const some of chunks(range(count), 500))
    await before.schedule(some.map((index) => ({ key: `s${index}`, cron: `${index % 60} * * * *`, ...hourly })));
  await before.stop();
  return pulsing(await createScheduler({ database }));
}

/** A drain while another session holds a snapshot, as `pg_dump` does: the rates of the first and the last tenth. */
export async function snapshot({ database, count }: Setup) {
  const scheduler = await createScheduler({ database });
  await fill(scheduler, count);
  const dump = new pg.Client(database);
  await dump.connect();
  await dump.query("analyze");
  await dump.query("begin isolation level repeatable read; select count(*) from tickwell.runs");
  const tenth = count / 10;
  const marks = [now()];
  let done = 0;
  scheduler.script("job", async () => void (++done % tenth === 0 && marks.push(now())));
  await scheduler.start();
  await until(() => done === count, 200);
  const rate = (index: number): number => (tenth / (Number(marks[index + 1]) - Number(marks[index]))) * 1000;
  return { first_per_second: rate(0), last_per_second: rate(9) };
}

/** A script with `max_concurrency: 1`. */
export async function oneAtATime({ database, count }: Setup) {
  const scheduler = await createScheduler({ database });
  await fill(scheduler, count);
  const starts: number[] = [];
  scheduler.script("job", { max_concurrency: 1, run: async () => void starts.push(now()) });
  await scheduler.start();
  await until(() => starts.length === count, 200);
  return { per_second: ((count - 1) / (Number(starts.at(-1)) - Number(starts[0]))) * 1000 };
}
