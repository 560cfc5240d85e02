import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Executors } from "../../src/executors/index.ts";
import { followedClock } from "../../src/model/cluster/clock.ts";
import { defaultSettings } from "../../src/model/cluster/settings.ts";
import { Client } from "../../src/worker/agent/client.ts";
import { HttpLink } from "../../src/worker/agent/http-link.ts";
import { Worker } from "../../src/worker/worker.ts";
import { cpuOf, cpuOfDatabase, cpuPercent } from "../cpu.ts";
import { percentile, range, residentMb, until } from "../measure.ts";
import { startServer } from "../server.ts";
import type { Setup } from "../systems/system.ts";

/** An agent's own worker and link, in this process: to a server it is an agent, and it costs no process of its own. */
function idleAgent(url: string, token: string, instance_id: string): void {
  const settings = { ...defaultSettings(), instance_id, dedicated: true, http: false };
  const client = new Client({ url: new URL(url), token, language: "en" });
  const clock = followedClock();
  const link = new HttpLink(client, { settings, clock, scriptOf: () => undefined, joining() {}, leaseChanged() {} });
  const executors = new Executors({ ...settings, script: () => undefined, connections: () => ({}) });
  const around = { clock, settings, signals: new EventEmitter(), tracer: null };
  // An agent that fails would send far more requests than an idle one.
  around.signals.on("failure", (_, error) => {
    console.error(error);
    process.exit(1);
  });
  const offer = () => ({ scripts: [], connections: [], files: [] });
  const worker = new Worker({ ...around, link, executors, alone: false, offer });
  for (const loop of worker.loops) loop.start();
  void link.claims.listen(worker, async () => worker.claiming.wake(), worker.cancels.wake);
}

/** What `count` idle agents cost a server, and then how late a command's tick starts on one more, a real process. */
export async function agents({ database, count, seconds = 100 }: Setup) {
  const server = await startServer(database);
  const api = async (path: string, body?: object) => JSON.parse(await server.request(`/api/v1${path}`, body));
  const { token } = await api("/tokens", { name: "bench", agent: { instances: "*" } });
  for (const index of range(count)) {
    idleAgent(server.env.TICKWELL_URL, token, `idle-${index}`);
    await sleep(5000 / count);
  }
  const env = { ...server.env, TICKWELL_TOKEN: token };
  const real = spawn(process.execPath, [server.main, "agent", "--instance-id=real"], { env, stdio: "ignore" });
  process.on("exit", () => real.kill("SIGINT"));
  await until(async () => (await api("/instances?limit=1000")).items.length === count + 2, 500);
  await sleep(5000);
  const clocks = [cpuOf(server.pid), await cpuOfDatabase(database)];
  const [server_cpu, database_cpu] = await Promise.all(clocks.map((used) => cpuPercent(used, 20)));
  const idle = { server_cpu, database_cpu, server_mb: residentMb(server.pid) };

  const command = 'echo "$TICKWELL_DUE_AT $EPOCHREALTIME" >> starts';
  await api("/schedules", { key: "tick", every: "1s", instance: "real", shell: "/bin/bash", command });
  const starts = () => (existsSync("starts") ? readFileSync("starts", "utf8").trim().split("\n").slice(3) : []);
  await until(() => starts().length >= seconds, 1000);
  const late = starts().map((line) => Number(line.split(" ")[1]) * 1000 - Date.parse(String(line.split(" ")[0])));
  const agent_mb = residentMb(Number(real.pid));
  real.kill("SIGINT");
  await once(real, "exit");
  return { ...idle, agent_mb, p50_ms: percentile(late, 0.5), p99_ms: percentile(late, 0.99) };
}
