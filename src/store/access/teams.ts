import { type SqlBool, sql } from "kysely";
import { ownName } from "../../model/access/teams.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { Db, Tx } from "../db.ts";
import { moveTotals } from "../runs/stats.ts";
import type { Tables } from "../tables.ts";

export type Team = Tables["teams"];

export const listTeams = (db: Db): Promise<Team[]> => db.all(db.q.selectFrom("teams").selectAll().orderBy("name"));

export async function insertTeam(tx: Tx, name: string): Promise<void> {
  await setAsideHistory(tx, name);
  await tx.insertMany("teams", [{ name, created_at: tx.now }]);
}

/** What a deleted team of this name has left gets a name that no team can have, so that a new one sees none of it. */
async function setAsideHistory(tx: Tx, name: string): Promise<void> {
  const team = `${name} (deleted)`;
  const schedules = await tx.all(tx.q.selectFrom("schedules").select(["id", "definition"]).where("team", "=", name));
  for (const { id, definition } of schedules) {
    const renamed = writeJson({ ...readJson(definition), team });
    await tx.run(tx.q.updateTable("schedules").set({ team, definition: renamed }).where("id", "=", id));
  }
  for (const table of ["runs", "changes", "freezes", "leases"] as const)
    await tx.run(tx.q.updateTable(table).set({ team }).where("team", "=", name));
  await tx.run(tx.q.deleteFrom("team_run_stats").where("team", "=", name));
  const prefix = ownName(name, "");
  await tx.run(tx.q.deleteFrom("breakers").where(sql<SqlBool>`substr(target, 1, length(${prefix})) = ${prefix}`));
}

export const deleteTeam = (tx: Tx, name: string): Promise<number> =>
  tx.run(tx.q.deleteFrom("teams").where("name", "=", name));

/** The tables whose rows keep their team from being deleted. */
const HOLDINGS = ["schedules", "scripts", "tokens", "secrets", "live_runs", "calendars", "freezes"] as const;
export type Holding = (typeof HOLDINGS)[number];

/** The first table in which the team has something. Deleted schedules and history don't count. */
export async function firstHolding(db: Db, team: string): Promise<Holding | undefined> {
  for (const table of HOLDINGS) {
    const query = db.q.selectFrom(table).select("team").where("team", "=", team);
    const current =
      table === "schedules"
        ? query.where("mode", "<>", "deleted")
        : table === "freezes"
          ? query.where("replaced_at", "is", null)
          : query;
    if (await db.one(current.limit(1))) return table;
  }
  return undefined;
}

/** A schedule's history and audit trail follow it to another team. Its unfinished runs are moved by the caller. */
export async function moveHistory(tx: Tx, schedule_ids: number[], team: string | null): Promise<void> {
  await moveTotals(tx, schedule_ids, team);
  await tx.run(tx.q.updateTable("runs").set({ team }).where(tx.among("schedule_id", schedule_ids)));
  const changes = tx.q.updateTable("changes").set({ team }).where("entity", "=", "schedule");
  await tx.run(changes.where(tx.among("entity_id", schedule_ids.map(String))));
}

/** The teams that have unfinished runs of a script, other than those of schedules. */
export async function teamsWithJobsOf(db: Db, script_id: string): Promise<(string | null)[]> {
  const jobs = db.q.selectFrom("live_runs").select("team").distinct().where("script_id", "=", script_id);
  return (await db.all(jobs.where("schedule_id", "is", null))).map(({ team }) => team);
}
