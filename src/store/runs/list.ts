import { type SqlBool, sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { hasEnded, type Run, type Status } from "../../model/runs/run.ts";
import { inScope } from "../access/scope.ts";
import type { Db } from "../db.ts";
import { beyond, type Page, type PageRequest, pageOf } from "../page.ts";
import { newestFirst } from "./history.ts";
import { readRun } from "./rows.ts";

export interface RunQuery {
  scope: Scope;
  schedule_id?: number;
  script_id?: string;
  status?: Status[];
  instance?: string;
  /** On `due_at`: `since` is included, `until` is not. */
  since?: number;
  until?: number;
}

/** Newest first by due time, unfinished and ended together. */
export async function listRuns(db: Db, filter: RunQuery, page: PageRequest): Promise<Page<Run>> {
  const from = async (table: "live_runs" | "runs", status?: Status): Promise<Run[]> => {
    if (status && hasEnded({ status }) !== (table === "runs")) return [];
    let query = db.q
      .selectFrom(table)
      .selectAll()
      .where(inScope(filter.scope))
      .where(beyond(sql.ref("due_at"), "id", "desc", page.after));
    for (const column of ["schedule_id", "script_id", "instance"] as const)
      if (filter[column] !== undefined) query = query.where(column, "=", filter[column]);
    if (filter.since !== undefined) query = query.where("due_at", ">=", filter.since);
    if (filter.until !== undefined) query = query.where("due_at", "<", filter.until);
    if (status) query = query.where("status", "=", status);
    // Spelled out for the partial index.
    if (status && status !== "success") query = query.where(sql<SqlBool>`status <> 'success'`);
    return (
      await db.all(
        query
          .orderBy("due_at", "desc")
          .orderBy("id", "desc")
          .limit(page.limit + 1),
      )
    ).map(readRun);
  };
  // One status at a time, so that each reads its index in order. Live runs come first: one that ends meanwhile is then
  // seen twice rather than not at all.
  const runs = new Map<number, Run>();
  for (const table of ["live_runs", "runs"] as const)
    for (const status of new Set(filter.status ?? [undefined]))
      for (const run of await from(table, status)) runs.set(run.id, run);
  return pageOf([...runs.values()].sort(newestFirst), page.limit, (run) => [run.due_at, run.id]);
}
