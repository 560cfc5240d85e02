// The versions of freezes. An edit closes one row and adds another.

import type { Scope } from "../../model/access/access.ts";
import type { StoredFreeze } from "../../model/freezes/freeze.ts";
import type { Db, Tx } from "../db.ts";
import { listSchedules } from "../schedules/list.ts";

/** Every version that is current or was ever in force, the earliest to begin first. */
export async function listFreezeVersions(db: Db): Promise<StoredFreeze[]> {
  const rows = await db.all(db.q.selectFrom("freezes").selectAll().orderBy("from_at").orderBy("id"));
  return rows.map((row) => ({ ...row, tags: JSON.parse(row.tags) }));
}

export const currentFreezes = async (db: Db): Promise<StoredFreeze[]> =>
  (await listFreezeVersions(db)).filter((freeze) => freeze.replaced_at === null);

export async function insertFreeze(tx: Tx, freeze: Omit<StoredFreeze, "id">): Promise<void> {
  await tx.run(tx.q.insertInto("freezes").values({ ...freeze, tags: JSON.stringify(freeze.tags) }));
}

/** A version that was never in force explains nothing, so it is not kept. */
export async function retireFreeze(tx: Tx, { id, from_at, to_at, written_at }: StoredFreeze): Promise<void> {
  if (Math.max(from_at, written_at) >= Math.min(to_at, tx.now))
    await tx.run(tx.q.deleteFrom("freezes").where("id", "=", id));
  else await tx.run(tx.q.updateTable("freezes").set({ replaced_at: tx.now }).where("id", "=", id));
}

export async function isTagInUse(db: Db, tag: string, scope: Scope): Promise<boolean> {
  const { items } = await listSchedules(
    db,
    { tag, scope, commands: [] },
    { scripts: [], placements: [] },
    { limit: 1 },
  );
  return items.length > 0;
}
