import type { z } from "zod";
import { can, need, type Permission } from "../model/access.ts";
import { CHANGE_ENTITIES, type ChangeEntity, type FieldChange } from "../model/change.ts";
import { describeEvent } from "../model/event-words.ts";
import { iso, isoOrNull } from "../model/fields.ts";
import { changeQuery, pageQuery, type Reference } from "../model/requests.ts";
import { attemptsOf, type Run, type Trigger } from "../model/run.ts";
import { COMMAND_FIELDS } from "../model/schedule.ts";
import { validate } from "../model/validate.ts";
import type { ChangeView, EventView, List } from "../model/views.ts";
import * as changes from "../store/changes.ts";
import { listEvents } from "../store/events.ts";
import { type PageRequest, type Position, pageOf } from "../store/page.ts";
import { listRuns } from "../store/run-list.ts";
import { type Text, text } from "../timing/text.ts";
import type { Context } from "./context.ts";
import { scheduleAt } from "./find.ts";
import { cursorOf, pageRequest } from "./paging.ts";
import { explainRun } from "./run-view.ts";
import { readable, readableTimingError } from "./schedule-view.ts";

// What the scheduler decided, and what people changed.

/** Newest first. A run's `started` or `skipped` stands at its due time. */
export async function scheduleEvents(
  context: Context,
  reference: Reference,
  query: z.input<typeof pageQuery> = {},
): Promise<List<EventView>> {
  const { engine, language } = context;
  need(context.actor, "view");
  const { limit, after } = pageRequest(validate(pageQuery, query));
  const { id, definition } = await scheduleAt(engine.store, reference);
  // One order for two tables: runs take the even numbers, and events the odd.
  const page = (odd: number): PageRequest => ({
    limit: limit + 1,
    after: after && [after[0], Math.ceil((after[1] - odd) / 2)],
  });
  const [events, runs] = await Promise.all([
    listEvents(engine.store, id, page(1)),
    listRuns(engine.store, { schedule_id: id }, page(0)),
  ]);
  const entries: { position: Position & [number, number]; view: EventView | null }[] = [
    ...runs.items.map((run) => ({
      position: [run.due_at, run.id * 2] as [number, number],
      view: eventOfRun(context, run),
    })),
    ...events.map((event) => {
      const missed = event.type === "missed";
      const subject = event.reason === "bad_timing" ? readableTimingError(context, event.subject ?? "") : event.subject;
      const view: EventView = {
        type: event.type,
        at: iso(event.at),
        reason: event.reason,
        message: describeEvent({ ...event, subject }, definition.timezone)[language],
        due_at: isoOrNull(event.due_at),
        last_due_at: missed ? isoOrNull(event.until) : null,
        count: missed ? event.count : null,
        run_id: event.run_id,
      };
      return { position: [event.at, event.id * 2 + 1] as [number, number], view };
    }),
  ];
  entries.sort(({ position: a }, { position: b }) => b[0] - a[0] || b[1] - a[1]);
  const { items, next } = pageOf(entries, limit, (entry) => entry.position);
  return { items: items.flatMap((entry) => entry.view ?? []), next_cursor: cursorOf(next) };
}

const STARTED: Partial<Record<Trigger, Text>> = {
  catch_up: text("Caught up", "Запущен с опозданием"),
  backfill: text("Backfilled", "Запущен за прошлый период"),
  manual: text("Started by hand", "Запущен вручную"),
};

function eventOfRun({ language }: Context, run: Run): EventView | null {
  const [first] = attemptsOf(run);
  const common = { due_at: iso(run.due_at), last_due_at: null, count: null, run_id: run.id };
  if (run.status === "skipped") {
    const message = explainRun(run)?.[language] ?? "";
    return {
      type: "skipped",
      at: iso(run.ended_at ?? run.due_at),
      reason: run.detail.reason ?? null,
      message,
      ...common,
    };
  }
  if (!first) return null;
  const how = STARTED[run.trigger] ?? text("Started", "Запущен");
  const message = text(`${how.en} on ${first.instance}.`, `${how.ru} на ${first.instance}.`)[language];
  return { type: "started", at: iso(first.started_at), reason: run.trigger, message, ...common };
}

const READ_BY: Record<ChangeEntity, Permission> = {
  schedule: "view",
  run: "view",
  script: "scripts",
  alert: "admin",
  user: "admin",
  role: "admin",
  token: "admin",
};

/** The whole audit trail, as far as the reader may see it. */
export async function listChanges(
  context: Context,
  query: z.input<typeof changeQuery> = {},
): Promise<List<ChangeView>> {
  const { engine, actor } = context;
  const { entity, entity_id, ...page } = validate(changeQuery, query);
  need(actor, entity ? READ_BY[entity] : "view");
  const entities = entity ? [entity] : CHANGE_ENTITIES.filter((each) => can(actor, READ_BY[each]));
  const { items, next } = await changes.listChanges(engine.store, { entities, entity_id }, pageRequest(page));
  const views = items.map(({ at, actor, action, entity, entity_id, run_id, fields }) => ({
    at: iso(at),
    actor,
    action,
    entity,
    entity_id: entity === "schedule" || entity === "run" ? null : entity_id,
    schedule_id: entity === "schedule" ? Number(entity_id) : null,
    run_id,
    fields: entity === "schedule" ? fields.map((field) => readableChange(context, field)) : fields,
  }));
  return { items: views, next_cursor: cursorOf(next) };
}

export async function scheduleChanges(
  context: Context,
  reference: Reference,
  query: z.input<typeof pageQuery> = {},
): Promise<List<ChangeView>> {
  need(context.actor, "view");
  validate(pageQuery, query);
  const { id } = await scheduleAt(context.engine.store, reference);
  return listChanges(context, { ...query, entity: "schedule", entity_id: String(id) });
}

/** Without `scripts`, one sees that a command or a query changed, but not to what. */
function readableChange(context: Context, change: FieldChange): FieldChange {
  if (can(context.actor, "scripts")) return change;
  if ((COMMAND_FIELDS as string[]).includes(change.field)) return { field: change.field, old: null, new: null };
  if (change.field !== "preset") return change;
  const hide = (preset: unknown): unknown =>
    preset && readable(context, { preset: preset as Record<string, unknown> }).preset;
  return { field: "preset", old: hide(change.old), new: hide(change.new) };
}
