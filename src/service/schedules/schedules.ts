// This folder has what people do with schedules. This file changes them, and reads.ts lists and previews them.

import type { z } from "zod";
import { revise } from "../../engine/schedules/revise.ts";
import type { Revision } from "../../engine/schedules/revision.ts";
import { sealDefinition } from "../../engine/secrets/params.ts";
import { text } from "../../language/text.ts";
import { authorize, can, INSTALLATION, permissionsIn, SOMEWHERE } from "../../model/access/access.ts";
import { conflict, invalidField, readEach, staleVersion, type TickwellError } from "../../model/errors.ts";
import { pluck } from "../../model/lists.ts";
import { pauseRequest, type Reference, schedulePatch } from "../../model/requests.ts";
import { diff, same } from "../../model/schedules/change.ts";
import { asksCatchUp } from "../../model/schedules/defaults.ts";
import { parseSchedule, type ScheduleInput } from "../../model/schedules/input.ts";
import { COMMAND_FIELDS, NO_ORIGIN, type Schedule, type ScheduleDefinition } from "../../model/schedules/schedule.ts";
import { stateFor } from "../../model/ticks/cursor.ts";
import { validate } from "../../model/validate.ts";
import type { ScheduleSnapshot, ScheduleView } from "../../model/views/schedules.ts";
import type { Tx } from "../../store/db.ts";
import { lockRunsOfSchedules } from "../../store/runs/live.ts";
import { timingWarnings } from "../../timing/index.ts";
import {
  guardApproval,
  guardDefinition,
  guardOwner,
  guardOwnParams,
  guardScript,
  teamOfScript,
} from "../access/guards.ts";
import { authorizeIn, teamForNew } from "../access/teams.ts";
import type { Context } from "../context.ts";
import { lockAny, lockDefinitions, lockExisting } from "../find.ts";
import { guardFlows } from "../flows/check.ts";
import { patched } from "../patch.ts";
import { makeWay } from "./cleanup-schedule.ts";
import { keyTaken, lockKeys, type Upserted, upsert } from "./upsert.ts";
import { snapshot, viewSchedules } from "./view.ts";

function parse({ cluster }: Context, input: unknown, anchor?: number): ScheduleDefinition {
  const { timezone, max_jitter_seconds } = cluster.settings;
  return parseSchedule(input, { now: cluster.store.clock.now(), timezone, max_jitter_seconds, anchor });
}

function parseNew(context: Context, input: unknown): ScheduleDefinition {
  const parsed = parse(context, input);
  const team = teamForNew(context, "create", parsed.team ?? teamOfScript(context, "create", parsed.script_id));
  const definition = guardDefinition(context, Object.assign(parsed, { team }));
  guardOwnParams(context, definition);
  return definition;
}

/** Keys are unique across teams. Of another team's schedule, the refusal tells no more than that. */
function taken({ actor }: Context, holder: Schedule): TickwellError {
  const { key, team } = holder.definition;
  if (permissionsIn(actor, team).length > 0) return keyTaken(holder);
  return conflict("key_taken", text(`The key "${key}" is taken.`, `Ключ «${key}» занят.`));
}

/** A deleted schedule's key may be used again, and brings its history with it. */
export async function createSchedule(context: Context, input: ScheduleInput): Promise<ScheduleSnapshot> {
  const { cluster, actor } = context;
  authorize(actor, "create", SOMEWHERE);
  const definition = sealDefinition(cluster, parseNew(context, input), {});
  const [created] = await cluster.store.transaction(async (tx) => {
    if (can(actor, "create", INSTALLATION)) await makeWay(cluster, tx, [definition]);
    const holders = await lockKeys(tx, [definition.key]);
    const holder = holders.get(definition.key);
    if (holder?.deleted_at === null) throw taken(context, holder);
    if (holder) {
      if (permissionsIn(actor, holder.definition.team).length === 0) throw taken(context, holder);
      authorize(actor, "restore", holder.definition);
      // Its history comes with it.
      if (holder.definition.team !== definition.team) authorize(actor, "delete", holder.definition);
      guardScript(context, holder.definition.script_id);
      guardApproval(context, holder.definition, definition);
    }
    await guardFlows(tx, actor, [{ was: holder, definition }]);
    return upsert(cluster, tx, actor.name, [{ definition, asks_catch_up: asksCatchUp(input) }], null, holders);
  });
  return snapshot(context, created?.schedule as Schedule);
}

/** `warnings` are about the timing of a schedule that the call has created or changed. */
export type StoredSchedule = ScheduleView & { warnings: string[] };

/** All or none. Safe to repeat at every start, on any number of instances at once. */
export async function upsertSchedules(context: Context, inputs: ScheduleInput[]): Promise<StoredSchedule[]> {
  const { cluster, actor } = context;
  authorize(actor, ["create", "edit", "toggle", "restore"], INSTALLATION);
  const keys = new Set<string | null>([null]);
  const parseKeyed = (input: ScheduleInput): ScheduleDefinition => {
    const definition = parseNew(context, input);
    if (keys.has(definition.key))
      throw invalidField(
        "key",
        text("Each schedule needs a key of its own.", "У каждого расписания должен быть свой ключ."),
      );
    keys.add(definition.key);
    return definition;
  };
  const entries = readEach(inputs, (input) => ({ definition: parseKeyed(input), asks_catch_up: asksCatchUp(input) }));
  const results = await cluster.store.transaction(async (tx) => {
    await makeWay(cluster, tx, pluck(entries, "definition"));
    const holders = await lockKeys(tx, [...keys]);
    for (const holder of holders.values())
      if (holder.deleted_at === null && holder.owner !== null) throw taken(context, holder);
    await guardFlows(
      tx,
      actor,
      entries.map(({ definition }) => ({ was: holders.get(definition.key), definition })),
    );
    const sealed = entries.map((entry) => {
      const was = holders.get(entry.definition.key)?.definition;
      return { ...entry, definition: sealDefinition(cluster, entry.definition, { was, reuse: true }) };
    });
    return upsert(cluster, tx, actor.name, sealed, null, holders);
  });
  const schedules = pluck(results, "schedule");
  const now = cluster.store.clock.now();
  const views = (await viewSchedules(context, schedules)) as StoredSchedule[];
  for (const [index, view] of views.entries()) {
    const { action, schedule } = results[index] as Upserted;
    const warnings = action === "unchanged" ? [] : timingWarnings(schedule.definition, now, schedule.state);
    // A copy of so wide an object would take four times its memory.
    view.warnings = pluck(warnings, context.language);
  }
  return views;
}

/** Stores one revision. A null action means that there is nothing to change. */
async function change(context: Context, decide: (tx: Tx) => Promise<Revision>): Promise<ScheduleSnapshot> {
  const { cluster, actor } = context;
  const [schedule] = await cluster.store.transaction(async (tx) => {
    // The graph of schedules and the calendars must stay as they are meanwhile. This lock comes before a cursor's.
    await lockDefinitions(tx);
    const revision = await decide(tx);
    guardScript(context, revision.after.definition.script_id);
    const { before, after } = revision;
    await guardFlows(tx, actor, [
      { was: before?.schedule, definition: after.deleted_at === null ? after.definition : null },
    ]);
    return revision.action ? revise(cluster, tx, actor.name, [revision]) : [revision.after];
  });
  return snapshot(context, schedule as Schedule);
}

export async function updateSchedule(
  context: Context,
  reference: Reference,
  input: z.input<typeof schedulePatch>,
): Promise<ScheduleSnapshot> {
  const toggling =
    Object.keys(input ?? {})
      .filter((field) => field !== "version")
      .join() === "is_active";
  const action = toggling ? "toggle" : "edit";
  authorize(context.actor, action, SOMEWHERE);
  const { version, ...patch } = validate(schedulePatch, input);
  return change(context, async (tx) => {
    const holder = patch.key ? (await lockKeys(tx, [patch.key])).get(patch.key) : undefined;
    const before = await lockExisting(tx, reference, context.actor, action);
    const was = before.schedule;
    // Naming the command takes the permission even if the value is unchanged. Otherwise the answer would tell whether a
    // guess at it was right.
    if (
      [...COMMAND_FIELDS.map((field) => patch[field]), patch.preset?.sql, patch.wait_for?.command].some(
        (value) => value != null,
      )
    )
      authorize(context.actor, "scripts", was.definition);
    guardOwner(was);
    if (version !== undefined && version !== was.version) throw staleVersion(version, was.version);
    if (holder && holder.id !== was.id) throw taken(context, holder);

    const retimed = [patch.preset, patch.cron, patch.every, patch.rrule].some((value) => value !== undefined);
    const edited = parse(context, patched(was.definition, patch), retimed ? undefined : was.state.anchor);
    const allowed = guardDefinition(context, edited, was.definition);
    guardApproval(context, was.definition, allowed);
    if (!same(allowed.params, was.definition.params) || !same(allowed.inputs, was.definition.inputs))
      guardOwnParams(context, allowed);
    // Switching a schedule off must work even if its script has since asked for a value or a key that is not there.
    const definition = toggling ? allowed : sealDefinition(context.cluster, allowed, { was: was.definition });
    const fields = diff(was.definition, definition).map(({ field }) => field);
    if (fields.includes("is_active")) authorize(context.actor, "toggle", was.definition);

    const after = { ...was, definition, state: stateFor(definition, was, tx.now) };
    if (fields.join() === "is_active") return { before, after, action: definition.is_active ? "enable" : "disable" };
    return { before, after, asks_catch_up: asksCatchUp(patch), action: fields.length > 0 ? "edit" : null };
  });
}

export async function pauseSchedule(
  context: Context,
  reference: Reference,
  input: z.input<typeof pauseRequest> = {},
): Promise<ScheduleSnapshot> {
  authorize(context.actor, "toggle", SOMEWHERE);
  const { note = null, until = null } = validate(pauseRequest, input);
  return change(context, async (tx) => {
    if (until !== null && until <= tx.now)
      throw invalidField("until", text("Must be in the future.", "Должно быть в будущем."));
    const before = await lockExisting(tx, reference, context.actor, "toggle");
    const { schedule } = before;
    if (schedule.state.pause?.note === note && schedule.state.pause.until === until)
      return { before, after: schedule, action: null };
    const pause = { by: context.actor.name, at: tx.now, until, note };
    return { before, after: { ...schedule, state: { ...schedule.state, pause } }, action: "pause" };
  });
}

export async function resumeSchedule(context: Context, reference: Reference): Promise<ScheduleSnapshot> {
  authorize(context.actor, "toggle", SOMEWHERE);
  return change(context, async (tx) => {
    const before = await lockExisting(tx, reference, context.actor, "toggle");
    const { pause, ...state } = before.schedule.state;
    return { before, after: { ...before.schedule, state }, action: pause ? "resume" : null };
  });
}

/** Soft: its history stays, and it can be restored. */
export async function deleteSchedule(context: Context, reference: Reference): Promise<ScheduleSnapshot> {
  authorize(context.actor, "delete", SOMEWHERE);
  await context.local.flushResults();
  return change(context, async (tx) => {
    const before = await lockAny(tx, reference, context.actor, "delete");
    const { schedule } = before;
    if (schedule.deleted_at !== null) return { before, after: schedule, action: null };
    guardOwner(schedule);
    const running = (await lockRunsOfSchedules(tx, [schedule.id])).find((run) => run.status === "running");
    if (running)
      throw conflict(
        "running",
        text(
          `Run #${running.id} is still running. Cancel it or let it finish first.`,
          `Запуск #${running.id} ещё выполняется. Отмените его или дождитесь завершения.`,
        ),
      );
    return { before, after: { ...schedule, deleted_at: tx.now }, action: "delete" };
  });
}

/** It comes back switched off. One that had left its file comes back adopted. */
export async function restoreSchedule(context: Context, reference: Reference): Promise<ScheduleSnapshot> {
  authorize(context.actor, "restore", SOMEWHERE);
  return change(context, async (tx) => {
    const before = await lockAny(tx, reference, context.actor, "restore");
    const { schedule } = before;
    if (schedule.deleted_at === null) return { before, after: schedule, action: null };
    if (schedule.owner !== null) authorize(context.actor, "scripts", schedule.definition);
    authorizeIn(context, "restore", schedule.definition.team);
    const definition = { ...schedule.definition, is_active: false };
    const state = { ...schedule.state, ...NO_ORIGIN, adopted_from: schedule.owner ?? schedule.state.adopted_from };
    return { before, after: { ...schedule, definition, state, owner: null, deleted_at: null }, action: "restore" };
  });
}
