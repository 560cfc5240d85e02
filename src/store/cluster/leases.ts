import type { Lease, Offer } from "../../model/cluster/instance.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { Db, RowLock, Tx } from "../db.ts";
import type { Tables } from "../tables.ts";

const COLUMNS = [
  "token",
  "name",
  "version",
  "labels",
  "scheduling",
  "http",
  "concurrency",
  "running",
  "started_at",
  "seen_at",
  "expires_at",
  "ended_at",
  "end_reason",
] as const;

const readLease = (row: Omit<Tables["leases"], "offer">): Lease => ({
  ...row,
  labels: readJson(row.labels),
  scheduling: row.scheduling === 1,
  http: row.http === 1,
});

/** Give it its offer in the same transaction. */
export function insertLease(tx: Tx, lease: Lease): Promise<void> {
  const { labels, scheduling, http } = lease;
  return tx.insertMany("leases", [
    {
      ...lease,
      labels: writeJson(labels),
      scheduling: scheduling ? 1 : 0,
      http: http ? 1 : 0,
      offer: "",
    },
  ]);
}

/** False if the lease has lapsed: then it is never renewed. */
export async function renewLease(tx: Tx, lease: Lease): Promise<boolean> {
  const { token, seen_at, expires_at, scheduling, http, concurrency, running } = lease;
  const update = tx.q
    .updateTable("leases")
    .set({ seen_at, expires_at, concurrency, running, scheduling: scheduling ? 1 : 0, http: http ? 1 : 0 });
  return (
    (await tx.run(update.where("token", "=", token).where("ended_at", "is", null).where("expires_at", ">", tx.now))) > 0
  );
}

export async function updateOffer(tx: Tx, token: string, offer: Offer): Promise<void> {
  await tx.run(
    tx.q
      .updateTable("leases")
      .set({ offer: writeJson(offer) })
      .where("token", "=", token),
  );
}

/**
 * When an open lease expires. Every claim takes `key share`, which lets heartbeats by; whoever takes `update` has waited
 * for all claims under that token, and keeps out the rest.
 */
export async function lockLease(tx: Tx, token: string, lock: RowLock): Promise<number | undefined> {
  const [lease] = await tx.byKeys("leases", ["expires_at", "ended_at"], "token", [token], lock);
  return lease?.ended_at === null ? lease.expires_at : undefined;
}

export async function endLease(tx: Tx, token: string, end_reason: Lease["end_reason"]): Promise<void> {
  await tx.run(tx.q.updateTable("leases").set({ ended_at: tx.now, end_reason, running: 0 }).where("token", "=", token));
}

/** Newest first. */
export async function listLeases(db: Db): Promise<Lease[]> {
  return (await db.all(db.q.selectFrom("leases").select(COLUMNS).orderBy("started_at", "desc").orderBy("token"))).map(
    readLease,
  );
}

/** Of the processes that are still members. */
export async function listOffers(db: Db): Promise<Map<string, Offer>> {
  const query = db.q
    .selectFrom("leases")
    .select(["token", "offer"])
    .where("ended_at", "is", null)
    .orderBy("started_at");
  return new Map((await db.all(query)).map((row) => [row.token, readJson(row.offer)]));
}

/** An instance is remembered by its latest process alone. */
export async function forgetPredecessors(tx: Tx, name: string): Promise<void> {
  await tx.run(tx.q.deleteFrom("leases").where("name", "=", name).where("ended_at", "is not", null));
}
