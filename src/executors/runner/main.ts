// The runner is a small process that spawns the process of every script, because a fork costs more the larger its
// parent is. This file is its entry point. client.ts is the side of the process that starts it.

import { ownError } from "../../model/runs/error-words.ts";
import { optimiseLater } from "../../packages/compiler.ts";
import { couldNotStart, failed } from "../outcomes.ts";
import { ServerChannel } from "./channel.ts";
import { resultFiles, runCommand } from "./command.ts";
import { Guard } from "./guard.ts";
import { Output } from "./output.ts";
import { ProcessPool } from "./pool.ts";
import { tableRead } from "./process-table.ts";
import type { JobEnding, RunnerJob, RunnerRequest } from "./protocol.ts";
import { Running } from "./running.ts";
import { chooseSpawn } from "./spawner.ts";

const LAPSED: JobEnding = {
  kind: "answer",
  outcome: failed("lost", ownError("lease_killed")),
};

const jobs = new Map<number, Running>();
const abandoned = new WeakSet<Running>();
let deadline = Number.POSITIVE_INFINITY;
let deadlineTimer: NodeJS.Timeout | undefined;

/** Nothing may run without its guard or its parent. The server starts a new runner, with new ones. */
async function giveUp(): Promise<void> {
  process.removeAllListeners("message");
  for (const running of jobs.values()) running.kill();
  await tableRead();
  process.exit(1);
}

// The runner ends with the server, and ignores signals. A service manager signals every process, and that must not cut
// a graceful stop short.
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => undefined);
process.on("disconnect", () => process.exit(0));
if (!process.connected) process.exit(0);

optimiseLater();
const guard = new Guard(giveUp);
const spawn = chooseSpawn(guard, giveUp);
const pool = new ProcessPool(guard);
const channel = new ServerChannel();

const lapsed = (): boolean => performance.now() >= deadline;

async function perform(job: RunnerJob, running: Running): Promise<JobEnding> {
  if (job.kind === "container") return (await import("../containers/run.ts")).runContainer(job, running, guard);
  return job.kind === "command" ? runCommand(job, running, guard, spawn) : pool.run(job, running);
}

async function start({ id, job, grace_ms }: Extract<RunnerRequest, { type: "start" }>): Promise<void> {
  if (lapsed()) return channel.send({ type: "end", id, ending: LAPSED });
  const running = new Running(new Output(id, channel), grace_ms, (usage) => channel.send({ type: "usage", id, usage }));
  running.heard = (message) => channel.send({ type: "relay", id, message });
  if (job.kind === "command") channel.commandStarted(id);
  jobs.set(id, running);
  const ending = await perform(job, running).catch(
    (error): JobEnding => ({ kind: "answer", outcome: couldNotStart(error) }),
  );
  jobs.delete(id);
  running.finish(abandoned.has(running) ? LAPSED : ending);
}

function watchDeadline(): void {
  clearTimeout(deadlineTimer);
  if (lapsed())
    for (const running of jobs.values()) {
      abandoned.add(running);
      running.kill();
    }
  // A renewal that is already in the pipe is read before the immediate runs.
  else deadlineTimer = setTimeout(() => setImmediate(watchDeadline), Math.min(deadline - performance.now(), 60_000));
}

function receive(request: RunnerRequest): void {
  if (request.type === "start") void start(request);
  else if (request.type === "stop") jobs.get(request.id)?.stop();
  else if (request.type === "relay") jobs.get(request.id)?.tell(request.message);
  else if (request.type === "expect") resultFiles.stock(request.count);
  else {
    deadline = performance.now() + (request.ms ?? Number.POSITIVE_INFINITY);
    watchDeadline();
  }
}

process.on("message", (requests: RunnerRequest[]) => requests.forEach(receive));
