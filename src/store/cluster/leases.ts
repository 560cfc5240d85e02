// This folder stores the cluster's members: a lease for each process, and the attempts that are under each lease.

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
  "dedicated",
  "keeps_jobs",
  "agent_token_id",
  "team",
  "draining_since",
  "left_at",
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
  dedicated: row.dedicated === 1,
  keeps_jobs: row.keeps_jobs === 1,
});

const flag = (value: boolean): 0 | 1 => (value ? 1 : 0);

/** Call `updateOffer` in the same transaction, because the new row has no offer yet. */
export function insertLease(tx: Tx, lease: Lease): Promise<void> {
  const { labels, scheduling, http, dedicated, keeps_jobs } = lease;
  const flags = {
    scheduling: flag(scheduling),
    http: flag(http),
    dedicated: flag(dedicated),
    keeps_jobs: flag(keeps_jobs),
  };
  return tx.insertMany("leases", [{ ...lease, ...flags, labels: writeJson(labels), offer: "" }]);
}

type Renewed = Pick<Lease, "seen_at" | "expires_at" | "scheduling" | "http" | "concurrency" | "running">;

/** Undefined if the lease has lapsed: then it is never renewed. */
export async function renewLease(tx: Tx, token: string, renewed: Renewed): Promise<Lease | undefined> {
  const { seen_at, expires_at, scheduling, http, concurrency, running } = renewed;
  const update = tx.q
    .updateTable("leases")
    .set({ seen_at, expires_at, concurrency, running, scheduling: flag(scheduling), http: flag(http) })
    .where("token", "=", token)
    .where("ended_at", "is", null)
    .where("expires_at", ">", tx.now);
  const row = await tx.one(update.returning(COLUMNS));
  return row && readLease(row);
}

export async function getLease(db: Db, token: string): Promise<Lease | undefined> {
  const [row] = await db.byKeys("leases", COLUMNS, "token", [token]);
  return row && readLease(row);
}

/** Notes that a lease's process has stopped, while its attempts go on in keepers. */
export async function markLeft(tx: Tx, token: string): Promise<void> {
  await tx.run(tx.q.updateTable("leases").set({ left_at: tx.now, scheduling: 0 }).where("token", "=", token));
}

export async function markRevoked(tx: Tx, tokens: string[]): Promise<void> {
  const update = tx.q.updateTable("leases").set({ left_at: tx.now, scheduling: 0, end_reason: "revoked" });
  await tx.run(update.where(tx.among("token", tokens)));
}

export async function setDraining(tx: Tx, tokens: string[], draining_since: number | null): Promise<void> {
  await tx.run(tx.q.updateTable("leases").set({ draining_since }).where(tx.among("token", tokens)));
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
 * Locks a lease, and gives its expiry if it is still open. Every claim takes `key share`, which doesn't block
 * heartbeats. Taking `update` waits for all claims under the lease, and keeps new ones out.
 */
export async function lockLease(tx: Tx, token: string, lock: RowLock): Promise<number | undefined> {
  const [lease] = await tx.byKeys("leases", ["expires_at", "ended_at"], "token", [token], lock);
  return lease?.ended_at === null ? lease.expires_at : undefined;
}

interface LeaseToClaim {
  expires_at: number;
  catalog: string | null;
}

/** `lockLease` for a claim. The same statement reads the catalog's revision. */
export async function lockLeaseToClaim(tx: Tx, token: string): Promise<LeaseToClaim | undefined> {
  const catalog = tx.q.selectFrom("meta").select("value").where("key", "=", "catalog").as("catalog");
  const query = tx.q.selectFrom("leases").select(["expires_at", "ended_at", catalog]).where("token", "=", token);
  const [lease] = await tx.lock(query, "key share");
  return lease?.ended_at === null ? lease : undefined;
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

/** The offers of the leases that are still open, by token. */
export async function listOffers(db: Db): Promise<Map<string, Offer>> {
  const query = db.q
    .selectFrom("leases")
    .select(["token", "offer"])
    .where("ended_at", "is", null)
    .orderBy("started_at");
  return new Map((await db.all(query)).map((row) => [row.token, readJson(row.offer)]));
}

/** The tokens of the leases, ended ones too, whose process reached a container engine. */
export async function leasesWithEngine(db: Db): Promise<Set<string>> {
  const rows = await db.all(db.q.selectFrom("leases").select("token").where(db.contains("offer", '"containers":true')));
  return new Set(rows.map(({ token }) => token));
}

/** Deletes an instance's ended leases, since only its latest process is shown. */
export async function forgetPredecessors(tx: Tx, name: string): Promise<void> {
  await tx.run(tx.q.deleteFrom("leases").where("name", "=", name).where("ended_at", "is not", null));
}
