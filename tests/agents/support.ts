import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { scratch } from "../support/databases.ts";
import { killKeepers, MAIN, type Server } from "../support/server.ts";

export interface AgentOptions {
  url: string;
  token: string;
  name: string;
  folder?: string;
  args?: string[];
  env?: Record<string, string>;
}

/** Runs `tickwell agent` without waiting for it. It and its jobs are killed when the test ends. */
export function spawnAgent({ url, token, name, folder = scratch(), args = [], env }: AgentOptions) {
  const child = spawn(process.execPath, [MAIN, "agent", "--instance-id", name, "--kill-grace-seconds", "1", ...args], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, TICKWELL_URL: url, TICKWELL_TOKEN: token, ...env },
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (chunk) => {
      output += chunk;
    });
  const exited = once(child, "close").then(([code]) => code as number | null);
  const kill = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => {
    await kill("SIGKILL");
    killKeepers(folder);
  });
  /** The lines that its jobs have written to a file in its folder. */
  const lines = (file: string) =>
    existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8").trim().split("\n") : [];
  return { folder, exited, kill, lines, output: () => output };
}

export async function startAgent(options: AgentOptions) {
  const agent = spawnAgent(options);
  await expect.poll(agent.output).toContain("Ready.");
  return agent;
}

export const agentToken = async ({ api }: Server, instances = "web-*"): Promise<string> =>
  (await api("/tokens", { name: "web", agent: { instances, labels: ["app"] } })).token;

export const until = (file: string) => `for i in $(seq 2400); do [ -e ${file} ] && break; sleep 0.05; done`;

/** Creates a schedule that ticks only on leap days, and runs it by hand. Gives the run's path. */
export async function runOnce({ api }: Pick<Server, "api">, key: string, fields: object): Promise<string> {
  await api("/schedules", { key, cron: "0 0 29 2 *", timezone: "UTC", ...fields });
  return `/runs/${(await api(`/schedules/${key}/run`, {})).id}`;
}
