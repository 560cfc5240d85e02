import { EVERYTHING, type Scope } from "../../model/access/access.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { Change, ChangeEntity } from "../../model/schedules/change.ts";
import { hideInChange } from "../../model/secrets/params.ts";
import { inScope } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import { type Page, type PageRequest, pageOf } from "../page.ts";

export type StoredChange = Required<Change> & { id: number; note: string | null; commit_id: string | null };

/**
 * Takes a transaction because an audit entry is written with its change or not at all. An entry about a schedule gets
 * that schedule's team unless it names one.
 */
export async function audit(tx: Tx, changes: Omit<Change, "at">[]): Promise<void> {
  const unsaid = changes.filter(({ entity, team }) => entity === "schedule" && team === undefined);
  const schedules = await tx.byKeys(
    "schedules",
    ["id", "team"],
    "id",
    unsaid.map((change) => Number(change.entity_id)),
  );
  const teams = new Map(schedules.map(({ id, team }) => [String(id), team]));
  const teamOf = ({ entity, entity_id, team }: Omit<Change, "at">): string | null =>
    team ?? (entity === "schedule" ? teams.get(entity_id) : null) ?? null;
  await tx.insertMany(
    "changes",
    changes.map((change) => ({
      run_id: null,
      ...change,
      team: teamOf(change),
      at: tx.now,
      note: tx.reason?.note ?? null,
      commit_id: tx.reason?.commit ?? null,
      fields: writeJson(
        ["schedule", "alert"].includes(change.entity) ? change.fields.map((each) => hideInChange(each)) : change.fields,
      ),
    })),
  );
}

/** Newest first. `edits` leaves out what was done to runs, and what changed no field. */
export async function listChanges(
  db: Db,
  filter: { scopes: Partial<Record<ChangeEntity, Scope>>; entity_id?: string; edits?: boolean },
  page: PageRequest,
): Promise<Page<StoredChange>> {
  const readable = Object.entries(filter.scopes) as [ChangeEntity, Scope][];
  const scopes = readable.map(([, scope]) => scope);
  let query = db.q
    .selectFrom("changes")
    .selectAll()
    // The first condition follows from the second, and is there for the index.
    .where(inScope(scopes.includes(EVERYTHING) ? EVERYTHING : [...new Set(scopes.flat())]))
    .where((eb) => eb.or(readable.map(([entity, scope]) => eb.and([eb("entity", "=", entity), inScope(scope)]))));
  if (filter.entity_id !== undefined) query = query.where("entity_id", "=", filter.entity_id);
  if (filter.edits) query = query.where("run_id", "is", null).where("fields", "<>", "[]");
  if (page.after) query = query.where("id", "<", page.after[1]);
  const rows = await db.all(query.orderBy("id", "desc").limit(page.limit + 1));
  return pageOf(
    rows.map((row) => ({ ...row, fields: readJson(row.fields) })),
    page.limit,
    (row) => [row.at, row.id],
  );
}
