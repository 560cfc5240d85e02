import { spawn } from "node:child_process";
import { closeSync, readSync } from "node:fs";
import { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Guard } from "./guard.ts";
import type { Output } from "./output.ts";
import { groupsOf, signalGroup, signalProcess } from "./process-table.ts";
import type { JobEnding } from "./protocol.ts";
import type { Counted, Spawned } from "./spawn.ts";

export type Exit = Extract<JobEnding, { kind: "exit" }>;

/** The output of a job that is over by then is read at its end, which costs far less than a stream. */
const LISTEN_MS = 20;
const POLL_MS = 50;
/** More than a pipe holds, yet an end to reading when something in the background goes on writing. */
const MAX_DRAIN_READS = 32;
const buffer = Buffer.allocUnsafe(64 * 1024);

/** A spawned child and the rest of its session: their output, and the means to stop them. */
export class ProcessSession {
  readonly pid: number | undefined;
  /** Rejects if it could not be spawned. */
  readonly exited: Promise<Exit>;
  /** Where its output goes. Null discards it. */
  output: Output | null = null;
  /** Set once it has exited. */
  counted: Counted | undefined;
  /** Whether it has had a job before the present one. */
  used = false;
  readonly #guard: Guard;
  readonly #fd: number;
  readonly #listening = setTimeout(() => this.#listen(), LISTEN_MS);
  #pipe: Socket | undefined;
  #killed = false;

  constructor(guard: Guard, { pid, output, ended }: Spawned) {
    this.pid = pid;
    this.#guard = guard;
    this.#fd = output;
    this.exited = ended.then(({ code, signal, counted }) => {
      this.counted = counted;
      return { kind: "exit", code, signal };
    });
  }

  #listen(): void {
    // Reading pauses after each piece, so a job that floods waits for its turn instead of starving the others.
    const callback = (size: number): boolean => {
      const resume = (): void => void this.#pipe?.resume();
      this.output?.write(buffer.subarray(0, size));
      if (this.output) this.output.awaitTurn(resume);
      else setTimeout(resume, 1);
      return false;
    };
    const options = { fd: this.#fd, readable: true, writable: false, onread: { buffer, callback } };
    this.#pipe = new Socket(options).resume();
  }

  /** Signals every process of the session, also those in a group of their own, as `timeout` makes one. */
  signal(name: "SIGTERM" | "SIGKILL"): void {
    const { pid } = this;
    if (pid === undefined) return;
    this.#killed ||= name === "SIGKILL";
    // A child of the spawner has no group of its own for its first moment.
    if (!signalGroup(pid, name) && !this.counted) signalProcess(pid, name);
    void groupsOf(pid).then((groups) => {
      for (const group of groups) if (group !== pid) signalGroup(group, name);
    });
  }

  /** Once the child has exited: waits for the rest of its session. */
  async emptied(): Promise<void> {
    const { pid } = this;
    if (pid === undefined) return;
    for (let groups = await groupsOf(pid); groups.length > 0; groups = await groupsOf(pid)) {
      // A group may have been made just after the last kill.
      if (this.#killed) for (const group of groups) signalGroup(group, "SIGKILL");
      await sleep(POLL_MS);
    }
  }

  /** Passes on all that has been written so far. True if somebody may still write more. */
  drain(): boolean {
    if (this.#pipe?.destroyed) return false;
    try {
      for (let reads = 0; reads < MAX_DRAIN_READS; reads++) {
        const size = readSync(this.#fd, buffer);
        if (size === 0) return false;
        this.output?.write(buffer.subarray(0, size));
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
    clearTimeout(this.#listening);
    if (this.#pipe) this.#pipe.destroy();
    else closeSync(this.#fd);
    if (this.pid !== undefined) this.#guard.dismiss(this.pid);
  }
}
