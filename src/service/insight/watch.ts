import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { authorizeList, EVERYTHING, type Scope } from "../../model/access/access.ts";
import { isUsableBy } from "../../model/access/teams.ts";
import { isAnswering, isLive } from "../../model/cluster/instance.ts";
import { pluck } from "../../model/lists.ts";
import { type StreamMessage, TOPICS, type Topic } from "../../model/views/server.ts";
import { listLeases } from "../../store/cluster/leases.ts";
import { getMeta } from "../../store/cluster/meta.ts";
import {
  changesFingerprint,
  eventsFingerprint,
  runsFingerprint,
  teamFingerprints,
} from "../../store/insight/fingerprints.ts";
import type { Context } from "../context.ts";

const POLL_MS = 500;
const KEEP_ALIVE_MS = 15_000;

type Fingerprint = Record<Topic, string>;

async function ofEverything({ store }: Cluster): Promise<Fingerprint> {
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

async function ofTeams({ store, catalog }: Cluster, teams: readonly string[]): Promise<Fingerprint> {
  const [own, leases] = await Promise.all([
    Promise.all(teams.map((team) => teamFingerprints(store, team))),
    listLeases(store),
    catalog.refresh(),
  ]);
  const usable = catalog.ids().filter((id) => teams.some((team) => isUsableBy(catalog.summary(id, team) ?? {}, team)));
  const scripts = JSON.stringify(usable.sort().map((id) => [id, catalog.stored.get(id)?.version]));
  const known = leases.filter(({ team }) => !team || teams.includes(team));
  const instances = JSON.stringify(known.map((lease) => [lease.token, isLive(lease, store.clock.now())]));
  const [changes, runs] = [JSON.stringify(pluck(own, "changes")), JSON.stringify(pluck(own, "runs"))];
  const schedules = JSON.stringify([changes, pluck(own, "misses"), scripts, instances]);
  return { schedules, runs, scripts, instances: instances + runs, changes };
}

const fingerprint = (cluster: Cluster, scope: Scope): Promise<Fingerprint> =>
  scope === EVERYTHING ? ofEverything(cluster) : ofTeams(cluster, scope);

const looks = new WeakMap<Cluster, Map<string, Promise<Fingerprint>>>();

/** All listeners of one scope share one look at the database. While nobody listens, no look is made. */
function nextLook(cluster: Cluster, scope: Scope): Promise<Fingerprint> {
  const [pending, key] = [looks.get(cluster) ?? new Map(), JSON.stringify(scope)];
  const look =
    pending.get(key) ??
    sleep(POLL_MS)
      .then(() => fingerprint(cluster, scope))
      .finally(() => pending.delete(key));
  looks.set(cluster, pending.set(key, look));
  return look;
}

/** Coarse hints of what has changed, on any instance. It goes on until `signal` aborts or the scheduler stops. */
export function watchChanges({ cluster, local, actor }: Context, signal?: AbortSignal): AsyncIterable<StreamMessage> {
  const scope = authorizeList(actor, "view");
  return (async function* () {
    let seen: Fingerprint | undefined;
    let said_at = 0;
    for (let look = fingerprint(cluster, scope); ; look = nextLook(cluster, scope)) {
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
