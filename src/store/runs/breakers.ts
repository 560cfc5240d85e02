import { type Breaker, healthy } from "../../model/runs/breaker.ts";
import type { Db, Tx } from "../db.ts";

export async function getBreaker(db: Db, target: string): Promise<Breaker> {
  return (await db.one(db.q.selectFrom("breakers").selectAll().where("target", "=", target))) ?? healthy(target);
}

export async function lockBreaker(tx: Tx, target: string): Promise<Breaker> {
  await tx.dialect.lockNames(tx, "breaker", [target]);
  return getBreaker(tx, target);
}

export const listBreakers = (db: Db): Promise<Breaker[]> =>
  db.all(db.q.selectFrom("breakers").selectAll().orderBy("target"));

export async function saveBreaker(tx: Tx, breaker: Breaker): Promise<void> {
  await tx.run(tx.q.deleteFrom("breakers").where("target", "=", breaker.target));
  if (breaker.failures > 0) await tx.insertMany("breakers", [breaker]);
}
