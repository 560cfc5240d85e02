import { type ChangeEntity, diff } from "../model/schedules/change.ts";
import type { Tx } from "../store/db.ts";
import { audit } from "../store/schedules/changes.ts";
import type { Context } from "./context.ts";

/** A null `before` is a creation, and a null `after` a deletion. */
export async function auditChange(
  tx: Tx,
  { actor }: Context,
  [entity, entity_id, team = null]: [entity: ChangeEntity, id: string, team?: string | null],
  before: object | null,
  after: object | null,
): Promise<void> {
  const fields = diff(before ?? {}, after ?? {});
  const action = !before ? "create" : after ? "edit" : "delete";
  if (fields.length > 0) await audit(tx, [{ entity, entity_id, team, actor: actor.name, action, fields }]);
}
