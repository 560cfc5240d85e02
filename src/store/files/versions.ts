import type { Db, Tx } from "../db.ts";

// Every content that each owner's files have had, and which of them is in force.

export async function listFileVersions(db: Db, owner: string): Promise<string[]> {
  const rows = await db.all(db.q.selectFrom("file_versions").select("hash").where("owner", "=", owner));
  return rows.map((row) => row.hash);
}

export async function currentFileVersion(db: Db, owner: string): Promise<string | undefined> {
  const query = db.q.selectFrom("file_versions").select("hash").where("owner", "=", owner);
  return (await db.one(query.where("is_current", "=", 1)))?.hash;
}

export async function setFileVersion(tx: Tx, owner: string, hash: string): Promise<void> {
  const others = tx.q.updateTable("file_versions").where("owner", "=", owner).where("is_current", "=", 1);
  await tx.run(others.set({ is_current: 0 }));
  await tx.insertMany(
    "file_versions",
    [{ owner, hash, applied_at: tx.now, is_current: 1 }],
    "on conflict (owner, hash) do update set applied_at = excluded.applied_at, is_current = 1",
  );
}
