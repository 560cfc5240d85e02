import { type Expression, sql } from "kysely";
import { pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Db, Tx } from "../db.ts";
import { LATER, type Line, readLine } from "./lines.ts";
import { IN_LINE, type RowInLine, readRunInLine } from "./rows.ts";
import { withDistinct } from "./seeks.ts";

// Reading the queue. Every query here steps through one index, so its cost doesn't grow with the runs that wait.

const table = (db: Db) => sql.raw(`${db.dialect.ddl.schema}live_runs`);

/** A line that has runs, and what is at its front. */
export interface LineFront extends Line {
  /** Of the first run with no partition. */
  first_at: number | null;
  first_id: number | null;
  /** Whether any partition has a run that is due. */
  partitioned: boolean;
  /** When the first run that is in no bucket yet falls due. */
  later_at: number | null;
}

/** It leaves out the jobs that are not due soon. */
export async function listLines(db: Db): Promise<LineFront[]> {
  const runs = table(db);
  const first = (column: string, bucket: string) =>
    sql`(select ${sql.raw(column)} from ${runs} where line = found.value and bucket ${sql.raw(bucket)}
      order by bucket, ready_at, id limit 1)`;
  type Row = Pick<LineFront, "first_at" | "first_id" | "later_at"> & { name: string; named: number | null };
  const lineWhere = (condition: Expression<unknown>) =>
    sql`(select line from ${runs} where ${condition} and line < ${sql.lit(LATER)} order by line limit 1)`;
  const rows = await db.all(sql<Row>`
    ${withDistinct(lineWhere(sql`line is not null`), (previous) => lineWhere(sql`line > ${previous}`))}
    select value as name, ${first("ready_at", "= ''")} as first_at, ${first("id", "= ''")} as first_id,
      ${first("id", "> ''")} as named, ${first("ready_at", "is null")} as later_at
    from found where value is not null`);
  return rows.map(({ name, named, ...front }) => ({ ...readLine(name), ...front, partitioned: named !== null }));
}

/** Up to `limit` of a line's partitions that have a run due, in order, beginning after the given one. */
export async function listPartitions(db: Db, line: string, after: string, limit: number): Promise<string[]> {
  const next = (previous: unknown) =>
    sql`(select bucket from ${table(db)} where line = ${line} and bucket > ${previous} order by bucket limit 1)`;
  const rows = await db.all(sql<{ name: string }>`
    ${withDistinct(next(after), next)}
    select value as name from found where value is not null limit ${limit}`);
  return pluck(rows, "name");
}

/** Puts a line's runs that have fallen due into their partitions' buckets. */
export async function fileDueRuns(tx: Tx, line: string, limit: number): Promise<void> {
  const due = sql`select id from ${table(tx)} where line = ${line} and bucket is null and ready_at <= ${tx.now}
    order by bucket, ready_at, id limit ${limit} ${sql.raw(tx.dialect.locking("update skip locked"))}`;
  const ids = pluck(await tx.all(sql<{ id: number }>`${due}`), "id");
  await tx.run(sql`update ${table(tx)} set bucket = partition_key where ${tx.among("id", ids)}`);
}

/** Word for word as in the index, or SQLite would not use it. */
const IS_LATER = sql`line >= ${sql.lit(LATER)}`;

/** When the first of the jobs that were not due soon is due. */
export async function firstLaterAt(db: Db): Promise<number | null> {
  const first = sql<{
    ready_at: number;
  }>`select ready_at from ${table(db)} where ${IS_LATER} order by ready_at limit 1`;
  return (await db.one(first))?.ready_at ?? null;
}

/** Puts the first of those jobs that are due by this time into their lines. Gives how many there were. */
export async function fileLaterJobs(tx: Tx, due_by: number, limit: number): Promise<number> {
  const due = sql<{ id: number }>`select id from ${table(tx)} where ${IS_LATER} and ready_at <= ${due_by}
    order by ready_at limit ${limit} ${sql.raw(tx.dialect.locking("update skip locked"))}`;
  const ids = pluck(await tx.all(due), "id");
  return tx.run(sql`update ${table(tx)} set line = substr(line, 2) where ${tx.among("id", ids)}`);
}

export interface Share {
  bucket: string;
  count: number;
}

/**
 * Locks the oldest due runs of a line's buckets, leaving out those that someone else holds. Runs with no partition
 * are read from the line's known front, which spares PostgreSQL the dead rows before it while a snapshot keeps them.
 */
export async function lockQueued(tx: Tx, line: LineFront, shares: Share[]): Promise<Run[]> {
  const locking = sql.raw(tx.dialect.locking("update skip locked"));
  const oldest = (bucket: unknown, count: unknown) => sql`
    select ${sql.raw(IN_LINE)} from ${table(tx)} where line = ${line.key} and bucket = ${bucket} and ready_at <= ${tx.now}
    ${bucket === "" ? sql`and (ready_at, id) >= (${line.first_at}, ${line.first_id})` : sql``}
    order by ready_at, id limit ${count} ${locking}`;
  // PostgreSQL gets all partitions in one statement. SQLite has no lateral join, and no round trip to save.
  const together = tx.dialect.engine === "postgres" ? shares.filter((share) => share.bucket !== "") : [];
  const apart = together.length > 0 ? shares.filter((share) => share.bucket === "") : shares;
  const queries = apart.map(({ bucket, count }) => oldest(bucket, count));
  if (together.length > 0)
    queries.push(sql`
      select run.* from unnest(${pluck(together, "bucket")}::text[], ${pluck(together, "count")}::int[]) as share (name, size),
        lateral (${oldest(sql.ref("share.name"), sql.ref("share.size"))}) as run`);
  const found = await Promise.all(queries.map((query) => tx.lists<RowInLine>(query)));
  return ([] as RowInLine[]).concat(...found).map((row) => readRunInLine(line, row));
}
