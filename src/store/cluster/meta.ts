import type { Db } from "../db.ts";

// Single values that the whole cluster shares.

export async function getMeta(db: Db, key: string): Promise<string | null> {
  return (await db.one(db.q.selectFrom("meta").select("value").where("key", "=", key)))?.value ?? null;
}

export async function setMeta(db: Db, key: string, value: string): Promise<void> {
  await db.insertMany("meta", [{ key, value }], "on conflict (key) do update set value = excluded.value");
}

/** Stores `value` unless the key has one already. Gives the value that the key then has. */
export async function claimMeta(db: Db, key: string, value: string): Promise<string> {
  await db.insertMany("meta", [{ key, value }], "on conflict do nothing");
  return (await getMeta(db, key)) ?? value;
}
