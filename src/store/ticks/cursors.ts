// This folder stores cursors. Each schedule has one, which holds its next tick and is also the lock for changing it.

import { type Expression, expressionBuilder, type SqlBool, sql } from "kysely";
import { indexBy } from "../../model/lists.ts";
import type { Cursor } from "../../model/ticks/cursor.ts";
import type { Db, Tx } from "../db.ts";

/** The scripts and placements that an instance has met and found it can't serve. */
export interface Lacking {
  scripts: string[];
  placements: string[];
  /** If set, it takes work that has no placement only for these scripts. */
  unplaced?: string[];
}

/** The condition that leaves out what an instance can't serve. */
function servable(db: Db, { scripts, placements, unplaced }: Lacking): Expression<SqlBool> {
  return expressionBuilder().and([
    ...(unplaced ? [sql<SqlBool>`(placement is not null or ${db.among("script_id", unplaced)})`] : []),
    ...(scripts.length > 0 ? [sql<SqlBool>`not (${db.among("script_id", scripts)})`] : []),
    ...(placements.length > 0 ? [sql<SqlBool>`(placement is null or not (${db.among("placement", placements)}))`] : []),
  ]);
}

export interface DueCursor {
  schedule_id: number;
  version: number;
  next_at: number;
  settled_at: number;
}

export function dueCursors(
  db: Db,
  { from, to }: { from: number; to: number },
  lacking: Lacking,
  limit: number,
): Promise<DueCursor[]> {
  return db.all(
    db.q
      .selectFrom("cursors")
      .select(["schedule_id", "version", "next_at", "settled_at"])
      .where((eb) => eb.between("next_at", from, to))
      .where(servable(db, lacking))
      .orderBy("next_at")
      .limit(limit)
      .$castTo<DueCursor>(),
  );
}

/** The cursors that are at a time from `from` up to `to`. */
export function cursorsWithin(
  db: Db,
  { from, to }: { from: number; to: number },
  ids?: number[],
): Promise<DueCursor[]> {
  const all = db.q.selectFrom("cursors").select(["schedule_id", "version", "next_at", "settled_at"]);
  const some = ids ? all.where(db.among("schedule_id", ids)) : all;
  return db.all(some.where("next_at", ">=", from).where("next_at", "<", to).$castTo<DueCursor>());
}

export async function nextTickAfter(db: Db, after: number): Promise<number | null> {
  const query = db.q.selectFrom("cursors").select("next_at").where("next_at", ">", after).orderBy("next_at").limit(1);
  return (await db.one(query))?.next_at ?? null;
}

const cursorsOf = (db: Db, ids: number[]) =>
  db.q.selectFrom("cursors").selectAll().where(db.among("schedule_id", ids)).orderBy("schedule_id");

const byId = (cursors: Cursor[]): Map<number, Cursor> => new Map(cursors.map((each) => [each.schedule_id, each]));

export const getCursors = async (db: Db, ids: number[]): Promise<Map<number, Cursor>> =>
  byId(await db.all(cursorsOf(db, ids)));

/** Lock first, and read the schedules or their runs in a later statement: only that one sees what the last holder wrote. */
export const lockCursors = async (tx: Tx, ids: number[]): Promise<Map<number, Cursor>> =>
  byId(ids.length === 0 ? [] : await tx.lock(cursorsOf(tx, ids)));

type CursorPosition = Pick<Cursor, "schedule_id" | "version" | "next_at" | "settled_at">;

/** Locks cursors without waiting. One that someone else has locked is left out. */
export async function tryLockCursors(tx: Tx, ids: number[]): Promise<Map<number, CursorPosition>> {
  const rows = await tx.byKeys(
    "cursors",
    ["schedule_id", "version", "next_at", "settled_at"],
    "schedule_id",
    ids,
    "update skip locked",
  );
  return indexBy(rows, (row) => row.schedule_id);
}

export const moveCursors = (tx: Tx, moves: Pick<Cursor, "schedule_id" | "next_at" | "settled_at">[]): Promise<void> =>
  tx.updateMany("cursors", "schedule_id", moves);

/** Schedules whose pause ends or whose query is due, soonest first. */
export function wakingCursors(db: Db, until: number): Promise<{ schedule_id: number; wake_at: number }[]> {
  const query = db.q.selectFrom("cursors").select(["schedule_id", "wake_at"]).where("wake_at", "<=", until);
  return db.all(query.orderBy("wake_at").$castTo<{ schedule_id: number; wake_at: number }>());
}

export async function nextWakeAfter(db: Db, after: number): Promise<number | null> {
  const query = db.q.selectFrom("cursors").select("wake_at").where("wake_at", ">", after).orderBy("wake_at").limit(1);
  return (await db.one(query))?.wake_at ?? null;
}

/**
 * Moves a cursor's `wake_at` if it is still `from`. False means that another instance has moved it, and does the work.
 */
export async function moveWake(db: Db, schedule_id: number, from: number, to: number): Promise<boolean> {
  const query = db.q.updateTable("cursors").set({ wake_at: to }).where("schedule_id", "=", schedule_id);
  return (await db.run(query.where("wake_at", "=", from))) > 0;
}

export async function futureCursorIds(db: Db, now: number): Promise<number[]> {
  const rows = await db.all(db.q.selectFrom("cursors").select("schedule_id").where("next_at", ">", now));
  return rows.map((row) => row.schedule_id);
}

export const insertCursors = (tx: Tx, cursors: Cursor[]): Promise<void> => tx.insertMany("cursors", cursors);
export const updateCursors = (tx: Tx, cursors: Cursor[]): Promise<void> =>
  tx.updateMany("cursors", "schedule_id", cursors);

/** After the database has gone back in time, only `settled_at` tells a new schedule from one that had its id. */
export const isUnmoved = (read: DueCursor, other: CursorPosition | undefined): boolean =>
  other?.version === read.version && other.next_at === read.next_at && other.settled_at === read.settled_at;
