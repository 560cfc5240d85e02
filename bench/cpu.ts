import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";

/** The fields of /proc/PID/stat that follow the name. None if the process has just ended. */
function statOf(pid: number): number[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").map(Number) ?? [];
  } catch {
    return [];
  }
}

export const childrenOf = (pid: number): number[] =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);

export const withDescendants = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(withDescendants)];

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

/** Gives the milliseconds of CPU that something has used so far, to the nearest ten. */
export type CpuClock = () => number;

/** With those of its children that have ended. */
export const cpuOf =
  (pid: number): CpuClock =>
  () =>
    10 * sum(statOf(pid).slice(11, 15));

/** Of all of a local PostgreSQL server's processes. SQLite's work is in its user's process, so its own is none. */
export async function cpuOfDatabase(database: string): Promise<CpuClock> {
  if (!database.startsWith("postgres")) return () => 0;
  const client = new pg.Client(database);
  await client.connect();
  const [, server = 0] = statOf((await client.query("select pg_backend_pid() as pid")).rows[0].pid);
  await client.end();
  return () => sum([server, ...childrenOf(server)].map((pid) => cpuOf(pid)()));
}

/** Starts counting the CPU of a process and of its database. */
export async function countCpu(
  database: string,
  pid = process.pid,
): Promise<() => { own_cpu_ms: number; database_cpu_ms: number }> {
  const [own, theirs] = [cpuOf(pid), await cpuOfDatabase(database)];
  const [own_before, theirs_before] = [own(), theirs()];
  return () => ({ own_cpu_ms: own() - own_before, database_cpu_ms: theirs() - theirs_before });
}

/** The share of one core that is used over some seconds, in percent. */
export async function cpuPercent(used: CpuClock, seconds: number): Promise<number> {
  const before = used();
  await sleep(seconds * 1000);
  return (used() - before) / seconds / 10;
}
