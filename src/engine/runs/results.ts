import { partition, pluck } from "../../model/lists.ts";
import type { Produced } from "../../model/runs/attempt.ts";
import { type Finished, succeed, withLast, withUsage } from "../../model/runs/lifecycle.ts";
import { attemptsOf, type Run } from "../../model/runs/run.ts";
import type { ScheduleEvent } from "../../model/schedules/event.ts";
import type { Tx } from "../../store/db.ts";
import { putSteps, storedAttempts } from "../../store/runs/attempts.ts";
import { getRuns } from "../../store/runs/history.ts";
import { lockOwnAttempts, removeUntouched } from "../../store/runs/live.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { passedOn } from "../cluster/schemas.ts";
import { conclude, saveEvents } from "./save.ts";

/** Stores the results of the attempts that this process still holds. */
export async function writeResults(cluster: Cluster, tx: Tx, batch: Finished[]): Promise<void> {
  const { removed, rest } = await takePlainSuccesses(tx, batch);
  const held = await lockOwnAttempts(tx, pluck(rest, "run"));
  const own: Finished[] = [];
  const late: Finished[] = [];
  for (const finished of rest) {
    const { steps, abandoned } = finished;
    let run = held.get(finished.run);
    if (run && finished.started_at) run = { ...run, started_at: finished.started_at };
    if (run && steps) run = await putSteps(tx, run, steps);
    if (run && abandoned) run = { ...run, detail: withLast(run.detail, { possibly_running: true }) };
    if (run) own.push(passedOn(cluster.catalog, { ...finished, run: withUsage(run, finished.usage) }));
    else late.push(finished);
  }
  await conclude(cluster, tx, own, removed);
  if (late.length > 0) await saveEvents(cluster, tx, await lateResults(tx, late));
}

/** Nothing has been noted on it, or only that a tick waits for it. */
function hasPlainDetail({ detail }: Run): boolean {
  for (const name in detail) if (name !== "before_tick_since") return false;
  return true;
}

/** Most attempts simply succeed, and need neither rules nor a second look. */
async function takePlainSuccesses(tx: Tx, batch: Finished[]): Promise<{ removed: Run[]; rest: Finished[] }> {
  const lease_token = batch[0]?.run.lease_token ?? null;
  const isPlain = ({ run, ending, steps }: Finished): boolean =>
    ending.status === "success" && run.lease_token === lease_token && hasPlainDetail(run) && !steps;
  const [plain, others] = partition(batch, isPlain);
  if (plain.length === 0) return { removed: [], rest: batch };
  const left = await removeUntouched(tx, pluck(plain, "run"), lease_token);
  const [touched, gone] = left.size === 0 ? [[], plain] : partition(plain, ({ run }) => left.has(run.id));
  return { removed: gone.map(succeeded), rest: others.concat(touched) };
}

function succeeded({ run, ending, at, started_at, usage }: Finished): Run {
  const ended = succeed(withUsage(run, usage), ending as Produced, Math.max(at, started_at ?? at));
  if (started_at) ended.started_at = started_at;
  return ended;
}

/** A result that the fence refused changes nothing. It is worth an event if its attempt had been given up for lost. */
async function lateResults(tx: Tx, late: Finished[]): Promise<ScheduleEvent[]> {
  const stored = await getRuns(tx, pluck(pluck(late, "run"), "id"));
  const attempts = await storedAttempts(tx, [...stored.values()]);
  const wasLost = ({ id, attempt }: Run): boolean => {
    const run = stored.get(id);
    return (
      run !== undefined &&
      attemptsOf(run, attempts.get(id)).some((each) => each.number === attempt && each.failure_class === "lost")
    );
  };
  return late
    .filter(
      ({ run, ending }) =>
        wasLost(run) &&
        ending.status !== "unstarted" &&
        !(ending.status === "error" && ending.failure_class === "lost"),
    )
    .map(({ run: { schedule_id, id, due_at, attempt }, ending }) => {
      return {
        schedule_id,
        type: "late_result",
        at: tx.now,
        reason: "lost",
        run_id: id,
        due_at,
        count: attempt,
        subject: ending.status,
      };
    });
}
