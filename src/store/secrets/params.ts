// Rewrites the params that are already stored: for a new key, and for a param that has become secret.

import { sql } from "kysely";
import { readJson, writeJson } from "../../model/json.ts";
import { pluck } from "../../model/lists.ts";
import type { ChangeEntity, FieldChange } from "../../model/schedules/change.ts";
import { forgetSecrets, hideInChange, SEALED } from "../../model/secrets/params.ts";
import type { Db, Tx } from "../db.ts";

const SLICE = 500;

/** Passes every stored text that holds a sealed value through `rewrite`. */
export async function rewriteSealed(tx: Tx, rewrite: (stored: string) => string): Promise<void> {
  const holding = (column: string) => tx.contains(column, SEALED);
  const schedules = await tx.lock(
    tx.q.selectFrom("schedules").select(["id", "definition"]).where(holding("definition")).orderBy("id"),
  );
  await tx.updateMany(
    "schedules",
    "id",
    schedules.map(({ id, definition }) => ({ id, definition: rewrite(definition) })),
  );
  const rules = await tx.all(tx.q.selectFrom("alert_rules").select(["id", "rule"]).where(holding("rule")));
  await tx.updateMany(
    "alert_rules",
    "id",
    rules.map(({ id, rule }) => ({ id, rule: rewrite(rule) })),
  );
  const runs = await tx.lock(
    tx.q.selectFrom("live_runs").select(["id", "params"]).where(holding("params")).orderBy("id"),
  );
  await tx.updateMany(
    "live_runs",
    "id",
    runs.map(({ id, params }) => ({ id, params: rewrite(String(params)) })),
  );
  const ranges = await tx.lock(tx.q.selectFrom("ranges").select(["last_id", "template"]).where(holding("template")));
  await tx.updateMany(
    "ranges",
    "last_id",
    ranges.map(({ last_id, template }) => ({ last_id, template: rewrite(template) })),
  );
}

/** Deleted ones too. */
export const schedulesOfScript = async (db: Db, script_id: string): Promise<number[]> =>
  pluck(await db.all(db.q.selectFrom("schedules").select("id").where("script_id", "=", script_id)), "id");

/** Hides these params in all that the audit trail says of a schedule or an alert rule. */
export async function clearChanges(tx: Tx, entity: ChangeEntity, id: number, names: readonly string[]): Promise<void> {
  const query = tx.q.selectFrom("changes").select(["id", "fields"]).where(tx.contains("fields", '"field":"params"'));
  const rows = await tx.all(query.where("entity", "=", entity).where("entity_id", "=", String(id)));
  const hide = (fields: FieldChange[]): string => writeJson(fields.map((change) => hideInChange(change, names)));
  await tx.updateMany(
    "changes",
    "id",
    rows.map(({ id, fields }) => ({ id, fields: hide(readJson(fields)) })),
  );
}

export type Reached = { due_at: number; id: number };

/** Takes these params out of the next slice of a script's history. Gives where it stopped, or null at the end. */
export async function clearRuns(
  tx: Tx,
  script_id: string,
  names: readonly string[],
  after: Reached | null,
): Promise<Reached | null> {
  let query = tx.q
    .selectFrom("runs")
    .select(["id", "due_at", "trigger", "params", "detail"])
    .where("script_id", "=", script_id);
  if (after) query = query.where(sql<boolean>`(due_at, id) > (${after.due_at}, ${after.id})`);
  const rows = await tx.all(query.orderBy("due_at").orderBy("id").limit(SLICE));
  const cleared = rows.flatMap(({ id, trigger, params: stored, detail }) => {
    const params = forgetSecrets(stored, names);
    if (params === stored) return [];
    // A person may have given values of their own, and a retry must not take the schedule's for them.
    const marked = trigger === "manual" ? writeJson({ ...readJson(detail ?? "{}"), given_secrets: names }) : detail;
    return { id, params, detail: marked };
  });
  await tx.updateMany("runs", "id", cleared);
  return rows[SLICE - 1] ?? null;
}
