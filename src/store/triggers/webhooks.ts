// This folder stores what started a run, the deliveries to webhooks, and how each schedule's checks stand.

import { sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { Run } from "../../model/runs/run.ts";
import type { DeliveryAnswer, TurnedAway } from "../../model/triggers/webhook.ts";
import { inScope } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";

const KEPT_TURNED_AWAY = 10;

/** Each event is JSON. A run whose check passes a second time, as when its flow runs again, keeps the later one. */
export const insertRunEvents = (tx: Tx, events: { run_id: number; event: string }[]): Promise<void> =>
  tx.insertMany("run_events", events, "on conflict (run_id) do update set event = excluded.event");

/** By run id, as JSON. */
export async function eventsOfRuns(db: Db, runs: Run[]): Promise<Map<number, string>> {
  const ids = runs.filter(({ detail }) => detail.has_event).map(({ id }) => id);
  const rows = await db.byKeys("run_events", ["run_id", "event"], "run_id", ids);
  return new Map(rows.map((row) => [row.run_id, row.event]));
}

export async function answerTo(db: Db, id: string, since: number): Promise<DeliveryAnswer | undefined> {
  const row = await db.one(db.q.selectFrom("deliveries").select("answer").where("id", "=", id).where("at", ">", since));
  return row && readJson(row.answer);
}

export const rememberAnswer = (tx: Tx, id: string, answer: DeliveryAnswer): Promise<void> =>
  tx.insertMany(
    "deliveries",
    [{ id, at: tx.now, answer: writeJson(answer) }],
    "on conflict (id) do update set at = excluded.at, answer = excluded.answer",
  );

/** How many of a schedule's runs are unfinished, or with `queued` have yet to start. */
export async function countUnfinished(db: Db, schedule_id: number, queued: boolean): Promise<number> {
  const all = db.q.selectFrom("live_runs").select(sql<number>`count(*)`.as("count"));
  const own = all.where("schedule_id", "=", schedule_id);
  return Number((await db.one(queued ? own.where("attempt", "=", 0) : own))?.count);
}

/** Newest first. */
export async function turnedAwayOf(db: Db, schedule_id: number): Promise<TurnedAway[]> {
  const [row] = await db.byKeys("turned_away", ["latest"], "schedule_id", [schedule_id]);
  return row ? readJson(row.latest) : [];
}

/** The schedules, not off or deleted, that have lately refused a delivery for want of their secret. */
export async function refusedForSecret(db: Db, scope: Scope, limit: number): Promise<number[]> {
  const query = db.q
    .selectFrom("turned_away")
    .innerJoin("schedules", "schedules.id", "turned_away.schedule_id")
    .select("schedules.id")
    .where("latest", "like", '%"reason":"no_secret"%')
    .where("schedules.mode", "in", ["active", "paused"])
    .where(inScope(scope, "schedules.team"));
  return (await db.all(query.limit(limit))).map(({ id }) => id);
}

/** The schedule must be locked. */
export async function noteTurnedAway(tx: Tx, schedule_id: number, newest: TurnedAway): Promise<void> {
  const latest = writeJson([newest, ...(await turnedAwayOf(tx, schedule_id))].slice(0, KEPT_TURNED_AWAY));
  const conflict = "on conflict (schedule_id) do update set latest = excluded.latest";
  await tx.insertMany("turned_away", [{ schedule_id, latest }], conflict);
}
