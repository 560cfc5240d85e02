import type { Db } from "../db.ts";

// The figures behind a scrape.

export async function activeScriptIds(db: Db): Promise<string[]> {
  const query = db.q.selectFrom("schedules").select("script_id").distinct().where("mode", "=", "active");
  return (await db.all(query)).map((row) => row.script_id);
}
