import {
  chownSync,
  closeSync,
  existsSync,
  openSync,
  readSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { expandVariables } from "../../model/scripts/command-words.ts";
import { cronEnvironment, shellCanHold, withSealedEnvironment } from "./environment.ts";
import type { Guard } from "./guard.ts";
import { withinLimits } from "./limits.ts";
import { type Command, type Environment, MAX_RAW_BYTES } from "./protocol.ts";
import type { Running } from "./running.ts";
import { Scratch } from "./scratch.ts";
import { type Exit, ProcessSession } from "./session.ts";
import type { Spawn } from "./spawner.ts";
import { type Account, accountOf, switchTo } from "./users.ts";
import { workspacePath } from "./workspace.ts";

function createFile(content: string, owner: Account | undefined): string {
  const path = workspacePath();
  writeFileSync(path, content, { mode: 0o600, flag: "wx" });
  if (owner) chownSync(path, owner.uid, owner.gid);
  return path;
}

export const resultFiles = new Scratch(() => createFile("", undefined));

/** A job may have removed its file, or put a folder in its place. */
function remove(path: string): void {
  try {
    unlinkSync(path);
  } catch {
    rmSync(path, { force: true, recursive: true });
  }
}

function readResult(path: string): string | undefined {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (!size) return undefined;
  const bytes = Buffer.allocUnsafe(Math.min(size, MAX_RAW_BYTES));
  const fd = openSync(path, "r");
  try {
    return new TextDecoder().decode(bytes.subarray(0, readSync(fd, bytes)));
  } finally {
    closeSync(fd);
  }
}

export async function runCommand(command: Command, running: Running, guard: Guard, spawn: Spawn): Promise<Exit> {
  const account = command.user !== undefined || command.clean_env ? accountOf(command.user) : undefined;
  const owner = account?.uid === process.getuid?.() ? undefined : account;
  const switching = [...withinLimits(command.limits), ...(owner ? switchTo(owner) : [])];
  const identity = account && { HOME: account.home, USER: account.name, LOGNAME: account.name };
  // The server's variables may hold its passwords, which are not for another user.
  const base = command.clean_env || owner ? cronEnvironment(command.inherited) : command.inherited;
  const env: Environment = Object.assign(Object.create(null), base, identity, command.env);
  const sealed = owner || (command.argv[0] !== "/bin/sh" && !Object.keys(command.env).every(shellCanHold));
  const cwd = command.cwd ?? (env.HOME && existsSync(env.HOME) ? env.HOME : "/");

  const resultPath = owner ? createFile("", owner) : resultFiles.take();
  const event = command.event === undefined ? undefined : createFile(command.event, owner);
  let stdin: string | undefined;
  let session: ProcessSession | undefined;
  let untouched = false;
  try {
    if (owner && command.env.TICKWELL_FILES) chownSync(command.env.TICKWELL_FILES, owner.uid, owner.gid);
    // A file, not a pipe: the command may read it late, in part or never, and may open it again as /dev/stdin.
    if (command.stdin !== undefined) stdin = createFile(command.stdin, owner);
    const argv = command.expand_variables ? expandVariables(command.argv, env) : command.argv;
    if (event) env.TICKWELL_EVENT = event;
    env.TICKWELL_RESULT = resultPath;
    const launch = sealed ? withSealedEnvironment(argv, env) : { argv, env };
    const spawned = await spawn({ argv: [...switching, ...launch.argv], env: launch.env, cwd, stdin, owner });
    session = new ProcessSession(guard, spawned);
    running.attach(session, command.limits);
    if (stdin) remove(stdin);
    const exit = await session.exited;
    if (running.stopping) await session.emptied();
    exit.json = readResult(resultPath);
    untouched = exit.json === undefined;
    return exit;
  } finally {
    session?.release();
    if (untouched) resultFiles.discard(resultPath);
    else remove(resultPath);
    if (stdin) remove(stdin);
    if (event) remove(event);
  }
}
