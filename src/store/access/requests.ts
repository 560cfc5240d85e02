import type { Db, Tx } from "../db.ts";
import type { Tables } from "../tables.ts";

// The requests that came with an Idempotency-Key and were carried out.

export type KeyedRequest = Tables["keyed_requests"];

export const getRequest = (db: Db, id: string): Promise<KeyedRequest | undefined> =>
  db.one(db.q.selectFrom("keyed_requests").selectAll().where("id", "=", id));

/** False if it is there already. On PostgreSQL it first waits for any open transaction that has inserted the same id. */
export async function insertRequest(tx: Tx, id: string, fingerprint: string): Promise<boolean> {
  const insert = tx.q.insertInto("keyed_requests").values({ id, fingerprint, at: tx.now, answer: null });
  return (await tx.run(insert.onConflict((conflict) => conflict.doNothing()))) > 0;
}

export const saveAnswer = (db: Db, id: string, answer: string): Promise<number> =>
  db.run(db.q.updateTable("keyed_requests").set({ answer }).where("id", "=", id));

export const deleteRequest = (db: Db, id: string): Promise<number> =>
  db.run(db.q.deleteFrom("keyed_requests").where("id", "=", id));
