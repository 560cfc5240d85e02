import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";

// Changes are found by looking instead of by events: that sees through swapped links, network disks and container
// mounts, and the same look tells when a file has stopped changing.

export interface Stamp {
  /** Differs whenever the content may. */
  mark: string;
  size: number;
  changed_at: number;
}

export type Stamps = Map<string, Stamp>;

const MAX_DEPTH = 12;
const MODULE = /\.[cm]?[jt]s$/;

export async function stampFiles(paths: Iterable<string>): Promise<Stamps> {
  return new Map(await Promise.all([...paths].map(async (path) => [path, await stampOf(path)] as const)));
}

async function stampOf(path: string): Promise<Stamp> {
  const found = await stat(path).catch(() => null);
  if (!found) return { mark: "missing", size: 0, changed_at: 0 };
  const { ino, size, mtimeMs, ctimeMs } = found;
  // A folder's own time also moves for an editor's hidden files.
  if (found.isDirectory()) return { mark: (await visibleNames(path)).join("/"), size: 0, changed_at: ctimeMs };
  return { mark: found.isFile() ? `${ino} ${size} ${mtimeMs} ${ctimeMs}` : "stream", size, changed_at: ctimeMs };
}

export const sameStamps = (a: Stamps, b: Stamps): boolean =>
  a.size === b.size && [...a].every(([path, stamp]) => b.get(path)?.mark === stamp.mark);

/** Changes with anything that can change what a scripts folder offers. Only modules describe themselves. */
export async function stampScripts(path: string, depth = 0): Promise<string> {
  const found = await stat(path).catch(() => null);
  if (!found) return "";
  if (!found.isDirectory()) return `${path} ${found.mode} ${MODULE.test(path) ? `${found.ino} ${found.ctimeMs}` : ""}`;
  const names = depth < MAX_DEPTH ? await visibleNames(path) : [];
  const inner = names
    .filter((name) => name !== "node_modules")
    .map((name) => stampScripts(join(path, name), depth + 1));
  return (await Promise.all(inner)).join("\n");
}

const visibleNames = async (folder: string): Promise<string[]> =>
  (await readdir(folder).catch(() => [])).filter((name) => !name.startsWith(".")).sort();
