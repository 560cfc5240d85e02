import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createScheduler } from "../../dist/index.js";
import { cpuOf, withDescendants } from "../cpu.ts";
import { now, percentile, range, Tally, until } from "../measure.ts";
import { startServer } from "../server.ts";
import type { Setup } from "../systems/system.ts";

/** Like most lines of a crontab, it is a shell that starts one program. */
const commandOf = (index: number): string => `date '+${index} %s%N' >> starts`;

/** Waits for each command to have started, exactly once. Gives how long after `due` each did. */
async function latenessOf(count: number, due: number): Promise<Float64Array> {
  const starts = (): string[] => readFileSync("starts", "utf8").split("\n").slice(0, -1);
  await until(() => starts().length >= count, 250);
  await sleep(1000);
  const tally = new Tally(count);
  for (const [index, nanoseconds] of starts().map((line) => line.split(" ")))
    tally.record(Number(index), Number(nanoseconds) / 1e6);
  await tally.verify();
  writeFileSync("starts", "");
  return tally.started.map((at) => at - due);
}

/** The floor: the same commands with no scheduler, no log and no history. */
async function byXargs({ count, concurrency }: Setup): Promise<number> {
  const env = { PATH: process.env.PATH };
  const xargs = spawn("xargs", ["-0", "-n1", `-P${concurrency}`, "/bin/sh", "-c"], { env });
  await sleep(200);
  const from = now();
  xargs.stdin.end(range(count).map(commandOf).join("\0"));
  await once(xargs, "exit");
  return percentile(await latenessOf(count, from), 0.99);
}

/** Commands that are all due in the same second, on a real server. `xargs` starts them before it and after it. */
export async function commands(setup: Setup) {
  const { database, count } = setup;
  writeFileSync("starts", "");
  const before = await byXargs(setup);

  const scheduler = await createScheduler({ database });
  const due = Math.ceil((Date.now() + 7000 + count) / 1000) * 1000;
  const cron = `${new Date(due).getUTCSeconds()} ${new Date(due).getUTCMinutes()} * * * *`;
  await scheduler.schedule(
    range(count).map((index) => ({ key: `job-${index}`, cron, timezone: "UTC", command: commandOf(index) })),
  );
  await scheduler.stop();
  const server = await startServer(database);
  if (Date.now() > due - 2000) throw new Error("Setting up took too long for a fair measurement.");
  await sleep(due - 300 - Date.now());
  const cpu = (): number => withDescendants(server.pid).reduce((sum, pid) => sum + cpuOf(pid)(), 0);
  const cpu_before = cpu();
  const lateness = await latenessOf(count, due);
  const cpu_ms = cpu() - cpu_before;
  const others = await server.request("/api/v1/runs?status=queued,running,error,timeout,skipped");
  if (JSON.parse(others).items.length > 0) throw new Error("A run has not succeeded.");
  await server.stop();

  const [p99_ms, xargs_p99_ms] = [percentile(lateness, 0.99), (before + (await byXargs(setup))) / 2];
  return { p99_ms, xargs_p99_ms, ratio: p99_ms / xargs_p99_ms, p50_ms: percentile(lateness, 0.5), cpu_ms };
}
