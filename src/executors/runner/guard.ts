import { spawn } from "node:child_process";
import { closeSync, writeSync } from "node:fs";
import { openPipe, WORKSPACE } from "./workspace.ts";

// Each child names its own process group on the guard's pipe before it runs anything, and holds the pipe open until
// then. So whenever the runner dies, even in the middle of a spawn, the guard knows every group when the pipe closes.
const GUARD = `trap '' HUP INT TERM
while read -r verb group; do
  if [ "$verb" = watch ]; then export "GROUP_$group=1"; else unset "GROUP_$group"; fi
done
set | while IFS== read -r name _; do
  case $name in GROUP_*) kill -9 "-\${name#GROUP_}" 2>/dev/null ;; esac
done
rm -rf "$WORKSPACE"`;

/** Put before a command that has the guard's pipe as descriptor 3. */
export const ENLIST = ["-c", 'echo watch $$ >&3 && exec "$@" 3>&-', "sh"];

/** One small shell that outlives the runner just long enough to kill what it left running. */
export class Guard {
  readonly pipe: number;

  constructor(onExit: () => void) {
    const { read, write } = openPipe();
    this.pipe = write;
    // It shares the runner's standard error, so the server sees that close only once the groups are dead.
    const env = { PATH: process.env.PATH, WORKSPACE };
    spawn("/bin/sh", ["-c", GUARD], { detached: true, env, stdio: [read, "ignore", "inherit"] }).once("exit", onExit);
    closeSync(read);
  }

  dismiss(group: number): void {
    writeSync(this.pipe, `dismiss ${group}\n`);
  }
}
