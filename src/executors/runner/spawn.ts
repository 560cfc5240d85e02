import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, existsSync, fchownSync, openSync } from "node:fs";
import { ownError } from "../../model/runs/error-words.ts";
import { ExplainedFailure } from "../outcomes.ts";
import { ENLIST, type Guard } from "./guard.ts";
import type { Environment } from "./protocol.ts";
import { cpuOfExited } from "./reaped.ts";
import { openPipe } from "./workspace.ts";

export interface Launch {
  argv: string[];
  cwd: string;
  env: Environment;
  /** The path of a file. */
  stdin?: string;
  /** Who must be able to reopen its output as /dev/stdout. */
  owner?: { uid: number; gid: number };
}

/** What the kernel counted for a process and its descendants. A figure is 0 where it is not known. */
export interface Counted {
  cpu_ms: number;
  /** Of the largest of them, with the files that it had mapped. */
  peak_bytes: number;
}

/** A child in a session of its own, under guard, with standard output and error on one pipe. */
export interface Spawned {
  pid: number | undefined;
  /** The pipe's reading end, which doesn't block. */
  output: number;
  /** Rejects if it could not be spawned. */
  ended: Promise<{ code: number | null; signal: string | null; counted: Counted }>;
}

/** The slash makes a file fail the test. */
export const isFolder = (path: string): boolean => existsSync(`${path}/`);
export const noFolder = (cwd: string): Error => new Error(`the working folder ${cwd} does not exist`);

export const explained = (error: unknown): unknown =>
  (error as NodeJS.ErrnoException).code === "E2BIG" ? new ExplainedFailure(ownError("command_too_large")) : error;

/** Spawns from the runner itself. With `ipc` the child has Node's channel for messages. */
export function spawnHere(guard: Guard, launch: Launch, ipc = false): Spawned & { child: ChildProcess } {
  const { argv, cwd, env, stdin, owner } = launch;
  if (!isFolder(cwd)) throw noFolder(cwd);
  const { read, write } = openPipe();
  let input: number | undefined;
  try {
    if (owner) fchownSync(write, owner.uid, owner.gid);
    if (stdin) input = openSync(stdin, "r");
    const child = spawn("/bin/sh", [...ENLIST, ...argv], {
      cwd,
      env,
      detached: true,
      // JSON could not carry the bigints in params.
      serialization: "advanced",
      stdio: [input ?? "ignore", write, write, guard.pipe, ...(ipc ? (["ipc"] as const) : [])],
    });
    const ended: Spawned["ended"] = new Promise((resolve, reject) => {
      child.on("error", reject).once("exit", async (code, signal) => {
        resolve({ code, signal, counted: { cpu_ms: await cpuOfExited(), peak_bytes: 0 } });
      });
    });
    return { child, pid: child.pid, output: read, ended };
  } catch (error) {
    closeSync(read);
    throw explained(error);
  } finally {
    closeSync(write);
    if (input !== undefined) closeSync(input);
  }
}
