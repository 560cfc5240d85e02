import { chownSync, closeSync, existsSync, openSync, readSync, rmSync, statSync, writeFileSync } from "node:fs";
import { type Exit, Group } from "./group.ts";
import type { Guard } from "./guard.ts";
import { type Command, MAX_RAW_BYTES } from "./protocol.ts";
import type { Running } from "./running.ts";
import { type Account, accountOf, switchTo } from "./users.ts";
import { workspacePath } from "./workspace.ts";

const CRON_ENVIRONMENT = { SHELL: "/bin/sh", PATH: "/usr/bin:/bin" };

function createFile(content: string, owner: Account | undefined): string {
  const path = workspacePath();
  writeFileSync(path, content, { mode: 0o600, flag: "wx" });
  if (owner) chownSync(path, owner.uid, owner.gid);
  return path;
}

/** A file, not a pipe: the command may read it late, in part or never, and may open it again as /dev/stdin. */
function openInput(content: string, owner: Account | undefined): number {
  const path = createFile(content, owner);
  const fd = openSync(path, "r");
  rmSync(path);
  return fd;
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

export async function runCommand(command: Command, running: Running, guard: Guard): Promise<Exit> {
  const account = command.user !== undefined || !command.inherited ? accountOf(command.user) : undefined;
  const owner = account?.uid === process.getuid?.() ? undefined : account;
  const argv = owner ? [...switchTo(owner), ...command.argv] : command.argv;
  const identity = account && { HOME: account.home, USER: account.name, LOGNAME: account.name };
  const env = { ...(command.inherited ?? CRON_ENVIRONMENT), ...identity, ...command.env };
  const cwd = command.cwd ?? (env.HOME && existsSync(env.HOME) ? env.HOME : "/");

  const resultPath = createFile("", owner);
  let stdin: number | undefined;
  let group: Group | undefined;
  try {
    if (command.stdin !== undefined) stdin = openInput(command.stdin, owner);
    group = new Group(guard, { argv, cwd, env: { ...env, TICKWELL_RESULT: resultPath }, stdin, owner });
    running.attach(group);
    const exit = await group.exited;
    if (running.stopping) await group.emptied();
    return { ...exit, json: readResult(resultPath) };
  } finally {
    group?.release();
    if (stdin !== undefined) closeSync(stdin);
    rmSync(resultPath, { force: true, recursive: true });
  }
}
