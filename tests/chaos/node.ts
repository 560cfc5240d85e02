import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { Relay } from "../support/relay.ts";

export const LEASE_SECONDS = 6;
const TOKEN = randomUUID();
const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");

/** The live processes that descend from a server: it hands its mark down through the environment. */
export function processesMarked(mark: string): { pid: number; command: string }[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((name) => {
      try {
        if (!readFileSync(`/proc/${name}/environ`, "utf8").includes(`CHAOS_MARK=${mark}`)) return [];
        return { pid: Number(name), command: readFileSync(`/proc/${name}/cmdline`, "utf8").replaceAll("\0", " ") };
      } catch {
        return [];
      }
    });
}

/** Polls until `holds`, and says whether it came to. */
export async function eventually(holds: () => unknown, limit_ms: number): Promise<boolean> {
  for (const end = performance.now() + limit_ms; performance.now() < end; await sleep(50))
    if (await holds()) return true;
  return false;
}

interface Setup {
  folder: string;
  run: string;
  port?: number;
  database?: string;
  env?: object;
  /** Makes it an application that runs functions through the library. */
  program?: boolean;
  /** Makes it an agent, which reaches the servers through this relay. */
  agent?: { relay: Relay; token: string };
}

const parentOf = (pid: string): number =>
  Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ")[1]);

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}

/** One instance: a real server, agent or application, which the faults kill and start again. */
export class Node {
  child!: ChildProcess;
  /** Of all the processes that have had its data folder. */
  get mark(): string {
    return `${this.setup.run}-${this.name}-${this.generation}.`;
  }
  /** A fault has it. */
  busy = false;
  skew_ms = 0;
  /** Raised to lose the data folder, as when a pod is replaced. */
  generation = 0;
  /** Exits of a server that had been ready, which no fault asked for. */
  readonly deaths: string[] = [];
  private ready = false;

  constructor(
    readonly name: string,
    readonly setup: Setup,
  ) {}

  get alive(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** A start while the database is down is refused, so like any supervisor it waits a moment and tries again. */
  async start(): Promise<void> {
    const answers = async () => !this.setup.port || (await this.fetch("/readyz").catch(() => null))?.ok;
    if (!this.child || !this.alive) this.spawn();
    this.ready = await eventually(async () => {
      if (!this.alive) await sleep(1500).then(() => this.spawn());
      return answers();
    }, 90_000);
    if (!this.ready) throw new Error(`${this.name} did not become ready; see ${this.setup.folder}`);
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    this.ready = false;
    if (!this.alive) return;
    const exited = once(this.child, "exit");
    this.child.kill(signal);
    await exited;
  }

  killKeepers(): void {
    for (const { pid, command } of processesMarked(this.mark)) if (command.includes("keeper/main")) kill(pid);
  }

  /** A runner has an environment of its own, with no mark, so it is known by its parent. */
  killRunners(): void {
    const parents = processesMarked(this.mark).map(({ pid }) => pid);
    for (const pid of readdirSync("/proc").filter(Number)) {
      try {
        const isRunner = readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("runner/main");
        if (isRunner && parents.includes(parentOf(pid))) kill(Number(pid));
      } catch {
        // It has ended.
      }
    }
  }

  fetch(path: string, method = "GET", body?: object): Promise<Response> {
    return fetch(`http://127.0.0.1:${this.setup.port}${path}`, {
      method,
      headers: { authorization: `Bearer ${TOKEN}`, ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(15_000),
    });
  }

  private spawn(): void {
    const { folder, port, database, env, agent } = this.setup;
    const settings = {
      ...(agent ? { labels: "far" } : { port, "lease-seconds": LEASE_SECONDS }),
      "instance-id": this.name,
      "data-dir": join(folder, `${this.name}-${this.generation}`),
      "shutdown-seconds": 1,
      "kill-grace-seconds": 1,
      "log-level": "warn",
      ...(database && { database }),
    };
    const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    const chaos = { CHAOS_MARK: this.mark, CHAOS_NODE: this.name, CHAOS_SKEW_MS: String(this.skew_ms) };
    const access = agent ? { TICKWELL_URL: agent.relay.url, TICKWELL_TOKEN: agent.token } : { TICKWELL_TOKEN: TOKEN };
    // In a variable, so that its keepers share its wrong clock.
    const NODE_OPTIONS = `--import=${pathToFileURL(join(import.meta.dirname, "tamper.mjs"))}`;
    const command = this.setup.program
      ? [join(import.meta.dirname, "program.mjs"), String(database), this.name, String(LEASE_SECONDS)]
      : [MAIN, agent ? "agent" : "serve", ...flags];
    this.child = spawn(process.execPath, command, {
      cwd: folder,
      env: { PATH: process.env.PATH, HOME: folder, NODE_OPTIONS, ...access, ...chaos, ...env },
    });
    for (const output of [this.child.stdout, this.child.stderr])
      output?.on("data", (data) => appendFileSync(join(folder, `${this.name}.log`), data));
    this.child.on(
      "exit",
      (code, signal) => this.ready && this.deaths.push(`${this.name} exited by itself: ${code ?? signal}`),
    );
  }
}
