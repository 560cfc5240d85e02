import type { ChildProcess } from "node:child_process";
import { mkdirSync } from "node:fs";
import { ownFile } from "../../packages/own-files.ts";
import { couldNotStart } from "../outcomes.ts";
import type { Guard } from "./guard.ts";
import { withinLimits } from "./limits.ts";
import { memoryOf } from "./proc.ts";
import type { JobEnding, Relayed, TaskAnswer, Work, WorkerReply } from "./protocol.ts";
import type { Running } from "./running.ts";
import { ProcessSession } from "./session.ts";
import { spawnHere } from "./spawn.ts";
import { workspacePath } from "./workspace.ts";

const WORKER = String(ownFile("executors/runner/worker.js"));
const MAX_IDLE = 8;
/** Over a minute, so that the commonest frequent schedule always finds its worker warm. */
const IDLE_MS = 90_000;

interface WarmProcess {
  session: ProcessSession;
  child: ChildProcess;
  pool: string;
  /** Settles once it has exited and its output has been read. */
  ended: Promise<JobEnding>;
  /** Whoever waits for it now. */
  settle?: (ending: JobEnding | "stale") => void;
  running?: Running;
}

/** Warm Node processes for modules and SQL. Each does one task at a time. */
export class ProcessPool {
  readonly #guard: Guard;
  /** Oldest first, each with the timer that retires it. */
  readonly #idle = new Map<WarmProcess, NodeJS.Timeout>();

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  async run(work: Work, running: Running): Promise<JobEnding> {
    const worker = this.#take(work);
    worker.running = running;
    running.child = worker.child;
    running.attach(worker.session, work.limits);
    const ending = await new Promise<JobEnding | "stale">((resolve) => {
      worker.settle = resolve;
      // A worker that can't be reached has died, and its exit settles this.
      worker.child.send?.(work.task, () => undefined);
    });
    if (running.stopping) {
      this.#retire(worker);
      return worker.ended.then((exit) => (ending === "stale" ? exit : ending));
    }
    worker.session.drain();
    worker.session.output = null;
    worker.running = undefined;
    if (ending === "stale") {
      for (const other of [worker, ...this.#idle.keys()]) if (other.pool === work.pool) this.#retire(other);
      return this.run(work, running);
    }
    // What one task has left in memory must not take the next one past the limit.
    const limit = work.limits?.memory;
    const bloated = limit !== undefined && memoryOf(Number(worker.session.pid)).held > limit / 2;
    if (ending.kind === "answer" && !ending.spent && !bloated) this.#rest(worker);
    else this.#retire(worker);
    return ending;
  }

  #take(work: Work): WarmProcess {
    const warm = [...this.#idle.keys()].findLast((worker) => worker.pool === work.pool);
    if (!warm) return this.#spawn(work);
    this.#wake(warm);
    return warm;
  }

  #spawn({ pool, cwd, inherited, limits }: Work): WarmProcess {
    const cache = workspacePath("compiled");
    mkdirSync(cache, { recursive: true, mode: 0o700 });
    const argv = [...withinLimits(limits), process.execPath, WORKER, cache];
    const { child, ...spawned } = spawnHere(this.#guard, { argv, cwd, env: inherited }, true);
    const session = new ProcessSession(this.#guard, spawned);
    const ended = session.exited
      .catch((error: Error): JobEnding => ({ kind: "answer", outcome: couldNotStart(error), spent: true }))
      .then(async (ending) => {
        this.#wake(worker);
        if (worker.running?.stopping) await session.emptied();
        session.release();
        worker.settle?.(ending);
        return ending;
      });
    const worker: WarmProcess = { session, child, pool, ended };
    child.on("message", (message: Partial<WorkerReply & Relayed> | null) => {
      if (message?.tickwell_relayed) worker.running?.heard(message.tickwell_relayed);
      const reply: TaskAnswer | "stale" | undefined = message?.tickwell;
      if (reply) worker.settle?.(reply === "stale" ? reply : { kind: "answer", ...reply });
    });
    return worker;
  }

  #rest(worker: WarmProcess): void {
    this.#idle.set(
      worker,
      setTimeout(() => this.#retire(worker), IDLE_MS),
    );
    const [oldest] = this.#idle.keys();
    if (oldest && this.#idle.size > MAX_IDLE) this.#retire(oldest);
  }

  #wake(worker: WarmProcess): void {
    clearTimeout(this.#idle.get(worker));
    this.#idle.delete(worker);
  }

  /** Ends the worker alone: what its scripts left in the background stays. */
  #retire(worker: WarmProcess): void {
    this.#wake(worker);
    worker.child.kill("SIGKILL");
  }
}
