// Stored secrets. A value comes here encrypted, and leaves so.

import type { Scope } from "../../model/access/access.ts";
import type { SecretEntry } from "../../model/secrets/secret.ts";
import { inScope } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import type { Tables } from "../tables.ts";

export type SealedSecret = Tables["secrets"];

export const listSecretEntries = (db: Db, scope: Scope): Promise<SecretEntry[]> =>
  db.all(
    db.q
      .selectFrom("secrets")
      .select(["name", "team", "key_id", "set_by", "set_at", "trusted"])
      .where(inScope(scope))
      .orderBy("name")
      .orderBy((eb) => eb.fn.coalesce("team", eb.val(""))),
  );

/** With these names, of every team. */
export const sealedSecrets = (db: Db, names: string[]): Promise<SealedSecret[]> =>
  db.all(db.q.selectFrom("secrets").selectAll().where(db.among("name", names)));

export const allSealedSecrets = (db: Db): Promise<SealedSecret[]> => db.all(db.q.selectFrom("secrets").selectAll());

/** The key that the secrets are under. Undefined if there are none. */
export const keyInUse = async (db: Db): Promise<string | undefined> =>
  (await db.one(db.q.selectFrom("secrets").select("key_id").limit(1)))?.key_id;

/** Whether there was one. */
export async function removeSecret(tx: Tx, { name, team }: Pick<SecretEntry, "name" | "team">): Promise<boolean> {
  const query = tx.q.deleteFrom("secrets").where("name", "=", name);
  return (await tx.run(query.where("team", team === null ? "is" : "=", team))) > 0;
}

export const insertSecret = (tx: Tx, secret: SealedSecret): Promise<void> => tx.insertMany("secrets", [secret]);

export async function replaceAllSecrets(tx: Tx, secrets: SealedSecret[]): Promise<void> {
  await tx.run(tx.q.deleteFrom("secrets"));
  await tx.insertMany("secrets", secrets);
}
