import type { Scope } from "../../model/access/access.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { Change, ChangeEntity } from "../../model/schedules/change.ts";
import { inScope } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import { type Page, type PageRequest, pageOf } from "../page.ts";

export type StoredChange = Required<Change> & { id: number; note: string | null; commit_id: string | null };

/** Takes a transaction because an audit entry is written with its change or not at all. */
export const audit = (tx: Tx, changes: Omit<Change, "at">[]): Promise<void> =>
  tx.insertMany(
    "changes",
    changes.map((change) => ({
      run_id: null,
      ...change,
      at: tx.now,
      note: tx.reason?.note ?? null,
      commit_id: tx.reason?.commit ?? null,
      fields: writeJson(change.fields),
    })),
  );

/** Newest first. */
export async function listChanges(
  db: Db,
  filter: { scope: Scope; entities: readonly ChangeEntity[]; entity_id?: string },
  page: PageRequest,
): Promise<Page<StoredChange>> {
  let query = db.q
    .selectFrom("changes")
    .selectAll()
    .where(inScope(filter.scope))
    .where("entity", "in", filter.entities);
  if (filter.entity_id !== undefined) query = query.where("entity_id", "=", filter.entity_id);
  if (page.after) query = query.where("id", "<", page.after[1]);
  const rows = await db.all(query.orderBy("id", "desc").limit(page.limit + 1));
  return pageOf(
    rows.map((row) => ({ ...row, fields: readJson(row.fields) })),
    page.limit,
    (row) => [row.at, row.id],
  );
}
