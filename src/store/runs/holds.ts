import { type Expression, sql } from "kysely";
import type { Hold, Run, WaitKind } from "../../model/runs/run.ts";
import { inScope, type Share } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import { holdText, readRun } from "./rows.ts";
import { withDistinct } from "./seeks.ts";

// The runs that are parked outside the queue. Each is stored behind a key, "kind:name", and one index finds them by it.

const table = (db: Db) => sql.raw(`${db.dialect.ddl.schema}live_runs`);

/** The first text after all that begin with a prefix. Prefixes end in a punctuation mark. */
const beyond = (prefix: string): string =>
  prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);

const nextKey = (db: Db, prefix: string, after: unknown): Expression<unknown> =>
  sql`(select hold from ${table(db)} where hold > ${after} and hold < ${beyond(prefix)} order by hold limit 1)`;

const oldestBehind = (db: Db, key: string): Expression<unknown> =>
  sql`(select id from ${table(db)} where hold = ${sql.ref(key)} order by hold, id limit 1)`;

/** Those of these kinds that have a run parked. */
export async function kindsInUse(db: Db, kinds: WaitKind[]): Promise<WaitKind[]> {
  const columns = kinds.map((kind) => sql`${nextKey(db, `${kind}:`, `${kind}:`)} as ${sql.id(kind)}`);
  const row = await db.one(sql<Record<WaitKind, string | null>>`select ${sql.join(columns)}`);
  return kinds.filter((kind) => row?.[kind]);
}

/** Each of these keys that has a run behind it, with the id of the oldest. */
export async function firstsBehind(db: Db, keys: string[]): Promise<[key: string, id: number][]> {
  if (keys.length === 0) return [];
  return db.lists(sql`
    with firsts as materialized (
      select wanted.value, ${oldestBehind(db, "wanted.value")} as id from ${db.dialect.rowsOf(keys)})
    select value, id from firsts where id is not null`);
}

/** The id of the oldest run behind each key that begins with a prefix, in the keys' order, starting after the given one. */
export async function firstsUnder(db: Db, prefix: string, after: string, limit: number): Promise<number[]> {
  const next = (previous: unknown): Expression<unknown> => nextKey(db, prefix, previous);
  const rows = await db.all(sql<{ id: number }>`
    ${withDistinct(next(after || prefix), next)}
    select ${oldestBehind(db, "found.value")} as id from found where value is not null limit ${limit}`);
  return rows.map((row) => row.id);
}

/** The runs that one kind of hold has parked, oldest first. */
export async function runsHeldBy(db: Db, scope: Share, kind: WaitKind, limit: number): Promise<Run[]> {
  const prefix = `${kind}:`;
  const query = db.q.selectFrom("live_runs").selectAll().where("hold", ">", prefix).where("hold", "<", beyond(prefix));
  // The sum keeps the search on the index of holds.
  return (await db.all(query.where(inScope(scope)).orderBy(sql`id + 0`).limit(limit))).map(readRun);
}

/** The oldest runs behind a key, but for those that someone else has locked. */
export async function lockHeldRuns(tx: Tx, hold: Hold, limit: number): Promise<Run[]> {
  const query = tx.q.selectFrom("live_runs").selectAll().where("hold", "=", holdText(hold)).orderBy("id").limit(limit);
  return (await tx.lock(query, "update skip locked")).map(readRun);
}

/** Leaves out the runs that someone else has locked. */
export async function lockFreeRuns(tx: Tx, ids: number[]): Promise<Run[]> {
  if (ids.length === 0) return [];
  const query = tx.q.selectFrom("live_runs").selectAll().where(tx.among("id", ids)).orderBy("id");
  return (await tx.lock(query, "update skip locked")).map(readRun);
}
