import { type Expression, type SqlBool, sql } from "kysely";
import { EVERYTHING, type Scope } from "../../model/access/access.ts";
import type { Db } from "../db.ts";

/** The condition that keeps a query inside a scope. `column` holds a team's name, or null. */
export function inScope(scope: Scope, column = "team"): Expression<SqlBool> {
  if (scope === EVERYTHING) return sql`1 = 1`;
  return scope.length === 0 ? sql`1 = 0` : sql`${sql.ref(column)} in (${sql.join(scope)})`;
}

/** The same for a table that has no team of its own. `column` holds a schedule's id. */
export function ofSchedulesIn(db: Db, scope: Scope, column: string): Expression<SqlBool> {
  if (scope === EVERYTHING) return sql`1 = 1`;
  return sql`${sql.ref(column)} in ${db.q.selectFrom("schedules").select("schedules.id").where(inScope(scope, "schedules.team"))}`;
}
