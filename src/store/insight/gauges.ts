import { sql } from "kysely";
import type { Db } from "../db.ts";

// The figures behind a scrape.

export async function activeScriptIds(db: Db): Promise<string[]> {
  const query = db.q.selectFrom("schedules").select("script_id").distinct().where("mode", "=", "active");
  return (await db.all(query)).map((row) => row.script_id);
}

export async function queueDepth(db: Db, now: number): Promise<number> {
  const query = db.q.selectFrom("live_runs").select(sql<number>`count(*)`.as("count")).where("ready_at", "<=", now);
  return (await db.one(query))?.count ?? 0;
}
