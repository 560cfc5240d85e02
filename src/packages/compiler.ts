import { setFlagsFromString } from "node:v8";

/**
 * Node 20 optimises a function after a few hundred calls, and in a burst of commands that takes more processor time than
 * it saves. This makes it wait longer. Call it only in a process of Tickwell's own, and late in its start, since
 * Node's own modules load more slowly afterwards.
 */
export function optimiseLater(): void {
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=1000000");
}
