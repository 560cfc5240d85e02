import type { Db } from "../db.ts";

// The figures behind a scrape.

/** Each script of an active schedule, and then each again for every team that uses it. Both are read from an index alone. */
export async function activeScripts(db: Db): Promise<{ script_id: string; team: string | null }[]> {
  const active = db.q.selectFrom("schedules").select("script_id").distinct().where("mode", "=", "active");
  const [all, ofTeams] = await Promise.all([
    db.all(active),
    db.all(active.select("team").where("team", "is not", null)),
  ]);
  return [...all.map(({ script_id }) => ({ script_id, team: null })), ...ofTeams];
}
