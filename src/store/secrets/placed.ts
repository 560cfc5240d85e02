import { sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { inScope } from "../access/scope.ts";
import type { Db } from "../db.ts";

export interface SecretNamer {
  id: number;
  placement: string | null;
  mode: string;
}

/**
 * The schedules whose own `env` names a secret, by id. Each one's placement lists the names. A schedule that 0.1.0
 * stored may be among them and name none.
 */
export const schedulesNamingSecrets = (db: Db, scope: Scope): Promise<SecretNamer[]> =>
  db.all(
    db.q
      .selectFrom("schedules")
      .innerJoin("cursors", "cursors.schedule_id", "schedules.id")
      .select(["schedules.id", "placement", "mode"])
      .where("names_secrets", "=", sql.lit(1))
      .where("mode", "<>", "deleted")
      .where(inScope(scope, "schedules.team"))
      .orderBy("schedules.id"),
  );
