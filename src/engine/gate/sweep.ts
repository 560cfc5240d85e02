import { judge, KINDS, whyNot } from "../../model/gate/gate.ts";
import type { Hold, WaitKind } from "../../model/runs/run.ts";
import { firstsUnder, kindsInUse } from "../../store/runs/holds.ts";
import { getLiveRuns } from "../../store/runs/live.ts";
import { holdText } from "../../store/runs/rows.ts";
import { briefly, type Cluster, earliest } from "../cluster/cluster.ts";
import { readCase } from "./facts.ts";
import { clearTheWay } from "./turns.ts";
import { wake } from "./wake.ts";

/** How many keys of one kind a pass looks at. The next pass goes on from there. */
const KEYS = 500;

/**
 * Gives a pass to call regularly. It judges the oldest run behind each key, with no lock, and wakes the key if that run
 * would change. So a hold ends even if nobody wakes it: when a freeze runs out, or when a run was parked at the very
 * moment that its obstacle went away. With nothing parked, a pass is one query.
 */
export function holdSweeper(cluster: Cluster): () => Promise<number | null> {
  const { store } = cluster;
  const reached = new Map<WaitKind, string>();

  async function sweep(kind: WaitKind): Promise<number | null> {
    const ids = await firstsUnder(store, `${kind}:`, reached.get(kind) ?? "", KEYS);
    const firsts = (await getLiveRuns(store, ids)).filter((run) => run.hold?.kind === kind);
    const last = firsts.find((run) => run.id === ids[KEYS - 1])?.hold;
    reached.set(kind, last ? holdText(last) : "");

    const { subjects, facts } = await readCase(cluster, store, firsts, store.clock.now());
    if (kind === "turn") await clearTheWay(cluster, [...facts.siblings.values()]);
    const stale: Hold[] = [];
    let again_at: number | null = null;
    for (const { run, schedule } of subjects) {
      if (judge(run, schedule, facts) !== run) stale.push(run.hold as Hold);
      else again_at = earliest(again_at, whyNot(run, schedule, facts)?.until ?? null);
    }
    if (stale.length === 0) return again_at;
    const more = await store.transaction((tx) => wake(cluster, tx, stale), briefly(cluster));
    return more ? 0 : again_at;
  }

  return async () => {
    let again_at: number | null = null;
    for (const kind of await kindsInUse(store, KINDS)) again_at = earliest(again_at, await sweep(kind));
    return again_at;
  };
}
