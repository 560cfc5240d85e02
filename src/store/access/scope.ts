import { type Expression, type SqlBool, sql } from "kysely";
import { EVERYTHING, type Scope } from "../../model/access/access.ts";

/** The condition that keeps a query inside a scope. `column` holds a team's name, or null. */
export function inScope(scope: Scope, column = "team"): Expression<SqlBool> {
  if (scope === EVERYTHING) return sql`1 = 1`;
  return scope.length === 0 ? sql`1 = 0` : sql`${sql.ref(column)} in (${sql.join(scope)})`;
}
