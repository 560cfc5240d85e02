import { text } from "../../language/text.ts";
import { invalidField } from "../../model/errors.ts";
import { judge, mayNeverStart } from "../../model/gate/gate.ts";
import { groupBy } from "../../model/lists.ts";
import { meetTwins } from "../../model/runs/duplicates.ts";
import type { CallersTransaction } from "../../model/runs/job.ts";
import { replacedBy, skip } from "../../model/runs/lifecycle.ts";
import { judgeOverlap, type Sibling } from "../../model/runs/overlap.ts";
import { dealt, type Further } from "../../model/runs/range.ts";
import { dedupeKeyOf, hasEnded, type Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import type { Tx } from "../../store/db.ts";
import { insertJobsThrough } from "../../store/postgres/callers-transaction.ts";
import { twinsOf } from "../../store/runs/dedupe.ts";
import { lockRuns, siblingsOf } from "../../store/runs/live.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { factsAtHand, learn } from "../gate/facts.ts";
import type { Claim } from "./claim.ts";
import { needsSpreading, spread } from "./each.ts";
import { foldIntoRanges } from "./ranges.ts";
import { saveRuns } from "./save.ts";

// How new runs enter: by the overlap policy if they have a schedule, by their dedupe key if not.

export interface Arrival {
  run: Run;
  schedule: Schedule;
  /** The due times of more runs like this one, which get ids and go into its range. */
  further?: number[];
}

export interface AdmissionSurvey {
  /** One for each run, at least. */
  ids: number[];
  siblings: Map<number | null, Sibling[]>;
}

export const countRuns = (arrivals: Arrival[]): number =>
  arrivals.reduce((sum, { further }) => sum + 1 + (further?.length ?? 0), 0);

/** Ask only once the schedules' cursors are locked. */
export async function survey(tx: Tx, schedule_ids: number[], arrivals: number): Promise<AdmissionSurvey> {
  const [siblings, ids] = await Promise.all([
    siblingsOf(tx, schedule_ids, tx.now),
    tx.dialect.nextIds(tx, "run", arrivals),
  ]);
  return { ids, siblings };
}

/**
 * Stores runs of locked schedules, and gives them as stored. One schedule's arrivals come together, oldest first, and
 * are used up. `claim` may start those that have nothing in their way.
 */
export async function admit(
  cluster: Cluster,
  tx: Tx,
  given: Arrival[],
  surveyed?: AdmissionSurvey,
  claim?: Claim,
): Promise<Run[]> {
  const arrivals: Arrival[] = given.some(needsSpreading) ? await spread(cluster, tx, given) : given;
  const known = arrivals === given ? surveyed : undefined;
  const scheduleIds = (): number[] => arrivals.map((each) => each.schedule.id);
  const { ids: ascending, siblings } = known ?? (await survey(tx, scheduleIds(), countRuns(arrivals)));
  const ids = arrivals.some(({ further }) => further)
    ? dealt(ascending, [...groupBy(arrivals, (each) => each.schedule.id).values()].map(countRuns))
    : ascending;
  const facts = factsAtHand(cluster, tx.now, siblings);
  await learn(tx, facts, arrivals);
  /** Each run that `cancel_previous` ends, with the run that replaces it. */
  const replaced = new Map<number, number>();
  const further = new Map<number, Further>();
  let used = 0;

  arrivals.forEach((arrival, index) => {
    const { run, schedule, further: due_ats } = arrival;
    run.id = Number(ids[used++]);
    if (due_ats) further.set(run.id, { ids: ids.slice(used, used + due_ats.length), due_ats });
    used += due_ats?.length ?? 0;
    run.created_at = tx.now;
    if (hasEnded(run)) return;
    let others = siblings.get(schedule.id) ?? [];
    const judgement = judgeOverlap(run, schedule.definition, others);
    if (judgement.action === "skip") {
      arrival.run = skip(run, judgement.reason, tx.now, judgement.blocked_by.id);
      return;
    }
    // A run that may never start must not stop one that has. engine/gate/turns.ts comes back to it.
    if (schedule.definition.overlap_policy === "cancel_previous" && mayNeverStart(run, schedule, facts))
      run.detail = { ...run.detail, will_replace: true };
    else if (judgement.action === "replace") {
      for (const previous of judgement.previous) replaced.set(previous.id, run.id);
      run.detail = { ...run.detail, replaces: true };
      others = others.filter(
        (other) => other.status === "running" || other.hold?.kind === "children" || !replaced.has(other.id),
      );
      siblings.set(schedule.id, others);
    }
    run.serial = judgement.action === "replace" || judgement.serial;
    if (run.status === "queued") arrival.run = judge(run, schedule, facts);
    // A run that arrives alone, with nothing before it, has nobody to take turns with.
    if (others.length === 0 && arrivals[index + 1]?.schedule !== schedule) return;
    others.push(arrival.run);
    siblings.set(schedule.id, others);
  });

  const replace = (run: Run): Run => replacedBy(run, replaced.get(run.id), tx.now);
  const added = arrivals.map(({ run, schedule }) =>
    replaced.has(run.id) ? replace(run) : (claim?.offer(run, schedule) ?? run),
  );
  const changed = replaced.size === 0 ? [] : (await lockRuns(tx, [...replaced.keys()])).map(replace);
  await saveRuns(cluster, tx, { added: await foldIntoRanges(tx, added, further, arrivals), changed });
  return added;
}

/** Stores runs that have no schedule, and gives them as stored. */
export async function enqueue(cluster: Cluster, tx: Tx, runs: Run[], claim?: Claim): Promise<Run[]> {
  const keys = runs.map(dedupeKeyOf).filter((key) => key !== undefined);
  const replacing = keys.length > 0 && runs.some((run) => run.detail.on_duplicate);
  const [twins, ids] = await Promise.all([twinsOf(tx, keys, replacing), tx.dialect.nextIds(tx, "run", runs.length)]);
  const facts = factsAtHand(cluster, tx.now);
  if (claim)
    await learn(
      tx,
      facts,
      runs.map((run) => ({ run, schedule: null })),
    );
  /** The runs that jobs have replaced, by id, each as the last of those jobs left it. */
  const replaced = new Map<number, Run>();
  const given = runs.map((each, index) => {
    const job = { ...each, id: Number(ids[index]) };
    const key = dedupeKeyOf(job);
    // A job that is not claimed here meets the gate when the dispatcher comes to it.
    if (key === undefined) return claim ? claim.offer(judge(job, null, facts), null) : job;
    const run = meetTwins(job, twins.get(key) ?? {}, tx.now);
    if (run.id !== job.id) replaced.set(run.id, run);
    if (!hasEnded(run)) twins.set(key, { ...twins.get(key), [run.detail.successor ? "successor" : "holder"]: run });
    return run;
  });
  if (replaced.size === 0) {
    await saveRuns(cluster, tx, { added: given });
    return given;
  }
  const latest = given.map((run) => replaced.get(run.id) ?? run);
  const added = latest.filter((run, index) => run.id === Number(ids[index]));
  for (const { id } of added) replaced.delete(id);
  await saveRuns(cluster, tx, { added, changed: [...replaced.values()] });
  return latest;
}

/** Stores jobs in a transaction of the caller's, so that they exist if and only if it commits. */
export async function enqueueThrough(
  { store }: Cluster,
  tx: CallersTransaction,
  make: (now: number) => Run[],
): Promise<Run[]> {
  if (store.dialect.engine === "sqlite")
    throw invalidField(
      "tx",
      text(
        "Needs PostgreSQL. A SQLite database is open in Tickwell alone, so no transaction of yours can reach it.",
        "Нужен PostgreSQL. Базу SQLite открывает только Tickwell, поэтому ваша транзакция до неё не дойдёт.",
      ),
    );
  const now = store.clock.now();
  const runs = make(now);
  return (await insertJobsThrough(tx, store.dialect, runs)).map(({ id, blocked_by, stored }, index) => {
    const run = stored ?? { ...(runs[index] as Run), id };
    return blocked_by === null ? run : skip(run, "duplicate", now, blocked_by);
  });
}
