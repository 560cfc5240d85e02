import type { AlertRule } from "../../model/alerts/rule.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { Db, Tx } from "../db.ts";

export interface StoredAlertRule {
  id: number;
  rule: AlertRule;
  owner: string | null;
  source: string | null;
}

export async function listAlertRules(db: Db): Promise<StoredAlertRule[]> {
  const rows = await db.all(db.q.selectFrom("alert_rules").selectAll().orderBy("id"));
  return rows.map((row) => ({ ...row, rule: readJson(row.rule) }));
}

export async function insertAlertRule(tx: Tx, stored: Omit<StoredAlertRule, "id">): Promise<number> {
  const values = { ...stored, rule: writeJson(stored.rule) };
  return Number((await tx.one(tx.q.insertInto("alert_rules").values(values).returning("id")))?.id);
}

export async function replaceAlertRule(tx: Tx, stored: StoredAlertRule): Promise<void> {
  await tx.updateMany("alert_rules", "id", [{ ...stored, rule: writeJson(stored.rule) }]);
}

export async function deleteAlertRules(tx: Tx, ids: number[]): Promise<void> {
  await tx.run(tx.q.deleteFrom("alert_rules").where(tx.among("id", ids)));
}
