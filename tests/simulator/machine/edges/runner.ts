import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stopped } from "../../../../src/executors/outcomes.ts";
import type { JobEnding } from "../../../../src/executors/runner/protocol.ts";
import { Jobs } from "../jobs.ts";
import { type KernelEvent, kernel } from "../kernel.ts";
import { tmpdir } from "../node/os.ts";

const EXIT_CODES = { success: 0, error: 1, transient: 75 };

/** Commands run outside their process, so they go on while it is frozen. They die with it, and with its lease. */
export class RunnerClient {
  private readonly owner = kernel.current;
  private readonly running = new Set<() => void>();
  private deadline: KernelEvent | null = null;
  private refusing = false;
  private closed = false;

  constructor() {
    this.owner.once("exit", () => this.killAll());
  }

  run({ env, limits }, { signal, grace_ms, sink, measured }): Promise<JobEnding> {
    if (this.closed || this.refusing || signal.aborted) return Promise.resolve({ kind: "answer", outcome: stopped() });
    return new Promise((resolve) => {
      const given = {
        run_id: env.TICKWELL_RUN_ID,
        schedule_key: env.TICKWELL_SCHEDULE || null,
        due_at: env.TICKWELL_DUE_AT,
        attempt: Number(env.TICKWELL_ATTEMPT),
        params: JSON.parse(env.TICKWELL_PARAMS),
        upstream: JSON.parse(env.TICKWELL_UPSTREAM),
        env,
      };
      let killed = false;
      const job = Jobs.current.begin("command", given, kernel.outside, ({ outcome, result }) => {
        this.running.delete(kill);
        this.owner.after(0.1, () => {
          if (killed) resolve({ kind: "answer", outcome: stopped() });
          else if (outcome === "stopped") resolve({ kind: "exit", code: null, signal: "SIGTERM" });
          else resolve({ kind: "exit", code: EXIT_CODES[outcome], signal: null, json: JSON.stringify(result), usage });
        });
      });
      const usage = limits && { cpu_ms: job.execution.result.execution + 1, peak_memory_bytes: 2 ** 20 };
      if (usage) measured(usage);
      const kill = () => {
        killed = true;
        job.kill();
      };
      this.running.add(kill);
      signal.addEventListener("abort", () => job.stop(grace_ms));
      // It leaves a file with its run's id, and says what it finds in those of upstream runs.
      if (env.FILES) {
        writeFileSync(join(env.TICKWELL_FILES, "made"), env.TICKWELL_RUN_ID);
        for (const [key, { run_id }] of Object.entries<{ run_id: string }>(given.upstream)) {
          const folder = join(env.TICKWELL_UPSTREAM_FILES, key);
          for (const name of readdirSync(folder)) sink?.write(`given ${run_id} ${readFileSync(join(folder, name))}\n`);
        }
        sink?.write(`${"a line of a long log\n".repeat(Number(env.FILES))}needle\n`);
      }
      if (env.SAY || given.params.ms) sink?.write(`execution ${job.execution.result.execution} ${env.SAY ?? ""}\n`);
    });
  }

  start(): void {}

  workspace = tmpdir;

  newFolder(): string {
    const folder = join(tmpdir(), randomUUID());
    mkdirSync(folder);
    return folder;
  }

  expect(): void {}

  discard(folder: string): void {
    rmSync(folder, { recursive: true, force: true });
  }

  keepAlive(ms: number | null): void {
    if (this.deadline) this.deadline.act = null;
    this.refusing = false;
    if (ms === null) return;
    this.deadline = kernel.outside.after(ms, () => {
      this.refusing = true;
      this.killAll();
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    this.killAll();
  }

  private killAll(): void {
    for (const kill of [...this.running]) kill();
  }
}
