import { sql } from "kysely";
import type { Db } from "../db.ts";
import { readDetail } from "../runs/rows.ts";

/** Trials are told apart only once they are read, and nobody makes this many in a row. */
const MOST_TRIALS = 100;

/** A success for the tick at `since`: of that tick, or of a flow that a person has started since. Later ticks don't count. */
export async function successFor(
  db: Db,
  schedule_id: number,
  since: number,
  until: number,
): Promise<number | undefined> {
  const inManualFlow = db.q
    .selectFrom("flow_members")
    .select("id")
    .where("run_id", "=", sql.ref<number>("runs.id"))
    .where("origin", "=", "manual");
  const rows = await db.all(
    db.q
      .selectFrom("runs")
      .select(["id", sql<string | null>`case when trigger = 'manual' then detail end`.as("detail")])
      .where("schedule_id", "=", schedule_id)
      .where("due_at", ">=", since)
      .where("status", "=", "success")
      .where((eb) => eb.or([eb("due_at", "<=", until), eb("trigger", "=", "manual"), eb.exists(inManualFlow)]))
      .orderBy("due_at")
      .limit(MOST_TRIALS),
  );
  return rows.find((row) => !readDetail(row.detail).trial)?.id;
}

/** The newest run of one tick, unfinished or ended. */
export async function runOfTick(db: Db, schedule_id: number, tick: number): Promise<number | undefined> {
  for (const table of ["live_runs", "runs"] as const) {
    const query = db.q.selectFrom(table).select("id").where("schedule_id", "=", schedule_id).where("due_at", "=", tick);
    const row = await db.one(query.orderBy("id", "desc").limit(1));
    if (row) return row.id;
  }
}
