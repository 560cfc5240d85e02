import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { authorize, INSTALLATION } from "../../model/access/access.ts";
import { type StreamMessage, TOPICS, type Topic } from "../../model/views/server.ts";
import { isAnswering } from "../../model/why/instance.ts";
import { listLeases } from "../../store/cluster/leases.ts";
import { getMeta } from "../../store/cluster/meta.ts";
import { changesFingerprint, eventsFingerprint, runsFingerprint } from "../../store/insight/fingerprints.ts";
import type { Context } from "../context.ts";

const POLL_MS = 500;
const KEEP_ALIVE_MS = 15_000;

type Fingerprint = Record<Topic, string>;

async function fingerprint({ store }: Cluster): Promise<Fingerprint> {
  const [changes, events, runs, catalog, leases] = await Promise.all([
    changesFingerprint(store),
    eventsFingerprint(store),
    runsFingerprint(store),
    getMeta(store, "catalog"),
    listLeases(store),
  ]);
  const now = store.clock.now();
  return {
    schedules: JSON.stringify([changes, events, catalog]),
    runs: JSON.stringify(runs),
    scripts: JSON.stringify(catalog),
    instances: JSON.stringify([catalog, leases.map((lease) => [lease, isAnswering(lease, now)])]),
    changes: JSON.stringify(changes),
  };
}

const looks = new WeakMap<Cluster, Promise<Fingerprint>>();

/** All listeners wait for the same look, so the database is asked once for all of them, and never for none. */
function nextLook(cluster: Cluster): Promise<Fingerprint> {
  const look =
    looks.get(cluster) ??
    sleep(POLL_MS)
      .then(() => fingerprint(cluster))
      .finally(() => looks.delete(cluster));
  looks.set(cluster, look);
  return look;
}

/** Coarse hints of what has changed, on any instance. It goes on until `signal` aborts or the scheduler stops. */
export function watchChanges({ cluster, local, actor }: Context, signal?: AbortSignal): AsyncIterable<StreamMessage> {
  authorize(actor, "view", INSTALLATION);
  return (async function* () {
    let seen: Fingerprint | undefined;
    let said_at = 0;
    for (let look = fingerprint(cluster); ; look = nextLook(cluster)) {
      const current = await look.catch((error) => (local.state === "stopping" ? null : Promise.reject(error)));
      if (!current || signal?.aborted) return;
      const changed = TOPICS.filter((topic) => current[topic] !== seen?.[topic]);
      seen = current;
      if (changed.length === 0 && performance.now() - said_at < KEEP_ALIVE_MS) continue;
      said_at = performance.now();
      yield { changed };
    }
  })();
}
