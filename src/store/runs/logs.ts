import { type SqlBool, sql } from "kysely";
import type { LogChunk, LogWrite } from "../../model/runs/log.ts";
import type { Db, Tx } from "../db.ts";

/** Writing the same twice, after a commit in doubt, is harmless. */
export async function writeLog(tx: Tx, { chunks, head_end, tail_start, ...of }: LogWrite): Promise<void> {
  await tx.insertMany("logs", chunks, "on conflict do nothing");
  if (tail_start <= head_end) return;
  await tx.run(
    tx.q
      .deleteFrom("logs")
      .where("run_id", "=", of.run_id)
      .where("attempt", "=", of.attempt)
      .where("started_at", "=", of.started_at)
      .where("position", ">=", head_end)
      .where("position", "<", tail_start),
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
