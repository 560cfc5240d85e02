import type { Cluster } from "../../engine/cluster/cluster.ts";
import { pluck } from "../../model/lists.ts";
import { type Change, diff } from "../../model/schedules/change.ts";
import { deleteAlertRules, insertAlertRule, type StoredAlertRule } from "../../store/alerts/rules.ts";
import type { Tx } from "../../store/db.ts";
import { audit } from "../../store/schedules/changes.ts";

/** Stores and audits the alert rules that a file adds and removes. */
export async function changeAlertRules(
  cluster: Cluster,
  tx: Tx,
  actor: string,
  added: Omit<StoredAlertRule, "id">[],
  removed: StoredAlertRule[] = [],
): Promise<void> {
  if (added.length + removed.length === 0) return;
  const changes: Omit<Change, "at">[] = [];
  const note = (id: number, action: Change["action"], before: object, after: object): unknown =>
    changes.push({ entity: "alert", entity_id: String(id), actor, action, fields: diff(before, after) });
  for (const { id, rule } of removed) note(id, "delete", rule, {});
  for (const each of added) note(await insertAlertRule(tx, each), "create", {}, each.rule);
  await deleteAlertRules(tx, pluck(removed, "id"));
  await audit(tx, changes);
  cluster.catalog.touch(tx);
}
