import { sql } from "kysely";
import { groupBy } from "../../model/lists.ts";
import { endOf } from "../../model/runs/range.ts";
import type { Db, Tx } from "../db.ts";
import type { Tables } from "../tables.ts";

// Which past ticks have changed since their day was counted. Rows are only added and deleted, so writers wait for nobody.

/** A day is counted only well after this has passed, so whatever happens to a tick before then needs no note. */
export const RECENT_MS = 2 * 3_600_000;

/** Some of a schedule's ticks from `first` to `last`, both included. */
export type ChangedTicks = Omit<Tables["recounts"], "id">;

/** It costs no query unless one of the ticks is hours old. */
export function noteChangedTicks(
  tx: Tx,
  changes: readonly { schedule_id: number | null; due_at?: number | null; until?: number | null }[],
): Promise<void> {
  const old = changes.filter(({ schedule_id, due_at }) => schedule_id !== null && Number(due_at) < tx.now - RECENT_MS);
  const rows = [...groupBy(old, (each) => Number(each.schedule_id))].map(([schedule_id, own]) => ({
    schedule_id,
    first: own.reduce((least, each) => Math.min(least, Number(each.due_at)), tx.now),
    last: own.reduce((most, each) => Math.max(most, Number(each.until ?? each.due_at)), 0),
  }));
  return tx.insertMany("recounts", rows);
}

export const recountsAfter = (db: Db, id: number, limit: number): Promise<(ChangedTicks & { id: number })[]> =>
  db.all(db.q.selectFrom("recounts").selectAll().where("id", ">", id).orderBy("id").limit(limit));

export async function deleteRecounts(tx: Tx, ids: number[]): Promise<void> {
  await tx.run(tx.q.deleteFrom("recounts").where(tx.among("id", ids)));
}

/**
 * The unfinished runs that were due before an instant, and each range from its beginning. Nothing notes those: their
 * days are counted each time.
 */
export async function unfinishedTicks(db: Db, before: number): Promise<ChangedTicks[]> {
  const ranges = await db.all(db.q.selectFrom("ranges").select(["schedule_id", "since", "stretches"]));
  const live = await db.all(
    db.q
      .selectFrom("live_runs")
      .select(["schedule_id", sql<number>`min(due_at)`.as("first"), sql<number>`max(due_at)`.as("last")])
      .where("schedule_id", "is not", null)
      .where("due_at", "<", before)
      .groupBy("schedule_id")
      .$narrowType<{ schedule_id: number }>(),
  );
  return live.concat(
    ranges.map((row) => ({ schedule_id: row.schedule_id, first: row.since, last: endOf(JSON.parse(row.stretches)) })),
  );
}
