import { sql } from "kysely";
import type { Hold, Run } from "../../model/runs/run.ts";
import type { Db, Tx } from "../db.ts";
import { holdText, readHold, readRun } from "./rows.ts";
import { withDistinct } from "./seeks.ts";

// The runs that are parked outside the queue, behind a `hold`.

/** The holds of one kind that have runs behind them, by name, beginning after the given one. */
export async function holdsInUse(db: Db, kind: Hold["kind"], after = "", limit = 10_000): Promise<Hold[]> {
  // A hold is stored as "kind:name", and ";" follows ":", so all of one kind sort before "kind;".
  const next = (previous: unknown) =>
    sql`(select hold from ${sql.raw(db.dialect.ddl.schema)}live_runs
      where hold > ${previous} and hold < ${`${kind};`} order by hold limit 1)`;
  const rows = await db.all(sql<{ name: string }>`
    ${withDistinct(next(holdText({ kind, name: after })), next)}
    select value as name from found where value is not null limit ${limit}`);
  return rows.map(({ name }) => readHold(name));
}

export async function lockHeldRuns(tx: Tx, hold: Hold, limit: number): Promise<Run[]> {
  const query = tx.q.selectFrom("live_runs").selectAll().where("hold", "=", holdText(hold)).orderBy("id").limit(limit);
  return (await tx.lock(query, "update skip locked")).map(readRun);
}

/** Leaves out the runs that someone else has locked. */
export async function lockFreeRuns(tx: Tx, ids: number[]): Promise<Run[]> {
  if (ids.length === 0) return [];
  const query = tx.q.selectFrom("live_runs").selectAll().where(tx.among("id", ids));
  return (await tx.lock(query, "update skip locked")).map(readRun);
}
