import { sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { inScope } from "../access/scope.ts";
import type { Db } from "../db.ts";

// The schedules whose own `env` names a secret. Their placement says so.

/** Word for word as in the index, which holds only such cursors. */
const NAMES_SECRETS = `placement like '{"secrets":%'`;

export interface SecretNamer {
  id: number;
  placement: string;
  mode: string;
}

export const schedulesNamingSecrets = (db: Db, scope: Scope): Promise<SecretNamer[]> =>
  db.all(
    db.q
      .selectFrom("cursors")
      .innerJoin("schedules", "schedules.id", "cursors.schedule_id")
      .select(["schedules.id", sql<string>`placement`.as("placement"), "mode"])
      .where(sql.raw<boolean>(NAMES_SECRETS))
      .where("mode", "<>", "deleted")
      .where(inScope(scope, "schedules.team")),
  );

/** Those that may name one though their placement doesn't say so, as 0.1.0 stored them. */
export async function unplacedScheduleIds(db: Db, script_id: string): Promise<number[]> {
  const query = db.q
    .selectFrom("schedules")
    .innerJoin("cursors", "cursors.schedule_id", "schedules.id")
    .select("schedules.id")
    .where("schedules.script_id", "=", script_id)
    .where("definition", "like", "%secrets%")
    .where(sql.raw<boolean>(`(placement is null or not ${NAMES_SECRETS})`));
  return (await db.all(query.orderBy("schedules.id"))).map((row) => row.id);
}
