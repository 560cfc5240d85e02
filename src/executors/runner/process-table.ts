import { setTimeout as sleep } from "node:timers/promises";
import { HAS_PROC, listProcesses, statOf } from "./proc.ts";

/** Jobs that are being stopped together share one reading of the table. */
const GATHER_MS = 20;

let nextReading: Promise<Map<number, Set<number>>> | undefined;

/** The process groups of each session. Zombies don't count: in a container there may be nobody to collect them. */
function readTable(): Map<number, Set<number>> {
  const sessions = new Map<number, Set<number>>();
  for (const stat of listProcesses().map(statOf))
    if (stat && stat.state !== "Z")
      sessions.set(stat.session, (sessions.get(stat.session) ?? new Set()).add(stat.group));
  return sessions;
}

/** False when nobody got it. */
export function signalProcess(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

export const signalGroup = (group: number, name: NodeJS.Signals | 0): boolean => signalProcess(-group, name);

/**
 * The groups of a session that hold a live process which we may signal, as of a moment after this call. A system
 * without /proc shows only the leader's own group.
 */
export async function groupsOf(session: number): Promise<number[]> {
  nextReading ??= sleep(GATHER_MS).then(() => {
    nextReading = undefined;
    return HAS_PROC ? readTable() : new Map();
  });
  const table = await nextReading;
  return [...(HAS_PROC ? (table.get(session) ?? []) : [session])].filter((group) => signalGroup(group, 0));
}

/** Resolves once those who have asked for a session's groups have had their answer. */
export async function tableRead(): Promise<void> {
  await nextReading;
  await sleep(0);
}
