import type { z } from "zod";
import { admit } from "../../engine/runs/admission.ts";
import { text } from "../../language/text.ts";
import { type Actor, authorize, SOMEWHERE } from "../../model/access/access.ts";
import type { Miss } from "../../model/alerts/miss.ts";
import { conflict } from "../../model/errors.ts";
import { refuseExternal } from "../../model/external/check.ts";
import { iso } from "../../model/fields.ts";
import { forceRequest, type Reference } from "../../model/requests.ts";
import type { Run } from "../../model/runs/run.ts";
import { diff } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { runOf } from "../../model/ticks/plan.ts";
import { validate } from "../../model/validate.ts";
import type { RunView } from "../../model/views/runs.ts";
import { deleteMiss, getMisses } from "../../store/alerts/misses.ts";
import type { Tx } from "../../store/db.ts";
import { audit } from "../../store/schedules/changes.ts";
import { guardScript } from "../access/guards.ts";
import type { Context } from "../context.ts";
import { lockExisting } from "../find.ts";
import { passFreeze } from "../freezes/storing.ts";
import { viewRun } from "../runs/view.ts";

// What a person can do about a missed tick. Either answer takes it off the list, so a second click does nothing.

async function takeMiss(tx: Tx, reference: Reference, actor: Actor): Promise<{ schedule: Schedule; miss: Miss }> {
  const { schedule } = await lockExisting(tx, reference, actor, "run");
  const miss = (await getMisses(tx, [schedule.id])).get(schedule.id);
  const { name } = schedule.definition;
  if (!miss)
    throw conflict(
      "nothing_missed",
      text(`"${name}" has no missed tick to deal with.`, `У «${name}» нет пропущенных срабатываний, ждущих решения.`),
    );
  await deleteMiss(tx, schedule.id);
  return { schedule, miss };
}

/** Runs the latest missed tick now, under its own due time. */
export async function runMissed(
  context: Context,
  reference: Reference,
  input: z.input<typeof forceRequest> = {},
): Promise<RunView> {
  const { cluster, actor } = context;
  authorize(actor, "run", SOMEWHERE);
  return cluster.store.transaction(async (tx) => {
    const { schedule, miss } = await takeMiss(tx, reference, actor);
    guardScript(context, schedule.definition.script_id);
    refuseExternal(schedule.definition.script_id);
    const forced = passFreeze(cluster, schedule, validate(forceRequest, input).force, tx.now);
    const detail = { requested_by: actor.name, by_hand: true, forced } as const;
    const request = { trigger: "backfill", due_at: miss.last_due_at, start_at: tx.now, detail } as const;
    const [run] = (await admit(cluster, tx, [{ schedule, run: runOf(schedule, request, tx.now) }])) as [Run];
    const entry = { entity: "schedule", entity_id: String(schedule.id), actor: actor.name } as const;
    await audit(tx, [{ ...entry, action: "run_requested", fields: [], run_id: run.id }]);
    return viewRun(context, run, schedule);
  });
}

export async function dismissMissed({ cluster, actor }: Context, reference: Reference): Promise<void> {
  authorize(actor, "run", SOMEWHERE);
  await cluster.store.transaction(async (tx) => {
    const { schedule, miss } = await takeMiss(tx, reference, actor);
    const fields = diff({}, { missed_tick: iso(miss.last_due_at) });
    await audit(tx, [
      { entity: "schedule", entity_id: String(schedule.id), actor: actor.name, action: "dismiss", fields },
    ]);
  });
}
