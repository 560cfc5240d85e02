import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ScheduleInput } from "../../src/index.ts";

// The jobs keep their own ledger in a file, by the machine's true clock. Tickwell has no hand in it.

const note = (word: string): string =>
  `echo "${word} $TICKWELL_SCHEDULE $TICKWELL_DUE_AT $TICKWELL_ATTEMPT $TICKWELL_RUN_ID $EPOCHREALTIME" >> ledger`;

// The kernel keeps the lock for exactly as long as a process of the attempt lives, however that ends.
const exclusively = (lock: string, seconds: number): string =>
  `${note("start")}; exec 9> ${lock}.lock; flock -n 9 || ${note("overlap")}; sleep ${seconds}`;

const MISSED = ["skip", "last", "all"] as const;

/** Every schedule ticks each second. The first few are slow, and forbid overlap in each way there is. */
export function workload(folder: string, count: number): (ScheduleInput & { key: string })[] {
  const own = "$TICKWELL_SCHEDULE";
  const retried = { retry_limit: 2, retry_delay_seconds: 1 };
  const special: ScheduleInput[] = [
    { command: exclusively(own, 1.4) },
    { command: exclusively(own, 30), timeout_seconds: 20 },
    { command: exclusively(own, 0.9), overlap_policy: "queue", queue_limit: 3, ...retried },
    { command: `trap '' TERM; ${exclusively(own, 2.5)}`, overlap_policy: "cancel_previous" },
    { command: `${exclusively(own, 0.2)}; exit $((RANDOM % 2))`, ...retried },
    { command: exclusively("group", 0.4), group: "one" },
    { command: exclusively("group", 0.4), group: "one", ...retried },
    // On agents. The pinned ones nearly always have an attempt under way.
    { command: exclusively(own, 2.8), instance: "agent0", overlap_policy: "queue", queue_limit: 1 },
    { command: exclusively(own, 2.8), instance: "agent1", overlap_policy: "queue", queue_limit: 1 },
    { command: exclusively(own, 1.4), labels: ["far"], ...retried },
    { command: exclusively(`${own}-$CHAOS_NODE`, 1.4), labels: ["far"], run_on: "each" },
  ];
  return Array.from({ length: count }, (_, index) => ({
    key: `job-${index}`,
    every: "1s",
    timezone: "UTC",
    shell: "/bin/bash",
    cwd: folder,
    env: { LC_ALL: "C" },
    missed_policy: MISSED[index % MISSED.length],
    missed_limit: 3,
    grace_seconds: index % 2 ? 3 : 10,
    ...(special[index] ?? {
      command: note("start"),
      overlap_policy: index % 4 ? "allow" : "queue",
      labels: index % 3 ? [] : ["far"],
    }),
  }));
}

/** For the applications. Every schedule ticks each second, and the first two share a script that has limits. */
export const functionWorkload = (count: number): (ScheduleInput & { key: string })[] =>
  Array.from({ length: count }, (_, index) => ({
    key: `function-${index}`,
    every: "1s",
    timezone: "UTC",
    script_id: index < 2 ? "limited" : "quick",
    missed_policy: MISSED[index % MISSED.length],
    missed_limit: 3,
    overlap_policy: index % 2 ? "allow" : "skip",
    priority: index % 7 ? null : 10,
    partition: index % 5 ? null : `customer-${index % 3}`,
  }));

/** The schedules whose work can start on one agent alone. */
export const PINNED = ["job-7", "job-8", "job-10"];

export interface Entry {
  word: "start" | "overlap";
  key: string;
  due_at: string;
  attempt: number;
  run_id: string;
  at: number;
}

export const readLedger = (folder: string): Entry[] =>
  readFileSync(join(folder, "ledger"), "utf8")
    .trim()
    .split("\n")
    .map((line) => {
      const [word, key, due_at, attempt, run_id, seconds] = line.split(" ");
      return { word, key, due_at, attempt: Number(attempt), run_id, at: Number(seconds) * 1000 } as Entry;
    });
