import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { RunView, ScheduleInput } from "../../src/index.ts";

// A diamond of followers and a tick that needs it, whose jobs note their starts and successes in a ledger of their own.

export const FIRST = "flow-first";
export const NEEDING = "flow-needing";

const FOLLOWERS: Record<string, { after: string[]; when?: "failed" | "ended" }> = {
  "flow-left": { after: [FIRST] },
  "flow-right": { after: [FIRST] },
  "flow-join": { after: ["flow-left", "flow-right"] },
  "flow-rescue": { after: ["flow-left", "flow-right"], when: "failed" },
  "flow-last": { after: ["flow-join", "flow-rescue"], when: "ended" },
};

const note = (word: string): string =>
  `echo "${word} $TICKWELL_SCHEDULE $TICKWELL_DUE_AT $TICKWELL_ATTEMPT $TICKWELL_RUN_ID $EPOCHREALTIME" >> flow-ledger`;

/** The two that tick are switched off, so that no flow begins before all its followers exist. */
export function flowWorkload(folder: string): (ScheduleInput & { key: string })[] {
  const common = {
    shell: "/bin/bash",
    cwd: folder,
    env: { LC_ALL: "C" },
    overlap_policy: "allow",
    queue_limit: 1000,
  } as const;
  const sound = `${note("start")}; ${note("done")}`;
  const flaky = `${note("start")}; sleep 0.1; ((RANDOM % 3)) && ${note("done")}`;
  const ticking = { ...common, every: "3s", timezone: "UTC", is_active: false };
  return [
    { key: FIRST, ...ticking, command: flaky, retry_limit: 1, retry_delay_seconds: 1 },
    ...Object.entries(FOLLOWERS).map(([key, rule]) => ({
      key,
      ...common,
      ...rule,
      command: key === "flow-left" ? flaky : sound,
    })),
    { key: NEEDING, ...ticking, needs: ["flow-right"], command: sound },
  ];
}

export interface FlowEntry {
  word: "start" | "done";
  key: string;
  due_at: string;
  attempt: number;
  run_id: string;
  at: number;
}

export const readFlowLedger = (folder: string): FlowEntry[] =>
  readFileSync(join(folder, "flow-ledger"), "utf8")
    .trim()
    .split("\n")
    .map((line) => {
      const [word, key, due_at, attempt, run_id, seconds] = line.split(" ");
      return { word, key, due_at, attempt: Number(attempt), run_id, at: Number(seconds) * 1000 } as FlowEntry;
    });

type Seen = Pick<RunView, "id" | "schedule_key" | "due_at" | "status" | "ended_at">;

/** Every flow begins with a tick, so its due time names it. Nothing here trusts Tickwell's own record of the flows. */
export function checkFlows(runs: Seen[], ledger: FlowEntry[]): string[] {
  const violations: string[] = [];
  const runsOf = (key: string, due_at: string) =>
    runs.filter((run) => run.schedule_key === key && run.due_at === due_at);
  const entries = (word: string, key: string, due_at: string) =>
    ledger.filter((entry) => entry.word === word && entry.key === key && entry.due_at === due_at);
  const doneBefore = (key: string, { due_at, at }: FlowEntry) =>
    entries("done", key, due_at).some((done) => done.at <= at);

  for (const { due_at } of runs.filter((run) => run.schedule_key === FIRST))
    for (const [key, { after, when = "succeeded" }] of Object.entries(FOLLOWERS)) {
      const [name, own, starts] = [`${key} ${due_at}`, runsOf(key, due_at), entries("start", key, due_at)];
      const distinct = (field: "run_id" | "attempt") => new Set(starts.map((start) => start[field])).size;
      if (own.length > 1 || distinct("run_id") > 1 || distinct("attempt") < starts.length)
        violations.push(`follower ran twice: ${name}`);

      const statuses = after.map((above) => runsOf(above, due_at)[0]?.status);
      const due = {
        succeeded: statuses.every((status) => status === "success"),
        failed: statuses.includes("error"),
        ended: true,
      }[when];
      // An attempt can be lost before its first line, so the history speaks for one that failed.
      if (
        own.length === 0 ||
        (due && (own[0].status === "skipped" || (own[0].status === "success" && starts.length === 0)))
      )
        violations.push(`follower never ran: ${name}`);

      const [start] = starts;
      // A run that ended some other way may have been retried since, so all that can be asked is that it came first.
      const isReady = (above: string) =>
        when === "succeeded" ? doneBefore(above, start) : runsOf(above, due_at)[0]?.id < own[0]?.id;
      if (start && !after.every(isReady)) violations.push(`follower too early: ${name}`);
    }

  for (const start of ledger.filter(({ word, key }) => word === "start" && key === NEEDING))
    if (!doneBefore("flow-right", start)) violations.push(`started before its need: ${NEEDING} ${start.due_at}`);
  for (const run of runs)
    if (run.ended_at === null) violations.push(`stuck: ${run.schedule_key} ${run.due_at} is ${run.status}`);
  return violations;
}
