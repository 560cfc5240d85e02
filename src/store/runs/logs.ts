import { type SqlBool, sql } from "kysely";
import type { Db, Tx } from "../db.ts";
import type { LogRow } from "../tables.ts";

export type LogChunk = LogRow;

/** Writing a chunk twice, after a commit in doubt, is harmless. */
export const insertLogChunks = (tx: Tx, chunks: LogChunk[]): Promise<void> =>
  tx.insertMany("logs", chunks, "on conflict do nothing");

/** Removes what lies between the head and the tail of one attempt's log. */
export async function trimLog(
  tx: Tx,
  of: Pick<LogChunk, "run_id" | "attempt" | "started_at">,
  from: number,
  to: number,
): Promise<void> {
  await tx.run(
    tx.q
      .deleteFrom("logs")
      .where("run_id", "=", of.run_id)
      .where("attempt", "=", of.attempt)
      .where("started_at", "=", of.started_at)
      .where("position", ">=", from)
      .where("position", "<", to),
  );
}

/** In order, from just after `after`. */
export function readLogChunks(
  db: Db,
  run_id: number,
  attempt: number | undefined,
  after: LogChunk | null,
  limit: number,
): Promise<LogChunk[]> {
  let query = db.q.selectFrom("logs").selectAll().where("run_id", "=", run_id);
  if (attempt !== undefined) query = query.where("attempt", "=", attempt);
  if (after)
    query = query.where(
      sql<SqlBool>`(attempt, started_at, position) > (${after.attempt}, ${after.started_at}, ${after.position})`,
    );
  return db.all(query.orderBy("attempt").orderBy("started_at").orderBy("position").limit(limit));
}
