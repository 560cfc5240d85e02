// This folder shows the cluster's instances and their health, drains and forgets them, and answers the requests of agents.

import type { z } from "zod";
import { text } from "../../language/text.ts";
import { authorizeList, can, covers, EVERYTHING, type Permission } from "../../model/access/access.ts";
import { teamOfName } from "../../model/access/teams.ts";
import { isAnswering, isLive, type Lease } from "../../model/cluster/instance.ts";
import { iso, isoOrNull } from "../../model/fields.ts";
import { pageQuery } from "../../model/requests.ts";
import { LANES, type Lane } from "../../model/runs/lanes.ts";
import { validate } from "../../model/validate.ts";
import type { BreakerView, InstanceView } from "../../model/views/cluster.ts";
import type { List } from "../../model/views/common.ts";
import { countByLane, countByLease } from "../../store/cluster/attempts.ts";
import { runningByInstance } from "../../store/insight/counts.ts";
import * as breakers from "../../store/runs/breakers.ts";
import { getLiveRuns } from "../../store/runs/live.ts";
import type { Context } from "../context.ts";
import { slicePage } from "../paging.ts";

// An error may quote the line that it is about.
const HIDDEN = text(
  'This line has an error. Reading it needs the "inspect" permission.',
  "В этой строке ошибка. Чтобы прочитать её, нужно разрешение «inspect».",
);

export async function listInstances(
  context: Context,
  query: z.input<typeof pageQuery> = {},
): Promise<List<InstanceView>> {
  return slicePage(await viewInstances(context, "view"), validate(pageQuery, query));
}

function statusOf(lease: Lease, current: boolean, now: number): InstanceView["status"] {
  if (lease.end_reason === "revoked") return "revoked";
  if (lease.left_at !== null) return "stopped";
  if (!isLive(lease, now)) return lease.end_reason ?? "lost";
  return current || isAnswering(lease, now) ? "up" : "silent";
}

/** Alerts are left out, because `concurrency` is not the number of their slots. */
function fullestLane(counts: Record<Lane, number> | undefined): [Lane | null, number] {
  let fullest: [Lane | null, number] = [null, 0];
  for (const lane of LANES)
    if (counts && lane !== "alerts" && counts[lane] > fullest[1]) fullest = [lane, counts[lane]];
  return fullest;
}

/** Every live process, and the last one of each instance that has none. */
export async function viewInstances(
  { cluster, local, actor, language }: Context,
  action: Permission,
): Promise<InstanceView[]> {
  const { catalog, store } = cluster;
  const scope = authorizeList(actor, action);
  const own = scope === EVERYTHING ? null : await runningByInstance(store, scope);
  await catalog.refreshLeases();
  const [stored, lanes] = [await countByLease(store), await countByLane(store)];
  const now = store.clock.now();
  const named = new Set(catalog.leases.filter((lease) => isLive(lease, now)).map((lease) => lease.name));
  const shown = catalog.leases.filter(
    (lease) => isLive(lease, now) || (!named.has(lease.name) && named.add(lease.name)),
  );
  // The servers work for every team, so every team sees them.
  const views = shown
    .filter(({ team }) => !team || covers(scope, team))
    .map((lease): InstanceView => {
      const { token, name, version, labels, scheduling, http, dedicated, concurrency, draining_since } = lease;
      const current = token === local.token;
      const errors = (current ? catalog.files : (catalog.offers.get(token)?.files ?? [])).flatMap(
        (files) => files.errors,
      );
      const status = statusOf(lease, current, now);
      // Until its next heartbeat, an instance may not know of the drain.
      const done = !stored.has(token) && (status !== "up" || lease.seen_at >= Number(draining_since));
      const running = own ? (own.get(name) ?? 0) : current ? local.running : (stored.get(token) ?? 0);
      const [lane, fullest] = fullestLane(lanes.get(token));
      return {
        name,
        team: lease.team ?? null,
        status,
        version,
        labels,
        scheduling,
        http,
        agent: lease.agent_token_id !== null,
        dedicated,
        drain: draining_since === null ? null : done ? "drained" : "draining",
        concurrency,
        running,
        busy: Math.min(running, fullest, concurrency),
        busy_with: own ? null : lane,
        started_at: iso(lease.started_at),
        last_seen_at: iso(lease.seen_at),
        current,
        file_errors: (covers(scope, lease.team) ? errors : []).map(({ file, line, text }) => ({
          file,
          line,
          message: (can(actor, "inspect", { team: lease.team ?? null }) ? text : HIDDEN)[language],
        })),
      };
    });
  return views.sort((a, b) => a.name.localeCompare(b.name));
}

/** The targets that have been failing; any other is healthy. */
export async function listBreakers(
  context: Context,
  query: z.input<typeof pageQuery> = {},
): Promise<List<BreakerView>> {
  const scope = authorizeList(context.actor, "view");
  const { store } = context.cluster;
  const failing = (await breakers.listBreakers(store)).filter(({ target }) => covers(scope, teamOfName(target)));
  // A probe that was cancelled, or called another address, leaves its id behind.
  const probes = await getLiveRuns(
    store,
    failing.flatMap((breaker) => breaker.probe_run_id ?? []),
  );
  const views = failing.map(
    ({ target, failures, opened_at, probe_at, probe_run_id }): BreakerView => ({
      target,
      state: opened_at === null ? "closed" : probes.some((run) => run.id === probe_run_id) ? "probing" : "open",
      failures,
      opened_at: isoOrNull(opened_at),
      probe_at: isoOrNull(probe_at),
    }),
  );
  return slicePage(views, validate(pageQuery, query));
}
