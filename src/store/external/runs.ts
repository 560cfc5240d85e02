// The queries for the runs of external jobs.

import { sql } from "kysely";
import type { LogChunk } from "../../model/runs/log.ts";
import type { Run } from "../../model/runs/run.ts";
import { EXTERNAL } from "../../model/scripts/script.ts";
import type { Db, Tx } from "../db.ts";
import { readRun } from "../runs/rows.ts";
import { withStatus } from "../runs/seeks.ts";

export async function lockRunsAwaitingPings(tx: Tx): Promise<Run[]> {
  const query = tx.q
    .selectFrom("live_runs")
    .selectAll()
    .where(withStatus("awaiting"))
    .where("script_id", "=", EXTERNAL);
  return (await tx.lock(query.orderBy("id"))).map(readRun);
}

/** How many bytes have been sent to a run's log, and how many of them are kept. */
export async function logExtent(db: Db, run_id: number): Promise<{ end: number; kept: number }> {
  const extent = db.q
    .selectFrom("logs")
    .select([sql<number>`max(position + size)`.as("end"), sql<number>`sum(size)`.as("kept")])
    .where("run_id", "=", run_id);
  const row = await db.one(extent);
  return { end: Number(row?.end ?? 0), kept: Number(row?.kept ?? 0) };
}

export const appendLogChunk = (tx: Tx, chunk: LogChunk): Promise<void> => tx.insertMany("logs", [chunk]);
