import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Gives all that the lines printed. The first to fail throws, with that output. */
export async function shell(lines: string, cwd: string, env = process.env): Promise<string> {
  const running = promisify(execFile)("/bin/sh", ["-ec", `exec >&2 </dev/null\n${lines}`], { cwd, env });
  return (await running).stderr;
}
