import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chmodSync, constants, existsSync, mkdirSync, openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Pipe {
  read: number;
  write: number;
}

const PIPES_AT_ONCE = 32;
const spare: Pipe[] = [];

export const newWorkspace = (): string => join(tmpdir(), `tickwell-${randomUUID()}`);

/** The runner's temporary folder, which the process that starts it names. The guard removes it. */
export const WORKSPACE = process.env.TICKWELL_WORKSPACE ?? "";

/** Call it before each use: a cleaner of old temporary files may have taken the folder. */
export function madeWorkspace(path: string): string {
  if (existsSync(path)) return path;
  mkdirSync(path, { recursive: true, mode: 0o700 });
  chmodSync(path, 0o711);
  return path;
}

export const workspacePath = (name: string = randomUUID()): string => `${madeWorkspace(WORKSPACE)}/${name}`;

/**
 * A real pipe. What Node calls a pipe is a socket, on which a script's `echo > /dev/stderr` fails, and which can't
 * serve as both standard output and error.
 */
export function openPipe(): Pipe {
  const pipe = spare.pop();
  if (pipe) return pipe;
  const paths = Array.from({ length: PIPES_AT_ONCE }, () => workspacePath());
  execFileSync("mkfifo", ["-m", "600", ...paths]);
  for (const path of paths) {
    spare.push({ read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), write: openSync(path, "w") });
    unlinkSync(path);
  }
  return openPipe();
}
