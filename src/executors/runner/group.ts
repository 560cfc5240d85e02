import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, existsSync, fchownSync, readdirSync, readFileSync, readSync, statSync } from "node:fs";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../outcomes.ts";
import { ENLIST, type Guard } from "./guard.ts";
import type { Ending, Environment } from "./protocol.ts";
import { openPipe } from "./workspace.ts";

export type Exit = Extract<Ending, { kind: "exit" }>;

interface Launch {
  argv: string[];
  cwd: string;
  env: Environment;
  stdin?: number;
  ipc?: boolean;
  /** Who must be able to reopen its output as /dev/stdout. */
  owner?: { uid: number; gid: number };
}

const POLL_MS = 50;
/** More than a pipe holds, yet an end to reading when something in the background goes on writing. */
const MAX_DRAIN_READS = 32;
const buffer = Buffer.allocUnsafe(64 * 1024);

/** Zombies don't count: in a container there may be nobody to collect them. */
function hasLiveMember(group: number): boolean {
  if (!existsSync("/proc/self/stat")) return true;
  return readdirSync("/proc").some((pid) => {
    try {
      const stat = readFileSync(`/proc/${Number(pid)}/stat`, "latin1");
      const [state, , itsGroup] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return Number(itsGroup) === group && state !== "Z";
    } catch {
      return false;
    }
  });
}

/** A child in a process group of its own, under guard, with standard output and error on one pipe. */
export class Group {
  readonly child: ChildProcess;
  /** Rejects if it could not be spawned. */
  readonly exited: Promise<Exit>;
  /** The bytes are valid only during the call. */
  onOutput: ((bytes: Buffer) => void) | null = null;
  readonly #guard: Guard;
  readonly #fd: number;
  readonly #output: Socket;

  constructor(guard: Guard, { argv, cwd, env, stdin, ipc, owner }: Launch) {
    if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`the working folder ${cwd} does not exist`);
    const { read, write } = openPipe();
    try {
      if (owner) fchownSync(write, owner.uid, owner.gid);
      this.child = spawn("/bin/sh", [...ENLIST, ...argv], {
        cwd,
        env,
        detached: true,
        stdio: [stdin ?? "ignore", write, write, guard.pipe, ...(ipc ? (["ipc"] as const) : [])],
      });
    } catch (error) {
      closeSync(read);
      if ((error as NodeJS.ErrnoException).code !== "E2BIG") throw error;
      throw new Refusal("The command, its params and its environment are together too large for the system.");
    } finally {
      closeSync(write);
    }
    this.#guard = guard;
    this.#fd = read;
    const callback = (size: number): boolean => {
      this.onOutput?.(buffer.subarray(0, size));
      return true;
    };
    const options = { fd: read, readable: true, writable: false, onread: { buffer, callback } };
    this.#output = new Socket(options).resume();
    this.exited = new Promise((resolve, reject) => {
      this.child.once("exit", (code, signal) => resolve({ kind: "exit", code, signal })).on("error", reject);
    });
  }

  /** False when nobody is left to get it. */
  signal(name: NodeJS.Signals | 0): boolean {
    try {
      return this.child.pid !== undefined && process.kill(-this.child.pid, name);
    } catch {
      return false;
    }
  }

  /** Once the child has exited: waits for the rest of its group. */
  async emptied(): Promise<void> {
    while (this.signal(0) && hasLiveMember(this.child.pid ?? 0)) await sleep(POLL_MS);
  }

  /** Passes on all that has been written so far. True if somebody may still write more. */
  drain(): boolean {
    if (this.#output.destroyed) return false;
    try {
      for (let reads = 0; reads < MAX_DRAIN_READS; reads++) {
        const size = readSync(this.#fd, buffer);
        if (size === 0) return false;
        this.onOutput?.(buffer.subarray(0, size));
      }
    } catch {
      // EAGAIN: the pipe is empty, and still open.
    }
    return true;
  }

  /** Once the child has exited: whatever it left in the background is on its own. */
  release(): void {
    // Without a reader, its next write would kill it. This one outlives us, and ends with the last writer.
    if (this.drain())
      spawn("cat", { detached: true, stdio: [this.#fd, "ignore", "ignore"] }).on("error", () => undefined);
    this.#output.destroy();
    if (this.child.pid !== undefined) this.#guard.dismiss(this.child.pid);
  }
}
