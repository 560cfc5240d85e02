import { spawn } from "node:child_process";
import { closeSync, writeSync } from "node:fs";
import { chunks } from "../../model/lists.ts";
import { ownFile } from "../../packages/own-files.ts";
import { DIE_FIRST } from "./limits.ts";
import type { Site } from "./protocol.ts";
import { openPipe, WORKSPACE } from "./workspace.ts";

// Each child names its own session on the guard's pipe before it runs anything, and holds the pipe open until then.
// So whenever the runner dies, even in the middle of a spawn, the guard knows every session when the pipe closes.
// It kills each leader's group, and then sweeps /proc for the sessions' other groups until it finds no more.
// A line adds a session (+), dismisses some (-), or lists the sites of the containers (=).
const GUARD = `trap '' HUP INT TERM
while read -r line; do
  case $line in
    +*) export "SESSION_\${line#+}=1" ;;
    -*) for session in \${line#-}; do unset "SESSION_$session"; done ;;
    =*) sites=\${line#=} ;;
  esac
done
sessions=$(set | while IFS== read -r name _; do
  case $name in SESSION_*) printf ' %s ' "\${name#SESSION_}" ;; esac
done)
for session in $sessions; do kill -9 "-$session" 2>/dev/null; done
sweep() {
  cat /proc/[0-9]*/stat | while read -r stat; do
    set -f
    set -- \${stat##*) }
    # A process chooses its own name, and a line break there leaves a short line first.
    [ $# -gt 20 ] || continue
    case $sessions in *" $4 "*) [ "$1" != Z ] && [ "$3" -gt 1 ] && kill -9 "-$3" && echo killed ;; esac
  done
}
for round in 1 2 3 4 5; do
  [ -n "$sessions" ] && [ -n "$(sweep 2>/dev/null)" ] || break
done
rm -rf "$WORKSPACE"
for site in $sites; do "$NODE" "$SWEEP" "$site"; done`;

/** Children write to the same pipe, and only 512 bytes are sure to stay in one piece. */
const DISMISSED_AT_ONCE = 50;

const SWEEP = String(ownFile("executors/containers/sweep.js"));

/** Put before a command that has the guard's pipe as descriptor 3. */
export const ENLIST = ["-c", `${DIE_FIRST}; echo +$$ >&3 && exec "$@" 3>&-`, "sh"];

/** One small shell that outlives the runner just long enough to kill what it left running. */
export class Guard {
  readonly pipe: number;
  /** The site of each container, in base64. */
  readonly #sites: string[] = [];

  readonly #dismissed: number[] = [];

  constructor(onExit: () => void) {
    const { read, write } = openPipe();
    this.pipe = write;
    // It shares the runner's standard error, so the server sees that close only once the sessions are dead.
    const env = { PATH: process.env.PATH, WORKSPACE, NODE: process.execPath, SWEEP };
    spawn("/bin/sh", ["-c", GUARD], { detached: true, env, stdio: [read, "ignore", "inherit"] }).once("exit", onExit);
    closeSync(read);
  }

  /** Until the function that this gives is called, the guard removes the site's containers if the runner dies. */
  watchContainer(site: Site): () => void {
    const word = Buffer.from(JSON.stringify(site)).toString("base64");
    const tell = (): void => void writeSync(this.pipe, `=${[...new Set(this.#sites)].join(" ")}\n`);
    this.#sites.push(word);
    tell();
    return () => {
      this.#sites.splice(this.#sites.indexOf(word), 1);
      tell();
    };
  }

  /** Those that end together share one write. It is made before anyone hears of their end. */
  dismiss(session: number): void {
    if (this.#dismissed.push(session) > 1) return;
    queueMicrotask(() => {
      for (const some of chunks(this.#dismissed.splice(0), DISMISSED_AT_ONCE))
        writeSync(this.pipe, `-${some.join(" ")}\n`);
    });
  }
}
