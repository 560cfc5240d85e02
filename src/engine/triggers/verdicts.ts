import { writeJson } from "../../model/json.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { runOf } from "../../model/ticks/plan.ts";
import { everyMs } from "../../model/triggers/check.ts";
import type { Checking, LastCheck, Verdict } from "../../model/triggers/terms.ts";
import type { Tx } from "../../store/db.ts";
import { recentRuns } from "../../store/runs/history.ts";
import { lockRuns } from "../../store/runs/live.ts";
import { busySchedules, type CheckRow, lockChecks, putChecks } from "../../store/triggers/checks.ts";
import { insertRunEvents } from "../../store/triggers/webhooks.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { judgeAll } from "../gate/facts.ts";
import { admit } from "../runs/admission.ts";
import { saveRuns } from "../runs/save.ts";
import { lockSchedules } from "../schedules/revision.ts";

interface Heard {
  verdict: Verdict;
  schedule: Schedule;
  last: LastCheck;
}

/** Stores what an instance's checks have said, in one transaction. A verdict that comes twice or too late changes nothing. */
export async function storeVerdicts(cluster: Cluster, instance: string, verdicts: Verdict[]): Promise<void> {
  if (verdicts.length > 0)
    await cluster.store.transaction((tx) => store(cluster, tx, instance, verdicts), briefly(cluster));
}

async function store(cluster: Cluster, tx: Tx, instance: string, verdicts: Verdict[]): Promise<void> {
  const names = pluck(verdicts, "check");
  const ids = [...new Set(pluck(names, "schedule_id"))];
  const schedules = indexBy(pluck(await lockSchedules(tx, ids), "schedule"), ({ id }) => id);
  const runs = indexBy(await lockRuns(tx, pluck(names, "run_id")), ({ id }) => id);
  const rows = await lockChecks(tx, ids);
  const [changed, passed]: [Run[], Heard[]] = [[], []];
  const events: { run_id: number; event: string }[] = [];

  for (const verdict of verdicts) {
    const { check, status, said, event = {} } = verdict;
    const [schedule, row, run] = [
      schedules.get(check.schedule_id),
      rows.get(check.schedule_id),
      runs.get(check.run_id),
    ];
    const waits =
      run?.schedule_id === check.schedule_id && run.hold?.kind === "condition" ? run.detail.check : undefined;
    const own = check.run_id === 0 ? row : waits;
    if (!schedule || !row || own?.under_way?.began !== check.began || own.under_way.instance !== instance) continue;
    own.under_way = undefined;

    const last = status === "stopped" ? own.last : { at: tx.now, status, said };
    const next: Checking = { last, next_at: status === "stopped" ? tx.now : tx.now + everyMs(schedule) };
    if (status !== "stopped") note(row, last);
    if (run && waits) {
      const has_event = status === "passed" || undefined;
      changed.push({ ...run, detail: { ...run.detail, check: { ...waits, ...next }, has_event } });
      if (has_event) events.push({ run_id: run.id, event: writeJson(event) });
    } else {
      row.watch_at = next.next_at;
      if (last && status === "passed") passed.push({ verdict, schedule, last });
    }
  }
  await putChecks(tx, [...rows.values()]);
  await saveRuns(cluster, tx, { changed: await judgeAll(cluster, tx, changed, tx.now) });
  await insertRunEvents(tx, [...events, ...(await startWatches(cluster, tx, passed))]);
}

function note(row: CheckRow, last: LastCheck | undefined): void {
  row.last = last;
  row.broken_at = last?.status === "broken" ? (row.broken_at ?? last.at) : null;
}

/** Gives the events of the new runs. A run that a person started during a check may have dealt with what it saw. */
async function startWatches(cluster: Cluster, tx: Tx, passed: Heard[]): Promise<{ run_id: number; event: string }[]> {
  if (passed.length === 0) return [];
  const ids = pluck(pluck(passed, "schedule"), "id");
  const busy = await busySchedules(tx, ids);
  const ended = await recentRuns(tx, ids, 1);
  const fresh = passed.filter(
    ({ schedule: { id }, verdict }) =>
      !busy.has(id) && !ended.some((run) => run.schedule_id === id && Number(run.ended_at) > verdict.check.began),
  );
  const arrivals = fresh.map(({ schedule, last }) => {
    const detail = { has_event: true, check: { next_at: tx.now, last } } as const;
    return { schedule, run: runOf(schedule, { trigger: "watch", due_at: tx.now, detail }, tx.now) };
  });
  const runs = await admit(cluster, tx, arrivals);
  return runs.map(({ id }, index) => ({ run_id: id, event: writeJson(fresh[index]?.verdict.event ?? {}) }));
}
