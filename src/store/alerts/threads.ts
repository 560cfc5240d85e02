import { type SqlBool, sql } from "kysely";
import { pluck } from "../../model/lists.ts";
import type { Db, Tx } from "../db.ts";

// The order of unfinished alerts. A thread is all that one audience is told about one subject. A summary is in the
// thread of each subject that it names.

export const joinThreads = (tx: Tx, rows: { run_id: number; thread: string }[]): Promise<void> =>
  tx.insertMany("alert_threads", rows);

/** Those of these threads that have an unfinished alert. */
export async function busyThreads(db: Db, threads: string[]): Promise<Set<string>> {
  const query = db.q.selectFrom("alert_threads").select("thread").distinct().where(db.among("thread", threads));
  return new Set(pluck(await db.all(query), "thread"));
}

/** Takes ended alerts out of their threads, and gives those that now have nothing before them. */
export async function leaveThreads(tx: Tx, run_ids: number[]): Promise<number[]> {
  const left = await tx.all(tx.q.deleteFrom("alert_threads").where(tx.among("run_id", run_ids)).returning("thread"));
  if (left.length === 0) return [];
  const earlier = tx.q
    .selectFrom("alert_threads as own")
    .innerJoin("alert_threads as other", "other.thread", "own.thread")
    .select("other.run_id")
    .where(sql<SqlBool>`own.run_id = alert_threads.run_id and other.run_id < own.run_id`);
  const next = tx.q
    .selectFrom("alert_threads")
    .select("run_id")
    .where(tx.among("thread", pluck(left, "thread")))
    .where(({ not, exists }) => not(exists(earlier)));
  return pluck(await tx.all(next), "run_id");
}
