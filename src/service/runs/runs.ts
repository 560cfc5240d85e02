// This folder has what people do with runs. This file lists, cancels and retries them, and requests.ts adds them.

import type { z } from "zod";
import { placeAlerts } from "../../engine/alerts/teams.ts";
import { lockUnfinished } from "../../engine/runs/ranges.ts";
import { saveRuns } from "../../engine/runs/save.ts";
import { text } from "../../language/text.ts";
import { authorize, narrowed, type Permission, requestOf, SOMEWHERE, scopeOf } from "../../model/access/access.ts";
import { conflict, type TickwellError } from "../../model/errors.ts";
import { refuseExternal } from "../../model/external/check.ts";
import { flowOf, marked } from "../../model/flows/follow.ts";
import { groupBy, pluck } from "../../model/lists.ts";
import { type Reference, retryRequest, runQuery } from "../../model/requests.ts";
import { following } from "../../model/runs/following.ts";
import { cancel, retryByHand } from "../../model/runs/lifecycle.ts";
import { isOfTick, outcomeSince } from "../../model/runs/outcome.ts";
import { dedupeKeyOf, hasEnded, type Run } from "../../model/runs/run.ts";
import type { ChangeAction } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { validate } from "../../model/validate.ts";
import type { List } from "../../model/views/common.ts";
import type { DownstreamView, RetriedRunView } from "../../model/views/flows.ts";
import type { RunView } from "../../model/views/runs.ts";
import type { Db, Tx } from "../../store/db.ts";
import { runIdsOfFlow } from "../../store/flows/members.ts";
import { runsByDedupeKey } from "../../store/runs/dedupe.ts";
import { reviveRun } from "../../store/runs/history.ts";
import * as lists from "../../store/runs/list.ts";
import { runsOfTicks } from "../../store/runs/ticks.ts";
import { audit } from "../../store/schedules/changes.ts";
import { guardScript } from "../access/guards.ts";
import type { Context } from "../context.ts";
import { backfillAt, lockExisting, runAt, scheduleAt } from "../find.ts";
import { holdDownstream } from "../flows/downstream.ts";
import { passFreeze } from "../freezes/storing.ts";
import { cursorOf, pageRequest } from "../paging.ts";
import { askAtOnce } from "./approvals.ts";
import { cutsOf } from "./files.ts";
import { withSecretsAgain } from "./params.ts";
import { showRun, viewRuns } from "./view.ts";

export async function getRun(context: Context, reference: Reference): Promise<RunView> {
  authorize(context.actor, "view", SOMEWHERE);
  const run = await runAt(context.cluster.store, reference, context.actor, "view");
  const [view, cuts] = [await showRun(context, run), await cutsOf(context, run)];
  const said = [view.message ?? [], cuts.map((cut) => cut[context.language])].flat();
  return { ...view, message: said.join(" ") || null };
}

/** A list's filters as the store takes them, within what the actor may do `action` to. */
export async function runFilter(
  { cluster: { store }, actor }: Context,
  { schedule_id: named, backfill_id, team, flow: member, parent, ...filter }: z.output<typeof runQuery>,
  action: Permission,
): Promise<lists.RunQuery> {
  const schedule_id = named === undefined ? undefined : (await scheduleAt(store, named, actor, action)).id;
  const backfill = backfill_id === undefined ? undefined : await backfillAt(store, backfill_id, actor, action);
  const run = member === undefined ? undefined : await runAt(store, member, actor, action);
  const flow = run && (await runIdsOfFlow(store, flowOf(run) ?? run.id));
  const parent_id = parent === undefined ? undefined : (await runAt(store, parent, actor, action)).id;
  return { ...filter, parent_id, scope: narrowed(scopeOf(actor, action), team), schedule_id, backfill, flow };
}

/** Newest first, by due time. */
export async function listRuns(context: Context, query: z.input<typeof runQuery> = {}): Promise<List<RunView>> {
  authorize(context.actor, "view", SOMEWHERE);
  const given = validate(runQuery, query);
  const filter = await runFilter(context, given, "view");
  const { items, next } = await lists.listRuns(context.cluster.store, filter, pageRequest(given));
  return { items: await viewRuns(context, items), next_cursor: cursorOf(next) };
}

/** Stores and audits what a person does to a run. */
async function act(
  context: Context,
  reference: Reference,
  action: ChangeAction,
  decide: (tx: Tx, found: Run) => Promise<Run>,
): Promise<RunView> {
  const { cluster, actor } = context;
  authorize(actor, "run", SOMEWHERE);
  await context.local.flushResults();
  const run = await cluster.store.transaction(async (tx) => {
    const changed = await decide(tx, await runAt(tx, reference, actor, "run"));
    await saveRuns(cluster, tx, { changed: [changed] });
    const { id, schedule_id, team } = changed;
    const entity = schedule_id === null ? "run" : "schedule";
    await audit(tx, [
      { entity, entity_id: String(schedule_id ?? id), team, actor: actor.name, action, fields: [], run_id: id },
    ]);
    return changed;
  });
  return showRun(context, run);
}

const alreadyEnded = (id: number): TickwellError =>
  conflict("already_ended", text(`Run #${id} has already ended.`, `Запуск #${id} уже завершился.`));

/** A running attempt is stopped by its instance within two seconds; until then the run says `stop_requested`. */
export const cancelRun = (context: Context, reference: Reference): Promise<RunView> =>
  act(context, reference, "cancel", async (tx, found) => {
    const [{ id }, run] = [found, await lockUnfinished(tx, found)];
    if (!run) throw alreadyEnded(id);
    return cancel(run, context.actor.name, tx.now);
  });

/** Like a cancel, but only of a run that has not started. */
export const withdrawRun = (context: Context, reference: Reference): Promise<RunView> =>
  act(context, reference, "run_withdrawn", async (tx, found) => {
    const [{ id, attempt }, run] = [found, await lockUnfinished(tx, found)];
    if (run?.attempt === 0) return cancel(run, context.actor.name, tx.now);
    throw run || attempt > 0
      ? conflict("already_started", text(`Run #${id} has already started.`, `Запуск #${id} уже начался.`))
      : alreadyEnded(id);
  });

const alreadyDone = (id: number): TickwellError =>
  conflict(
    "already_done",
    text(
      `Since run #${id} ended, another run has done its due time, or is about to. A retry would do that work twice.`,
      `После запуска #${id} за то же время уже выполнен или выполняется другой. Повтор сделает эту работу дважды.`,
    ),
  );

/** The ids of those ended runs whose due time another run has done since, or is about to. */
export async function doneSince(db: Db, ended: Run[]): Promise<Set<number>> {
  const done = new Set<number>();
  const ticks = ended.filter((run) => run.schedule_id !== null && run.status !== "success" && isOfTick(run));
  for (const [schedule_id, own] of groupBy(ticks, (run) => Number(run.schedule_id))) {
    const others = await runsOfTicks(db, schedule_id, pluck(own, "due_at"));
    for (const run of own)
      if (["succeeded", "unfinished"].includes(outcomeSince(run, others.get(run.due_at) ?? []))) done.add(run.id);
  }
  return done;
}

/** Another attempt of the same run, with the same idempotency key. */
export async function retryRun(
  context: Context,
  reference: Reference,
  input: z.input<typeof retryRequest> = {},
): Promise<RetriedRunView> {
  let downstream: DownstreamView | undefined;
  const view = await act(context, reference, "run_requested", async (tx, ended) => {
    const { id, schedule_id, script_id } = ended;
    const key = dedupeKeyOf(ended);
    refuseExternal(script_id);
    guardScript(context, script_id);
    const { params, force, again, downstream: with_followers } = validate(retryRequest, input);
    // The flow's lock comes before the schedule's.
    if (with_followers)
      downstream = await holdDownstream(context, tx, ended, (run, own) =>
        forRetry(withSecretsAgain(context, run, own), own),
      );
    const schedule =
      schedule_id === null ? undefined : (await lockExisting(tx, schedule_id, context.actor, "run")).schedule;
    if (!again && hasEnded(ended) && (await doneSince(tx, [ended])).size > 0) throw alreadyDone(id);
    const [twin] = (await runsByDedupeKey(tx, key ? [key] : [])).values();
    const run = twin === undefined ? await reviveRun(tx, id) : undefined;
    if (!run)
      throw conflict(
        "not_ended",
        text(`Run #${twin ?? id} has not ended.`, `Запуск #${twin ?? id} ещё не завершился.`),
      );
    const forced = passFreeze(context.cluster, schedule, force, tx.now);
    await placeAlerts(context.cluster, tx, [run]);
    const ready = forRetry(withSecretsAgain(context, run, schedule, params), schedule);
    return askAtOnce(context, tx, retryByHand(ready, requestOf(context.actor), tx.now, forced), schedule);
  });
  return downstream ? { ...view, downstream } : view;
}

/** History doesn't keep where a run may execute and whom it takes turns with. */
export const withPlacement = (run: Run, schedule: Schedule | undefined): Run =>
  schedule ? following(run, schedule) : { ...run, placement: run.detail.parent?.placement ?? run.placement };

/** Other schedules may also have come to wait for it since it ended. */
export function forRetry(run: Run, schedule: Schedule | undefined): Run {
  const { replaces, replaced_by, ...detail } = marked(run.detail, schedule?.state ?? {});
  const has_new_followers = run.detail.leads ? undefined : detail.leads;
  return withPlacement({ ...run, detail: { ...detail, has_new_followers, dismissed_by: undefined } }, schedule);
}
