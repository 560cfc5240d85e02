import { type SqlBool, sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { hasEnded, type Run, type Status } from "../../model/runs/run.ts";
import { inScope } from "../access/scope.ts";
import type { Db } from "../db.ts";
import { beyond, type Page, type PageRequest, pageOf } from "../page.ts";
import type { Backfill } from "./backfills.ts";
import { newestFirst } from "./history.ts";
import { readRun } from "./rows.ts";

export interface RunQuery {
  scope: Scope;
  ids?: number[];
  schedule_id?: number;
  backfill?: Backfill;
  script_id?: string;
  status?: Status[];
  instance?: string;
  /** On `due_at`: `since` is included, `until` is not. */
  since?: number;
  until?: number;
}

/** By every filter but `status`. */
function matching(db: Db, table: "live_runs" | "runs", filter: RunQuery) {
  const { ids, backfill, since, until } = filter;
  let query = db.q.selectFrom(table).where(inScope(filter.scope));
  for (const column of ["schedule_id", "script_id", "instance"] as const)
    if (filter[column] !== undefined) query = query.where(column, "=", filter[column]);
  if (since !== undefined) query = query.where("due_at", ">=", since);
  if (until !== undefined) query = query.where("due_at", "<", until);
  if (ids) query = query.where(db.among("id", ids));
  if (backfill)
    query = query
      .where("schedule_id", "=", backfill.schedule_id)
      .where((eb) => eb.between("due_at", backfill.first_due_at, backfill.last_due_at))
      .where((eb) => eb.between("id", backfill.first_run_id, backfill.last_run_id));
  return query;
}

const matchingLive = (db: Db, filter: RunQuery & { status: Status[] }) =>
  matching(db, "live_runs", filter).where(db.among("status", filter.status));

export async function countLiveRuns(db: Db, filter: RunQuery & { status: Status[] }): Promise<number> {
  return (await db.one(matchingLive(db, filter).select((eb) => eb.fn.countAll<number>().as("count"))))?.count ?? 0;
}

/** The ids of unfinished runs, highest first. */
export async function listLiveRuns(
  db: Db,
  filter: RunQuery & { status: Status[] },
  page: PageRequest,
): Promise<Page<number>> {
  const query = matchingLive(db, filter)
    .select("id")
    .where("id", "<", page.after?.[1] ?? Number.MAX_SAFE_INTEGER);
  const ids = (await db.all(query.orderBy("id", "desc").limit(page.limit + 1))).map((row) => row.id);
  return pageOf(ids, page.limit, (id) => [0, id]);
}

/** Newest first by due time, unfinished and ended together. */
export async function listRuns(db: Db, filter: RunQuery, page: PageRequest): Promise<Page<Run>> {
  const from = async (table: "live_runs" | "runs", status?: Status): Promise<Run[]> => {
    if (status && hasEnded({ status }) !== (table === "runs")) return [];
    let query = matching(db, table, filter)
      .selectAll()
      .where(beyond(sql.ref("due_at"), "id", "desc", page.after));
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
