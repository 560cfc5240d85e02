// A parent's children: enqueued exactly once, counted when they have ended, and cancelled along with it.

import type { z } from "zod";
import { SCHEDULER } from "../../model/access/access.ts";
import { givenName } from "../../model/access/teams.ts";
import { TickwellError } from "../../model/errors.ts";
import { pluck } from "../../model/lists.ts";
import type { ChildrenAnswer, ChildrenBatch, StepRecord } from "../../model/runs/attempt.ts";
import { sentChild } from "../../model/runs/children.ts";
import { ownError, type RunError } from "../../model/runs/error-words.ts";
import { cancel } from "../../model/runs/lifecycle.ts";
import { newRun, paramsJson, type Run } from "../../model/runs/run.ts";
import { isReservedId, scriptsUsedBy } from "../../model/scripts/script.ts";
import { validate } from "../../model/validate.ts";
import type { Tx } from "../../store/db.ts";
import { putSteps, storedStep } from "../../store/runs/attempts.ts";
import { busyParents, countSucceeded, lockChildrenToCancel } from "../../store/runs/children.ts";
import { lockOwnAttempts, updateLiveRuns } from "../../store/runs/live.ts";
import type { Catalog } from "../cluster/catalog.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { sealChild } from "../secrets/params.ts";
import { enqueue } from "./admission.ts";
import { saveRuns } from "./save.ts";

const CANCELS_AT_ONCE = 500;
/** How long a cancelled parent waits before it looks again at the children that are still stopping. */
const STOPPING_MS = 500;

/**
 * Stores a batch of children together with the step that counts them, so a batch that comes twice adds nothing. Once all
 * have been added and have ended, the step gets its result.
 */
export async function addChildren(
  cluster: Cluster,
  tx: Tx,
  attempted: Run,
  batch: ChildrenBatch,
): Promise<ChildrenAnswer> {
  const parent = (await lockOwnAttempts(tx, [attempted])).get(attempted);
  if (!parent || parent.stopping) return { refusal: ownError("stopped") };
  const { from, total, jobs } = batch;
  const stored = await storedStep(tx, parent, batch.step.path);
  let { batch_id = 0, added = 0 } = stored?.children ?? {};
  if (from > added || (added > 0 && total !== stored?.children?.total))
    return { refusal: ownError("children_changed", String(batch.step.id), stored?.children?.total ?? 0, total) };

  const fresh = jobs.slice(added - from, total - from).map((job) => validate(sentChild, job));
  let { children = 0, calls = 0, progress, ...detail } = parent.detail;
  if (fresh.length > 0) {
    batch_id ||= ++calls;
    const runs = fresh.map((job) => childOf(cluster.catalog, parent, job, batch_id, batch.beside_parent, tx.now));
    const refusal = refusalOf(cluster.catalog, parent, runs);
    if (refusal) return { refusal };
    let sealed: Run[];
    try {
      sealed = runs.map((run, index) => sealChild(cluster, run, fresh[index]?.secret_params));
    } catch (error) {
      if (error instanceof TickwellError) return { refusal: error.text };
      throw error;
    }
    await enqueue(cluster, tx, sealed);
    added += runs.length;
  }

  const succeeded = added < total || fresh.length > 0 ? null : await countSucceeded(tx, parent.id, batch_id);
  const step: StepRecord = { ...batch.step, children: { batch_id, added, total } };
  // Children that are counted again, after a retry, were added long ago.
  children = children + fresh.length || total;
  if (succeeded !== null) {
    Object.assign(step, { status: "success", ended_at: tx.now, result: { succeeded, failed: total - succeeded } });
    if (children > 0 && (await busyParents(tx, [parent.id])).size === 0)
      [progress, children] = [{ done: children, total: children, note: null }, 0];
  }
  const changed = { ...parent, detail: { ...detail, calls, progress, children: children || undefined } };
  await updateLiveRuns(tx, [await putSteps(tx, changed, [step])]);
  return { step };
}

/** A child has its parent's team, and its partition and meta unless it names its own. */
function childOf(
  catalog: Catalog,
  parent: Run,
  job: z.output<typeof sentChild>,
  batch_id: number,
  beside_parent: boolean | undefined,
  now: number,
): Run {
  const { script_id, params, start_at, priority, partition, meta = parent.detail.meta } = job;
  const placement = (beside_parent && parent.placement) || undefined;
  const run = newRun(
    {
      team: parent.team ?? catalog.summary(script_id)?.team,
      script_id,
      trigger: "enqueue",
      due_at: start_at ?? now,
      params: paramsJson(params),
      priority,
      partition: partition === undefined ? parent.partition && givenName(parent.team, parent.partition) : partition,
      detail: { parent: { id: parent.id, batch_id, placement }, meta: meta ?? undefined, trial: parent.detail.trial },
    },
    now,
  );
  return placement ? { ...run, placement } : run;
}

/** Tickwell's own scripts are no children, and neither is one that runs them as its steps. */
function refusalOf(catalog: Catalog, parent: Run, runs: Run[]): RunError | null {
  const ids = new Set(pluck(runs, "script_id"));
  for (const id of ids) {
    if (isReservedId(id)) return ownError("reserved_child", id);
    const script = catalog.script(id);
    for (const inner of script ? scriptsUsedBy(script) : []) ids.add(inner);
  }
  for (const { script_id, team, placement } of new Map(runs.map((run) => [run.script_id, run])).values()) {
    const forbidden = catalog.forbidden(script_id, team);
    if (forbidden) return forbidden;
    // An agent that takes only the work placed on it could otherwise send for any stored secret.
    if (placement !== null && script_id !== parent.script_id && catalog.secretUses(script_id).length > 0)
      return ownError("child_with_secrets", script_id);
  }
  return null;
}

/**
 * Cancels a batch of the children of locked parents that were cancelled. Gives the parents as they are to be stored: ended
 * if no child is left, and otherwise with the time for the next batch.
 */
export async function cancelChildren(cluster: Cluster, tx: Tx, parents: Run[]): Promise<Run[]> {
  const by = (run: Run): string => run.detail.cancelled_by ?? SCHEDULER;
  const changed: Run[] = [];
  for (const parent of parents)
    for (const child of await lockChildrenToCancel(tx, parent.id, CANCELS_AT_ONCE - changed.length))
      changed.push(cancel(child, by(parent), tx.now));
  await saveRuns(cluster, tx, { changed });
  const busy = await busyParents(tx, pluck(parents, "id"));
  return parents.map((parent) =>
    busy.has(parent.id)
      ? { ...parent, expires_at: changed.length > 0 ? tx.now : tx.now + STOPPING_MS }
      : cancel({ ...parent, stopping: null, detail: { ...parent.detail, children: undefined } }, by(parent), tx.now),
  );
}
