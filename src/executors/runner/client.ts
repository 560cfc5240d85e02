import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { StringDecoder } from "node:string_decoder";
import { ownError, withOutput } from "../../model/runs/error-words.ts";
import type { ResourceUsage } from "../../model/runs/resources.ts";
import { ownFile } from "../../packages/own-files.ts";
import { couldNotStart, failed, stopped } from "../outcomes.ts";
import type { JobEnding, Reply, RunnerJob, RunnerRequest } from "./protocol.ts";
import { removeAll, Scratch } from "./scratch.ts";
import { madeWorkspace, newWorkspace } from "./workspace.ts";

const BUNDLED = ownError("bundled");
const MAX_TIMER_MS = 2 ** 31 - 1;

export interface Sink {
  write(text: string): void;
  drop(bytes: number): void;
}

/** Hears a message from a module's process, and may `tell` it any number of things from then on. */
export type Listener = (message: unknown, tell: (message: unknown) => void) => void;

interface Pending {
  listener: Listener | undefined;
  sink: Sink | undefined;
  measured: ((usage: ResourceUsage) => void) | undefined;
  decoder: StringDecoder;
  end(ending: JobEnding): void;
}

/** The server's end of the runner. It starts on first use, and again after it dies. */
export class RunnerClient {
  readonly #pending = new Map<number, Pending>();
  readonly #unsent: RunnerRequest[] = [];
  readonly #folders = new Scratch(() => {
    const folder = `${this.workspace()}/${randomUUID()}`;
    mkdirSync(folder, 0o700);
    return folder;
  });
  #child: ChildProcess | undefined;
  #workspace = "";
  #nextId = 0;
  #deadline: number | null = null;
  #closed = false;

  /** Resolves once the job's processes have ended, also after `signal` aborts. */
  run(
    job: RunnerJob,
    options: {
      signal: AbortSignal;
      grace_ms: number;
      sink?: Sink;
      listener?: Listener;
      measured?: Pending["measured"];
    },
  ): Promise<JobEnding> {
    const { signal, sink, listener } = options;
    if (this.#closed || signal.aborted) return Promise.resolve({ kind: "answer", outcome: stopped() });
    this.start();
    if (!this.#child) return Promise.resolve({ kind: "answer", outcome: failed("permanent", BUNDLED) });
    return new Promise((resolve) => {
      const id = this.#nextId++;
      const stop = (): void => this.#send({ type: "stop", id });
      const decoder = new StringDecoder();
      const end = (ending: JobEnding): void => {
        signal.removeEventListener("abort", stop);
        this.#pending.delete(id);
        if (this.#pending.size === 0 && !this.#closed) this.#hold(false);
        resolve(ending);
      };
      if (this.#pending.size === 0) this.#hold(true);
      this.#pending.set(id, { sink, listener, measured: options.measured, decoder, end });
      signal.addEventListener("abort", stop);
      this.#send({ type: "start", id, job, grace_ms: Math.min(options.grace_ms, MAX_TIMER_MS) });
    });
  }

  start(): void {
    if (this.#child || this.#closed) return;
    const main = ownFile("executors/runner/main.js");
    if (!main) return;
    const workspace = newWorkspace();
    this.#workspace = workspace;
    const child = spawn(process.execPath, ["--max-semi-space-size=2", main], {
      cwd: "/",
      env: { PATH: `${process.env.PATH}:/usr/bin:/bin`, TMPDIR: process.env.TMPDIR, TICKWELL_WORKSPACE: workspace },
      detached: true,
      serialization: "advanced",
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    this.#child = child;
    let lastWords = "";
    const gone = (ending: JobEnding): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#folders.dropStock();
      // It may have ended before it had a guard.
      void removeAll([workspace]);
      for (const pending of [...this.#pending.values()]) pending.end(ending);
    };
    child.on("message", (replies: Reply[]) => {
      for (const reply of replies) this.#receive(reply);
    });
    child.on("error", (error) => gone({ kind: "answer", outcome: couldNotStart(error) }));
    child.stderr?.on("data", (bytes) => {
      lastWords = `${lastWords}${bytes}`.slice(-2000);
    });
    // The guard holds standard error too, so "close" means that every child is dead as well.
    child.once("close", (code, signal) => {
      const cause = ownError("runner_ended", signal ?? `code ${code}`);
      gone({ kind: "answer", outcome: this.#closed ? stopped() : failed("lost", withOutput(cause, lastWords)) });
    });
    this.#hold(false);
    if (this.#deadline !== null) this.keepAlive(this.#deadline - performance.now());
  }

  /** A temporary folder that goes when the runner does, however that ends. */
  workspace(): string {
    this.start();
    return this.#child ? madeWorkspace(this.#workspace) : tmpdir();
  }

  /** An empty folder of the workspace. */
  newFolder(): string {
    return this.#folders.take();
  }

  /** Takes back a folder that has stayed empty. */
  discard(folder: string): void {
    // With no runner, nothing else would remove it if this process ended first.
    if (this.#child) this.#folders.discard(folder);
    else void removeAll([folder]);
  }

  /** Gets ready for this many commands, which are about to start together. */
  expect(count: number): void {
    this.start();
    if (!this.#child) return;
    this.#send({ type: "expect", count });
    this.#folders.stock(count);
  }

  keepAlive(ms: number | null): void {
    this.#deadline = ms === null ? null : performance.now() + ms;
    this.#send({ type: "keep_alive", ms });
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#folders.dropStock();
    const child = this.#child;
    if (!child?.pid) return;
    this.#hold(true);
    const closed = new Promise((resolve) => child.once("close", resolve));
    // Before it has a guard the runner has no children either, so this is safe at any moment.
    child.kill("SIGKILL");
    await closed;
  }

  /** A failure to send means that the runner is dying, and its "close" ends what was pending. */
  #send(request: RunnerRequest): void {
    const first = this.#unsent.push(request) === 1;
    // The lease's deadline must arrive even if this process freezes the next moment.
    if (request.type !== "start") this.#flush();
    else if (first) process.nextTick(() => this.#flush());
  }

  #flush(): void {
    const requests = this.#unsent.splice(0);
    if (requests.length > 0 && this.#child?.connected) this.#child.send(requests, () => undefined);
  }

  #receive(reply: Reply): void {
    const pending = this.#pending.get(reply.id);
    if (!pending) return;
    if (reply.type === "usage") return void pending.measured?.(reply.usage);
    if (reply.type === "relay") {
      pending.listener?.(reply.message, (message) => this.#send({ type: "relay", id: reply.id, message }));
      return;
    }
    if (reply.type === "end" || reply.dropped > 0) pending.sink?.write(pending.decoder.end());
    if (reply.type === "end") pending.end(reply.ending);
    else {
      if (reply.dropped > 0) pending.sink?.drop(reply.dropped);
      pending.sink?.write(pending.decoder.write(reply.data));
    }
  }

  /** An idle runner keeps no program from ending. */
  #hold(held: boolean): void {
    const child = this.#child;
    for (const handle of [child, child?.channel, child?.stderr as Socket | null]) handle?.[held ? "ref" : "unref"]();
  }
}
