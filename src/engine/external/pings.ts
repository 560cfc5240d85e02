// Stores what an external job tells of itself. Its runs are saved like any others, so alerts and followers see them.

import { applyPing, isEarly, judgePing, type Ping } from "../../model/external/ping.ts";
import type { Run } from "../../model/runs/run.ts";
import { isTicking } from "../../model/schedules/schedule.ts";
import { plan, runOf } from "../../model/ticks/plan.ts";
import type { Tx } from "../../store/db.ts";
import { appendLogChunk, logExtent } from "../../store/external/runs.ts";
import { recentRuns, reviveRun } from "../../store/runs/history.ts";
import { lockRunsOfSchedules } from "../../store/runs/live.ts";
import { moveCursors } from "../../store/ticks/cursors.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { admit } from "../runs/admission.ts";
import { saveEvents, saveOutcomes } from "../runs/save.ts";
import type { LockedSchedule } from "../schedules/revision.ts";
import { keptOf } from "./body.ts";

const KEPT_LOG_BYTES = 1_000_000;

/** Gives the run that the ping belongs to, or null if the schedule is paused or off and no run waits. */
export async function recordPing(cluster: Cluster, tx: Tx, locked: LockedSchedule, given: Ping): Promise<Run | null> {
  const { schedule } = locked;
  const { body, dropped } = await keptOf(cluster, tx, schedule, given.body);
  const ping = { ...given, body };
  const known = [...(await lockRunsOfSchedules(tx, [schedule.id])), ...(await recentRuns(tx, [schedule.id], 1))];
  let [run] = known.sort((a, b) => b.due_at - a.due_at || b.id - a.id);
  if (!isTicking(schedule) && run?.status !== "awaiting") return null;
  run = (await takeTick(cluster, tx, locked, ping, run)) ?? run;

  const judgement = judgePing(ping, run, tx.now);
  if (!run || judgement === "new") {
    if (ping.signal === "log") return null;
    // The run of an early ping is due a moment from now, and this one must come after it.
    const request = { trigger: "manual", due_at: Math.max(tx.now, run?.due_at ?? 0) } as const;
    [run] = (await admit(cluster, tx, [{ schedule, run: runOf(schedule, request, tx.now) }])) as [Run];
  } else if (judgement === "update" && run.status !== "awaiting") run = (await reviveRun(tx, run.id)) as Run;

  await appendToLog(tx, run, body, dropped, judgement !== "note" && ping.signal !== "start");
  if (judgement === "note") return run;
  const after = applyPing(ping, run, schedule, tx.now);
  await saveOutcomes(cluster, tx, [after]);
  return after;
}

/**
 * Makes the tick that a ping belongs to, if no planner has yet. Moving the cursor under its lock is what keeps a planner
 * from making that tick again.
 */
async function takeTick(
  cluster: Cluster,
  tx: Tx,
  { schedule, cursor }: LockedSchedule,
  ping: Ping,
  latest?: Run,
): Promise<Run | undefined> {
  const { next_at } = cursor;
  if (next_at === null || (next_at > tx.now && !isEarly(ping, schedule, latest, next_at, tx.now))) return undefined;
  const settled_at = Math.max(next_at, tx.now);
  const ticks = plan(schedule, next_at, settled_at, cluster.catalog.freezes);
  await moveCursors(tx, [{ schedule_id: schedule.id, next_at: ticks.next_at, settled_at }]);
  await saveEvents(cluster, tx, ticks.missed ? [ticks.missed] : []);
  tx.afterCommit(() => cluster.hint("cursors"));
  return (
    await admit(
      cluster,
      tx,
      ticks.runs.map((run) => ({ schedule, run })),
    )
  ).at(-1);
}

/** A full log still takes the verdict's body. `dropped` bytes came before it. */
async function appendToLog(tx: Tx, run: Run, body: string, dropped: number, is_verdict: boolean): Promise<void> {
  if (body === "") return;
  const { end, kept } = await logExtent(tx, run.id);
  if (kept >= KEPT_LOG_BYTES && !is_verdict) return;
  const text = body.endsWith("\n") ? body : `${body}\n`;
  const place = { position: end + dropped, size: Buffer.byteLength(text) };
  await appendLogChunk(tx, { run_id: run.id, attempt: 1, started_at: run.created_at, ...place, text });
}
