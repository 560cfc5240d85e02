import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { freePort } from "../../tests/support/ports.ts";
import { childrenOf, cpuOf } from "../cpu.ts";
import { memoryMb, percentile, range, until } from "../measure.ts";
import type { Setup } from "../systems/system.ts";

/** Set BUILD to the dist/ of another version to measure that. */
const MAIN = join(process.env.BUILD ?? join(import.meta.dirname, "../../dist"), "cli/main.js");
const EVERY_MS = 2000;
const FILE = `name: small
schedules:
  clock:
    cron: "*/2 * * * * *"
    timezone: UTC
    command: date +%s%3N >> starts
`;

const family = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(family)];
const starts = (): number[] =>
  existsSync("starts") ? readFileSync("starts", "utf8").trim().split("\n").map(Number) : [];

/** A new `tickwell serve` whose file has one command, due every two seconds. It ends after `count` of them. */
export async function small({ count, database }: Setup) {
  writeFileSync("tickwell.yaml", FILE);
  const env = { PATH: process.env.PATH, HOME: process.cwd() };
  const flags = [`--port=${await freePort()}`, `--database=${database}`];
  const began = performance.now();
  const server = spawn(process.execPath, [MAIN, "serve", "tickwell.yaml", ...flags], {
    env,
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.on("exit", () => server.kill());
  server.on("exit", (code) => code && process.exit(code));
  for await (const line of createInterface(server.stdout)) if (line.includes("Ready.")) break;
  const [ready_ms, ready_cpu_ms] = [performance.now() - began, cpuOf(Number(server.pid))()];
  server.stdout.resume();

  await until(() => starts().length === count, 300, 1);
  const late = starts().map((at) => at % EVERY_MS);
  const processes = family(Number(server.pid));
  const total = (kind: "Pss" | "Rss") => processes.reduce((sum, pid) => sum + memoryMb(pid, kind), 0);
  const [pss_mb, rss_mb] = [total("Pss"), total("Rss")];

  const lists: number[] = [];
  for (const _ of range(5)) {
    const asked = performance.now();
    await promisify(execFile)(process.execPath, [MAIN, "list"], { env });
    lists.push(performance.now() - asked);
  }
  server.kill();
  await once(server, "exit");
  return { late_ms: percentile(late, 0.5), pss_mb, rss_mb, ready_ms, ready_cpu_ms, list_ms: percentile(lists, 0.5) };
}
