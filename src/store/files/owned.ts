// This folder stores what sets of definitions need: which schedules a set owns, which of its contents is in force, and
// the journal of a large change.

import type { Scope } from "../../model/access/access.ts";
import { inScope } from "../access/scope.ts";
import type { Db } from "../db.ts";

export interface OwnedKey {
  id: number;
  key: string | null;
}

const live = (db: Db) => db.q.selectFrom("schedules").select(["id", "key"]).where("mode", "<>", "deleted");

/** A page of the schedules that are not deleted, by id: of one owner, of any owner (`true`), or all (`undefined`). */
export function scheduleKeysAfter(
  db: Db,
  scope: Scope,
  after: number,
  limit: number,
  owner?: string | true,
): Promise<OwnedKey[]> {
  const page = live(db).where(inScope(scope)).where("id", ">", after).orderBy("id").limit(limit);
  if (owner === undefined) return db.all(page);
  return db.all(owner === true ? page.where("owner", "is not", null) : page.where("owner", "=", owner));
}

/** The schedules that nobody owns and whose keys begin with `stem-`. Keys sort by their bytes, and "." follows "-". */
export const unownedKeysUnder = (db: Db, stem: string): Promise<OwnedKey[]> =>
  db.all(live(db).where("owner", "is", null).where("key", ">", `${stem}-`).where("key", "<", `${stem}.`).orderBy("id"));

export async function scheduleIdsByUuid(db: Db, uuids: string[]): Promise<number[]> {
  return (await db.all(db.q.selectFrom("schedules").select("id").where(db.among("uuid", uuids)))).map((row) => row.id);
}
