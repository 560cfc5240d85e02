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

/** The runner's temporary folder. The guard removes it. */
export const WORKSPACE = join(tmpdir(), `tickwell-${randomUUID()}`);

export function workspacePath(name: string = randomUUID()): string {
  // Looked for each time: a cleaner of old temporary files may have taken it.
  if (!existsSync(WORKSPACE)) {
    mkdirSync(WORKSPACE, 0o700);
    chmodSync(WORKSPACE, 0o711);
  }
  return join(WORKSPACE, name);
}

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
