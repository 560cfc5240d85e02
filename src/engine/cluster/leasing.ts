import { randomUUID } from "node:crypto";
import { isAnswering, isLive, type Lease } from "../../model/cluster/instance.ts";
import { partition, pluck } from "../../model/lists.ts";
import { ownError } from "../../model/runs/error-words.ts";
import { lost } from "../../model/runs/lifecycle.ts";
import { attemptKey } from "../../model/runs/run.ts";
import { keysUnderLease, runsUnderLease, strandedRuns } from "../../store/cluster/attempts.ts";
import {
  forgetPredecessors,
  getLease,
  insertLease,
  listLeases,
  lockLease,
  renewLease,
  updateOffer,
} from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import { lockRuns, lockRunsUnderLease, updateLiveRuns } from "../../store/runs/live.ts";
import type { Beat, Renewal, Takeover } from "../../worker/link.ts";
import { conclude } from "../runs/save.ts";
import type { Cluster } from "./cluster.ts";
import { closeLeaseIn, concludeAbandoned, dropOnStartRuns, placedAt } from "./rescue.ts";

/** An agent chooses its lease's token itself, so that it can repeat a join whose answer was lost. */
export type Identity = Pick<Lease, "token" | "agent_token_id" | "team">;

/** Stores a heartbeat: a new lease, or a renewal. Null if the lease to renew has lapsed. */
export async function storeBeat(cluster: Cluster, tx: Tx, beat: Beat, identity?: Identity): Promise<Renewal | null> {
  const { renews, duration_ms, offer, takeover, previous, draining, gone = [], ...about } = beat;
  const said = { ...about, seen_at: tx.now, expires_at: tx.now + duration_ms };
  let renewal: Renewal | undefined;
  if (renews) {
    const lease = await renewLease(tx, renews, said);
    if (lease && gone.length > 0) await endGone(cluster, tx, renews, new Set(gone));
    renewal = lease && { ...lease, attempts: await keysUnderLease(tx, renews) };
  } else {
    // A process that was out of touch may not have heard that a drain began or ended.
    const last = previous === null ? undefined : await getLease(tx, previous);
    const lease: Lease = {
      ...said,
      ...(identity ?? { token: randomUUID(), agent_token_id: null, team: null }),
      started_at: tx.now,
      draining_since: (last ? last.draining_since !== null : draining) ? tx.now : null,
      left_at: null,
      ended_at: null,
      end_reason: null,
    };
    const adopted = takeover && (await takeOver(cluster, tx, lease, takeover));
    await Promise.all([forgetPredecessors(tx, lease.name), insertLease(tx, lease)]);
    renewal = { ...lease, adopted };
  }
  if (renewal && offer) {
    await updateOffer(tx, renewal.token, offer);
    cluster.catalog.touch(tx);
  }
  return renewal ?? null;
}

/**
 * Whether a lease that a copy of a data folder names may belong to a process that still runs. A host that has rebooted
 * looks like a copy, but it has the same name, and its lease has fallen silent.
 */
export const mayBeOriginal = (lease: Lease, name: string, now: number): boolean =>
  lease.name === name ? isAnswering(lease, now) : isLive(lease, now) && lease.left_at === null;

async function endGone(cluster: Cluster, tx: Tx, token: string, gone: Set<string>): Promise<void> {
  const ending = lost(ownError("rewound"));
  const runs = (await lockRunsUnderLease(tx, token)).filter((run) => gone.has(attemptKey(run)));
  const finished = runs.map((run) => ({ run, ending, at: tx.now }));
  await conclude(cluster, tx, finished);
}

/**
 * Moves the attempts that a worker still has from its earlier leases to its new one, and closes those leases. What it
 * no longer has is lost. Gives the keys of the attempts that were moved.
 */
async function takeOver(cluster: Cluster, tx: Tx, lease: Lease, takeover: Takeover): Promise<string[]> {
  const { stopped, lapsed, held } = takeover;
  const spared = takeover.unsure
    ? (await listLeases(tx)).filter((each) => mayBeOriginal(each, lease.name, tx.now))
    : [];
  const dead = takeover.dead.filter((token) => token === stopped || !spared.some((each) => each.token === token));
  const earlier = [...new Set([...dead, ...(lapsed ? [lapsed] : [])])].sort();
  // These locks wait out a claim that is still being committed, and a rescue.
  for (const token of earlier) await lockLease(tx, token, "update");
  const left = (await strandedRuns(tx)).filter((run) => run.instance === lease.name);
  for (const token of earlier) left.push(...(await runsUnderLease(tx, token)));

  const [tokens, has] = [new Set(pluck(left, "lease_token")), new Set(held)];
  const locked = (await lockRuns(tx, pluck(left, "id"))).filter((run) => tokens.has(run.lease_token));
  const [kept, gone] = partition(locked, (run) => has.has(attemptKey(run)));
  const placement = placedAt(lease.token);
  await updateLiveRuns(
    tx,
    kept.map((run) => ({ ...run, lease_token: lease.token, ...(run.trigger === "start" && { placement }) })),
  );
  await concludeAbandoned(cluster, tx, earlier, gone);

  for (const run of gone) if (run.trigger === "start") await dropOnStartRuns(cluster, tx, String(run.lease_token));
  for (const token of earlier)
    await closeLeaseIn(cluster, tx, token, token === lapsed || token === stopped ? "stopped" : "died");
  return kept.map(attemptKey);
}
