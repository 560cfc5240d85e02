import { readJson, writeJson } from "../../model/json.ts";
import { getMeta, setMeta } from "../cluster/meta.ts";
import type { Db } from "../db.ts";

// The steps of a change that is too large to write at once. They count only from the moment that the head is stored.

const HEAD = "journal";

async function take<T>(db: Db, key: string): Promise<T | null> {
  const row = await db.one(db.q.deleteFrom("meta").where("key", "=", key).returning("value"));
  return row ? readJson(row.value) : null;
}

export const putJournalStep = (db: Db, index: number, step: object): Promise<void> =>
  setMeta(db, `${HEAD} ${index}`, writeJson(step));

/** Removes a step and gives it, so that the transaction which carries it out is the only one to see it. */
export const takeJournalStep = <T>(db: Db, index: number): Promise<T | null> => take(db, `${HEAD} ${index}`);

export const putJournalHead = (db: Db, head: object): Promise<void> => setMeta(db, HEAD, writeJson(head));

export const getJournalHead = async <T>(db: Db): Promise<T | null> => readJson((await getMeta(db, HEAD)) ?? "null");

/** Removes the head, and any steps that never got one. */
export async function clearJournal(db: Db): Promise<void> {
  await db.run(db.q.deleteFrom("meta").where("key", "like", `${HEAD}%`));
}
