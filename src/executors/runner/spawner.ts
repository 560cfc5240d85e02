// A fork costs more the larger its parent is, and Node waits for each child's `exec`. So on Linux a few lines of Perl
// start the commands, and read what each used as they collect it. Where they can't run, the runner spawns by itself.

import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, constants as files, openSync } from "node:fs";
import { constants } from "node:os";
import { getSystemErrorName } from "node:util";
import type { Guard } from "./guard.ts";
import { JOB_OOM_SCORE, OWN_OOM_SCORE } from "./limits.ts";
import { HAS_PROC } from "./proc.ts";
import { signalGroup } from "./process-table.ts";
import { explained, isFolder, type Launch, noFolder, type Spawned, spawnHere } from "./spawn.ts";
import { SPAWNER_PROGRAM } from "./spawner-program.ts";

export type Spawn = (launch: Launch) => Promise<Spawned>;

/** A shell finds the program, sets PWD, and words the failure if there is no such program. */
const THROUGH_SHELL = ["/bin/sh", "-c", 'exec "$@"', "sh"];

/** A version manager's `perl` may never start one. */
const GREETING_MS = 3000;

const SIZE_DIGITS = 10;

interface Asked {
  /** Held until its output is opened, so that no command starts while the runner has no descriptor left. */
  reserve: number;
  cwd: string;
  started(spawned: Spawned): void;
  ended?(ending: Awaited<Spawned["ended"]>): void;
  failed(error: unknown): void;
  /** Why its `exec` failed. The child says so itself, and may be heard before the spawner's "started". */
  errno?: number;
}

const signalName = (number: number): string =>
  Object.entries(constants.signals).find(([, each]) => each === number)?.[0] ?? `SIG${number}`;

function errorOf(errno: number, cwd: string): unknown {
  if (!isFolder(cwd)) return noFolder(cwd);
  const code = getSystemErrorName(-errno);
  return explained(Object.assign(new Error(`spawn /bin/sh ${code}`), { code }));
}

class Spawner {
  /** Whether it works on this host. */
  readonly ready: Promise<boolean>;
  readonly process: ChildProcess;
  readonly #asked = new Map<number, Asked>();
  /** Its descriptors of the pipes that we have opened since the last request. The next one has it close them. */
  #taken: number[] = [];
  #unsent = "";
  #nextId = 1;
  #greeted = (_: boolean): void => {};

  constructor(guard: Guard) {
    this.process = spawn("perl", ["-e", SPAWNER_PROGRAM, "--", JOB_OOM_SCORE ?? "", OWN_OOM_SCORE ?? ""], {
      detached: true,
      env: { PATH: process.env.PATH },
      stdio: ["pipe", "pipe", "inherit", guard.pipe],
    });
    this.ready = new Promise((resolve) => {
      this.#greeted = resolve;
      for (const event of ["error", "exit"]) this.process.on(event, () => resolve(false));
      setTimeout(resolve, GREETING_MS, false).unref();
    });
    this.process.stdin?.on("error", () => {});
    let begun = "";
    this.process.stdout?.on("data", (bytes: Buffer) => {
      const lines = (begun + bytes.toString("latin1")).split("\n");
      begun = lines.pop() ?? "";
      for (const line of lines) this.#hear(line.split(" "));
    });
  }

  spawn({ argv, cwd, env, stdin = "", owner }: Launch): Promise<Spawned> {
    const id = this.#nextId++;
    const words = argv[0] === "/bin/sh" ? argv : [...THROUGH_SHELL, ...argv];
    const fields = [cwd, stdin, owner ? "shared" : "", String(words.length), ...words];
    for (const name in env) fields.push(`${name}=${env[name]}`);
    if (fields.join("").includes("\0")) throw new Error("a command can't hold null bytes");
    const reserve = openSync("/dev/null", "r");
    const request = `${id}\0${this.#taken.splice(0).join(" ")}\0${fields.join("\0")}`;
    if (!this.#unsent) process.nextTick(() => this.#flush());
    this.#unsent += String(Buffer.byteLength(request)).padStart(SIZE_DIGITS) + request;
    return new Promise((started, failed) => this.#asked.set(id, { reserve, cwd, started, failed }));
  }

  #flush(): void {
    this.process.stdin?.write(this.#unsent);
    this.#unsent = "";
  }

  #openOutput(fd: number): number {
    return openSync(`/proc/${this.process.pid}/fd/${fd}`, files.O_RDONLY | files.O_NONBLOCK);
  }

  #hear([verb, ...words]: string[]): void {
    const [id = 0, first = 0, second = 0, third = 0] = words.map(Number);
    const asked = this.#asked.get(id);
    if (verb === "ready") this.#greeted(this.#canOpen(first));
    else if (!asked) return;
    else if (verb === "started") this.#started(asked, first, second);
    else if (verb === "broken") asked.errno = first;
    else {
      this.#asked.delete(id);
      if (verb === "refused") closeSync(asked.reserve);
      const [code, signal] = [first >> 8, first & 0x7f];
      const counted = { cpu_ms: second / 1000, peak_bytes: third * 1024 };
      if (verb === "refused" || asked.errno) asked.failed(errorOf(asked.errno ?? first, asked.cwd));
      else
        asked.ended?.(signal ? { code: null, signal: signalName(signal), counted } : { code, signal: null, counted });
    }
  }

  #started(asked: Asked, pid: number, fd: number): void {
    this.#taken.push(fd);
    closeSync(asked.reserve);
    const ended: Spawned["ended"] = new Promise((resolve, reject) =>
      Object.assign(asked, { ended: resolve, failed: reject }),
    );
    asked.started({ pid, output: this.#openOutput(fd), ended });
  }

  /** A sandbox may not let one process open another's pipe. */
  #canOpen(fd: number): boolean {
    try {
      closeSync(this.#openOutput(fd));
      return true;
    } catch {
      return false;
    }
  }
}

/** Gives the way to spawn a command on this host. `onExit` is called if the spawner dies, and leaves commands behind. */
export function chooseSpawn(guard: Guard, onExit: () => void): Spawn {
  const spawner = HAS_PROC ? new Spawner(guard) : undefined;
  void spawner?.ready.then((works) => {
    const { pid, exitCode, signalCode } = spawner.process;
    if (works) spawner.process.once("exit", onExit);
    // Whatever it has started holds the guard's pipe too.
    else if (pid !== undefined && (exitCode ?? signalCode) === null) signalGroup(pid, "SIGKILL");
  });
  return async (launch) => (spawner && (await spawner.ready) ? spawner.spawn(launch) : spawnHere(guard, launch));
}
