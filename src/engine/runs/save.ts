// This folder takes a run from its creation to history. admission.ts adds runs, claimer.ts and dispatcher.ts start
// them, and results.ts ends them. This file stores new and ended runs, together with all that follows from them.

import { backoffKey } from "../../model/gate/backoff.ts";
import { partition, pluck } from "../../model/lists.ts";
import { endAttempt, type Finished, handBack, isCancelled } from "../../model/runs/lifecycle.ts";
import { makesWay } from "../../model/runs/range.ts";
import { verdict } from "../../model/runs/report.ts";
import { hasEnded, latestAttempt, type Run } from "../../model/runs/run.ts";
import { timeOf } from "../../model/runs/when.ts";
import type { ScheduleEvent } from "../../model/schedules/event.ts";
import { forgetSecrets } from "../../model/secrets/params.ts";
import type { Tx } from "../../store/db.ts";
import { insertNews } from "../../store/flows/news.ts";
import { extendBackoffs } from "../../store/runs/backoffs.ts";
import { insertEndedRuns } from "../../store/runs/history.ts";
import { deleteLiveRuns, insertLiveRuns, updateLiveRuns } from "../../store/runs/live.ts";
import { insertEvents } from "../../store/schedules/events.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { wake, wakeAfter } from "../gate/wake.ts";
import { secretNamesOfScript } from "../secrets/params.ts";
import { nextInRanges } from "./ranges.ts";
import { rulesFor } from "./retry-rules.ts";

interface Saving {
  added?: Run[];
  /** These must be locked. */
  changed?: Run[];
  /** Ended, and already out of the live table. */
  removed?: Run[];
}

export async function saveRuns(
  cluster: Cluster,
  tx: Tx,
  { added = [], changed = [], removed = [] }: Saving,
): Promise<void> {
  const leaving = changed.concat(removed).filter(makesWay);
  const { next, leaders } = leaving.length > 0 ? await nextInRanges(tx, leaving) : { next: [] };
  const [added_ended, added_live] = partition(added.concat(next), hasEnded);
  const [changed_ended, changed_live] = partition(changed, hasEnded);
  const ended = added_ended.concat(changed_ended, removed).map((run) => withoutSecrets(cluster, run));
  const awaited = ended.filter(({ detail }) => detail.leads);
  await Promise.all([
    insertLiveRuns(tx, added_live),
    updateLiveRuns(tx, changed_live),
    deleteLiveRuns(tx, pluck(changed_ended, "id")),
    insertEndedRuns(tx, ended, leaders),
    insertNews(tx, awaited),
    wakeAfter(
      cluster,
      tx,
      changed.concat(
        removed,
        added_ended.filter(({ detail }) => detail.needed),
      ),
      next,
    ),
  ]);
  cluster.alerts.runsWait(tx, added_live.concat(changed_live));
  cluster.alerts.runsEnded(tx, ended);
  tx.afterCommit(() => {
    if (ended.length > 0) cluster.signals.emit("runs_ended", ended);
    if (added_live.concat(changed_live).some((run) => run.ready_at !== null)) cluster.hint("queue");
    if (added_live.some((run) => run.hold?.kind === "condition")) cluster.hint("checks");
    if (awaited.length > 0) cluster.hint("flows");
    if (changed_live.some(isCancelled)) cluster.hint("stop");
  });
}

/** History forgets sealed params by itself. This is for one that came in the clear, before its script was known. */
function withoutSecrets({ catalog }: Cluster, run: Run): Run {
  const names = run.params === null ? [] : secretNamesOfScript(catalog, run);
  return names.length === 0 ? run : { ...run, params: forgetSecrets(run.params, names) };
}

export async function saveEvents(cluster: Cluster, tx: Tx, events: ScheduleEvent[]): Promise<void> {
  if (events.length === 0) return;
  await insertEvents(tx, events);
  cluster.alerts.eventsSaved(tx, events);
  tx.afterCommit(() => cluster.signals.emit("events", events));
}

/** Stores runs whose attempt has just ended, with an event for each retry, loss or pause. */
export async function saveOutcomes(cluster: Cluster, tx: Tx, runs: Run[], removed?: Run[]): Promise<void> {
  await saveRuns(cluster, tx, { changed: runs, removed });
  const events = runs.filter((run) => run.status !== "success").flatMap((run) => eventsOf(run, tx.now));
  await saveEvents(cluster, tx, events);
}

/** Ends the attempts of locked runs. `removed` ones are stored along with them. */
export async function conclude(cluster: Cluster, tx: Tx, finished: Finished[], removed?: Run[]): Promise<void> {
  const schedules = await getSchedules(tx, pluck(pluck(finished, "run"), "schedule_id"));
  const handed_back = new Set(finished.flatMap(({ run, ending }) => (ending.status === "unstarted" ? run.id : [])));
  const runs = finished.map(({ run, ending, at }) => {
    const schedule = schedules.get(run.schedule_id ?? 0);
    const rules = rulesFor(cluster, run, schedule);
    if (ending.status === "unstarted") return handBack(run, rules, at);
    // If the run were paused, it would wait for a script that its schedule no longer has.
    if (
      (ending.status === "paused" || ending.status === "deferred") &&
      schedule &&
      schedule.definition.script_id !== run.script_id
    )
      return endAttempt(run, { status: "cancelled" }, rules, at);
    // A deletion cancels all of a schedule's runs that wait.
    if (ending.status === "deferred" && schedule?.deleted_at)
      return endAttempt(run, { status: "cancelled" }, rules, at);
    // What the service itself reported outranks what we made of its answer.
    const reported = run.detail.report && ending.status !== "cancelled" ? verdict(run, run.detail.report, rules) : null;
    return endAttempt(run, reported ?? ending, rules, at);
  });
  const backoffs = finished.flatMap(({ run, ending, at }): [string, number][] =>
    ending.status === "deferred" && ending.all ? [[backoffKey(run), timeOf(ending, at)]] : [],
  );
  if (backoffs.length > 0 && (await extendBackoffs(tx, backoffs))) cluster.catalog.touch(tx);
  // The last child may have ended before its parent began to wait, and so have woken nobody.
  const parents = runs.flatMap((run) => (run.hold?.kind === "children" ? run.hold : []));
  const [unstarted, attempted] = partition(runs, (run) => handed_back.has(run.id));
  await Promise.all([
    saveOutcomes(cluster, tx, attempted, removed),
    unstarted.length > 0 && saveRuns(cluster, tx, { changed: unstarted }),
  ]);
  if (parents.length > 0) await wake(cluster, tx, parents);
}

function eventsOf(run: Run, at: number): ScheduleEvent[] {
  const common = { schedule_id: run.schedule_id, at, run_id: run.id, due_at: run.due_at, count: run.attempt };
  if (run.status === "paused") return [{ ...common, type: "paused", reason: "breaker_open", subject: run.hold?.name }];
  const { failure_class = null, instance } = latestAttempt(run) ?? {};
  const events: ScheduleEvent[] = [];
  if (failure_class === "lost") events.push({ ...common, type: "lost", reason: "lost", subject: instance });
  if (run.status === "retrying") events.push({ ...common, type: "retry", reason: failure_class, until: run.start_at });
  return events;
}
