import { text } from "../../language/text.ts";
import type { Clock } from "../../model/cluster/clock.ts";
import { unavailable } from "../../model/errors.ts";
import { backoffKey } from "../../model/gate/backoff.ts";
import { EARLIEST_MS, OVERDUE_MS } from "../../model/runs/pace.ts";
import { same } from "../../model/schedules/change.ts";
import { scriptsUsedBy } from "../../model/scripts/script.ts";
import { getLease, lockLeaseToClaim } from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import { listFreezeVersions } from "../../store/freezes/freezes.ts";
import { listBackoffs } from "../../store/runs/backoffs.ts";
import { listStoredScripts } from "../../store/scripts/scripts.ts";
import type { Assignment } from "../../worker/link.ts";
import type { Catalog } from "../cluster/catalog.ts";
import { briefly } from "../cluster/cluster.ts";
import { completeAssignments } from "./assignments.ts";
import { Claim, type Claimant, type Room } from "./claim.ts";
import { reserve } from "./reservations.ts";

/** A claim that has been committed. Its worker must now be given the assignments. */
export interface Committed<T = unknown> {
  result: T;
  assignments: Assignment[];
}

/** A claim was rolled back because it went by something that is no longer so. The caller may try again at once. */
export class StaleClaim extends Error {}

const MOST_REFUSALS = 3;
/** The revisions of the catalog that a claimant has been refused for since its last good claim. */
const overtaken = new WeakMap<Claimant, Set<string | null>>();

/** Whether the catalog changes so often that a claim may never find it unchanged. */
function isOvertakenOften(claimant: Claimant, stored: string | null): boolean {
  const by = (overtaken.get(claimant) ?? new Set()).add(stored);
  overtaken.set(claimant, by);
  return by.size > MOST_REFUSALS;
}

type Known = Pick<Catalog, "stored" | "freezes" | "freezes_since" | "backoffs">;

/** Whether all that could stop these runs is still as the claim knew it: a drain, a backoff, their scripts and the freezes. */
async function stillHolds(tx: Tx, token: string, known: Known, claimed: Assignment[]): Promise<boolean> {
  const [lease, backoffs, scripts, freezes] = await Promise.all([
    getLease(tx, token),
    listBackoffs(tx),
    listStoredScripts(tx),
    listFreezeVersions(tx, known.freezes_since),
  ]);
  const isExtended = (key: string): boolean => (backoffs.get(key) ?? 0) > (known.backoffs.get(key) ?? 0);
  if (claimed.some(({ run }) => lease?.draining_since || isExtended(backoffKey(run)))) return false;
  const ids = new Set(claimed.map(({ run }) => run.script_id));
  for (const id of ids) {
    const script = scripts.get(id);
    if (script?.version !== known.stored.get(id)?.version) return false;
    for (const inner of script ? scriptsUsedBy(script.definition) : []) ids.add(inner);
  }
  return same(freezes, known.freezes);
}

/** Waits for a time that is near. False if the clock has jumped, or the process has stood still. */
async function reach(clock: Clock, at: number): Promise<boolean> {
  const began = clock.elapsed();
  for (let left = at - clock.now(); left > 0; left = at - clock.now()) {
    if (clock.elapsed() - began + left > 2 * EARLIEST_MS) return false;
    await new Promise<void>((resolve) => clock.after(left, resolve));
  }
  return clock.now() < at + OVERDUE_MS;
}

/** Waits for the tick of an early claim. False if the catalog has changed meanwhile, or the instance takes no more work. */
async function lastsUntilTick(claimant: Claimant, tx: Tx, token: string, revision: string | null): Promise<boolean> {
  if (!(await reach(claimant.cluster.store.clock, tx.now)) || claimant.open === false) return false;
  return (await lockLeaseToClaim(tx, token))?.catalog === revision;
}

/**
 * Every claim is made in this transaction, which holds the claimant's lease while `work` takes runs under it. It commits
 * only if the catalog is still at the `revision` that the runs were chosen by, so no freeze, limit or edit of a script
 * depends on a hint arriving. After several refusals in a row it compares only what bears on its own runs, so
 * that a stream of changes to other things can't stop all starts.
 */
export async function claimIn<T>(
  claimant: Claimant,
  room: Room,
  work: (tx: Tx, claim: Claim) => Promise<T>,
  revision = claimant.cluster.catalog.revision,
): Promise<Committed<T>> {
  const { cluster, lease, agent } = claimant;
  const { stored, freezes, freezes_since, backoffs } = cluster.catalog;
  const known: Known = { stored, freezes, freezes_since, backoffs };
  const transaction = async (tx: Tx): Promise<Committed<T>> => {
    const claim = new Claim(claimant, lease, room, tx.now);
    const [held, done] = await Promise.allSettled([lockLeaseToClaim(tx, lease.token), work(tx, claim)]);
    if (held.status === "rejected") throw held.reason;
    if (done.status === "rejected") throw done.reason;
    if (!held.value || held.value.expires_at <= tx.now)
      throw unavailable("lease_lapsed", text("This instance's lease has lapsed.", "Аренда этого экземпляра истекла."));
    const current =
      revision === held.value.catalog ||
      (isOvertakenOften(claimant, held.value.catalog) && (await stillHolds(tx, lease.token, known, claim.claimed)));
    if (!current) throw new StaleClaim();
    await reserve(cluster.store, tx, lease.token, claim.claimed.slice(room.slots));
    const assignments = await completeAssignments(cluster, tx, claim.claimed, agent);
    if (tx.early && !(await lastsUntilTick(claimant, tx, lease.token, held.value.catalog))) throw new StaleClaim();
    overtaken.delete(claimant);
    return { result: done.value, assignments };
  };
  try {
    return await cluster.store.transaction(transaction, briefly(cluster), room.at);
  } catch (error) {
    if (error instanceof StaleClaim) await cluster.catalog.refresh();
    throw error;
  }
}
