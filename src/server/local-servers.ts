import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir, uptime } from "node:os";
import { dirname, join, resolve } from "node:path";

// Every command loads this file, so it imports nothing but Node's own modules.

export interface LocalServer {
  url: string;
  token: string;
  data_dir: string;
}

interface Entry extends LocalServer {
  /** The folder of its configuration, and the one that it was started in. */
  folders: string[];
  pid: number;
  started_at: number;
}

export const stateFolder = (): string =>
  join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "tickwell");

const registry = (): string => join(stateFolder(), "servers");

/** Only its owner can read the file, and nobody sees it half written. */
export function writePrivately(path: string, content: string): void {
  const draft = `${path}.new`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  rmSync(draft, { force: true });
  writeFileSync(draft, content, { mode: 0o600, flag: "wx" });
  renameSync(draft, path);
}

/** Lets this user's commands find this process. Gives the function that withdraws it. */
export function registerLocalServer(server: LocalServer, folders: string[]): () => void {
  // Named after the data folder, so that a restart replaces what a crash has left.
  const path = join(registry(), `${createHash("sha256").update(server.data_dir).digest("hex").slice(0, 16)}.json`);
  const entry: Entry = { ...server, folders, pid: process.pid, started_at: Date.now() };
  writePrivately(path, JSON.stringify(entry));
  return () => rmSync(path, { force: true });
}

/** This user's running servers, newest first. */
export const localServers = (): Entry[] =>
  orNone(() => readdirSync(registry()))
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => orNone(() => ifRunning(JSON.parse(readFileSync(join(registry(), name), "utf8")))))
    .sort((a, b) => b.started_at - a.started_at);

/** This user's running server: the one on TICKWELL_DATA_DIR, else the current folder's, else the newest. */
export function findLocalServer(): LocalServer | null {
  const running = localServers();
  const wanted = process.env.TICKWELL_DATA_DIR;
  const found =
    running.find((entry) => wanted && entry.data_dir === resolve(wanted)) ??
    running.find((entry) => entry.folders.includes(process.cwd())) ??
    running[0];
  return found ? { url: found.url, token: found.token, data_dir: found.data_dir } : null;
}

/** Whether it was found only because the server of the current folder is down. */
export const standsIn = ({ data_dir }: LocalServer): boolean =>
  data_dir !== resolve(process.env.TICKWELL_DATA_DIR || ".tickwell") &&
  existsSync(".tickwell") &&
  !localServers().some((entry) => entry.folders.includes(process.cwd()));

/** Throws if the process is gone or is another user's. After a reboot its id means nothing. */
function ifRunning(entry: Entry): Entry[] {
  process.kill(entry.pid, 0);
  return entry.started_at > Date.now() - (uptime() + 60) * 1000 ? [entry] : [];
}

function orNone<T>(list: () => T[]): T[] {
  try {
    return list();
  } catch {
    return [];
  }
}
