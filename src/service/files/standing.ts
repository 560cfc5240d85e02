import { isLive, type Offer } from "../../model/cluster/instance.ts";
import { listLeases, listOffers } from "../../store/cluster/leases.ts";
import type { Db } from "../../store/db.ts";
import { currentFileVersion, listFileVersions } from "../../store/files/versions.ts";
import type { Services } from "../context.ts";
import { isShared } from "./ownership.ts";

// Whose content is in force when live processes disagree about a set.

export type ContentStanding = "current" | "wins" | "waits";
type Content = Pick<Offer["files"][number], "owner" | "hash">;

const contentOf = (hash: string): string | undefined => hash.split(".")[0];

export const wasInForce = async (db: Db, { owner, hash }: Content): Promise<boolean> =>
  (await listFileVersions(db, owner)).some((each) => contentOf(each) === contentOf(hash));

/** The sets that other live processes serve or sync. */
export async function heldElsewhere({ cluster, local }: Services, db: Db): Promise<Offer["files"]> {
  if (!isShared(db)) return [];
  const [leases, offers] = await Promise.all([listLeases(db), listOffers(db)]);
  return leases
    .filter((lease) => lease.token !== local.token && isLive(lease, cluster.store.clock.now()))
    .flatMap((lease) => offers.get(lease.token)?.files ?? []);
}

/**
 * New content is applied at once. Content that was in force earlier must wait until no other live process has the
 * content that is in force now. So an old pod that restarts undoes no deploy, and a rollback takes effect when the last
 * new pod has gone.
 */
export async function standingOf(services: Services, db: Db, content: Content): Promise<ContentStanding> {
  const current = await currentFileVersion(db, content.owner);
  if (current === content.hash) return "current";
  if (!(await wasInForce(db, content))) return "wins";
  const held = await heldElsewhere(services, db);
  return held.some(({ owner, hash }) => owner === content.owner && hash === current) ? "waits" : "wins";
}

/** Whether content that this process has, and that was replaced, may now come back. */
export async function rollbackIsDue(
  services: Services,
  contents: Content[] = services.cluster.catalog.files,
): Promise<boolean> {
  const { store } = services.cluster;
  if (!isShared(store)) return false;
  for (const content of contents) {
    const current = await currentFileVersion(store, content.owner);
    if (current === undefined || current === content.hash) continue;
    if ((await standingOf(services, store, content)) === "wins") return true;
  }
  return false;
}
