import { pluck } from "../../model/lists.ts";
import { skip } from "../../model/runs/lifecycle.ts";
import { keysUnderLease, lockUnstartedOf, strandedRuns } from "../../store/cluster/attempts.ts";
import { forgetPredecessors, listLeases, lockLease, markRevoked } from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import { lockOwnAttempts } from "../../store/runs/live.ts";
import { withTheirRanges } from "../runs/ranges.ts";
import { conclude, saveRuns } from "../runs/save.ts";
import type { Cluster } from "./cluster.ts";
import { closeLeaseIn, lostWith } from "./rescue.ts";

/** Marks the agents of a revoked token as gone on purpose. A lease stays open for as long as attempts are under it. */
export async function revokeAgents(cluster: Cluster, tx: Tx, token_id: number): Promise<void> {
  const tokens = pluck(
    (await listLeases(tx)).filter((lease) => lease.agent_token_id === token_id),
    "token",
  ).sort();
  if (tokens.length === 0) return;
  for (const token of tokens) await lockLease(tx, token, "update");
  await markRevoked(tx, tokens);
  for (const token of tokens)
    if ((await keysUnderLease(tx, token)).length === 0) await closeLeaseIn(cluster, tx, token, "stopped");
  cluster.catalog.touch(tx);
}

/** Ends all that waits for an instance, and deletes its leases, which must be locked. */
export async function removeInstance(cluster: Cluster, tx: Tx, name: string, tokens: string[]): Promise<void> {
  for (const token of tokens) await closeLeaseIn(cluster, tx, token, "stopped");
  const stranded = (await strandedRuns(tx)).filter((run) => run.instance === name);
  const locked = [...(await lockOwnAttempts(tx, stranded)).values()];
  const finished = locked.map((run) => ({ run, ending: lostWith(name), at: tx.now }));
  await conclude(cluster, tx, finished);
  const waiting = (await lockUnstartedOf(tx, name, ["queued", "retrying", "paused"])).filter((run) => run.detail.each);
  const changed = (await withTheirRanges(tx, waiting)).map((run) => skip(run, "instance_down", tx.now));
  await saveRuns(cluster, tx, { changed });
  await forgetPredecessors(tx, name);
  cluster.catalog.touch(tx);
}
