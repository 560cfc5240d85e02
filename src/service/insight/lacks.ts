import { isForServers } from "../../engine/alerts/teams.ts";
import { can, covers, INSTALLATION, type Scope } from "../../model/access/access.ts";
import { isAnswering } from "../../model/cluster/instance.ts";
import { readPlacement } from "../../model/cluster/placement.ts";
import { groupBy, pluck } from "../../model/lists.ts";
import { paramsJson } from "../../model/runs/run.ts";
import { INLINE } from "../../model/scripts/script.ts";
import { WRONG_KEY } from "../../model/secrets/secret.ts";
import { noInstance } from "../../model/why/instance.ts";
import { alertsWait, jobsWait } from "../../model/why/lacks.ts";
import { scriptMissing } from "../../model/why/now.ts";
import { activePlacedAt, activeUsing, type Census, placementsInUse, type Some } from "../../store/insight/overview.ts";
import { listLines } from "../../store/runs/queue.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { schedulesNamingSecrets } from "../../store/secrets/placed.ts";
import type { Context } from "../context.ts";
import { isUnknownPlacement } from "../schedules/view.ts";
import { missingScriptWarning } from "../scripts/missing.ts";
import { webhooksRefusing } from "../triggers/views.ts";
import { type Item, SHOWN } from "./items.ts";

// The work that no instance can do, for want of a script, a connection, a secret or the secrets' key.

interface Survey extends Context {
  scope: Scope;
  census: Census[];
}

async function ofSchedules({ cluster: { catalog, store }, scope, census }: Survey): Promise<Some<Item>> {
  const lacking = census.filter(({ mode, script_id }) => mode === "active" && catalog.missingEverywhere(script_id));
  const namers = (await schedulesNamingSecrets(store, scope)).filter(({ mode }) => mode === "active");
  const commands = [...groupBy(namers, (each) => each.placement)].flatMap(([placement, alike]) =>
    catalog.missingEverywhere(INLINE, placement) ? pluck(alike, "id") : [],
  );
  // Those that name secrets are counted above.
  const engineless = (await placementsInUse(store)).filter((each) => {
    const { container, secrets } = readPlacement(each);
    return container && !secrets && catalog.missingEverywhere(INLINE, each);
  });
  const containers = await activePlacedAt(store, scope, engineless, SHOWN);
  const ids = [...commands, ...containers.items].slice(0, SHOWN);
  for (const { script_id } of lacking)
    if (ids.length < SHOWN) ids.push(...(await activeUsing(store, scope, script_id, SHOWN)));
  const items = [...(await getSchedules(store, ids)).values()].flatMap(({ id, definition }) => {
    const missing = missingScriptWarning(catalog, definition);
    return missing ? { title: definition.name, schedule_id: id, text: scriptMissing(missing) } : [];
  });
  return { items, total: lacking.reduce((sum, each) => sum + each.count, commands.length + containers.total) };
}

/** Schedules and webhooks, and then the scripts of alert rules and of queued jobs, which no schedule speaks for. */
export async function cannotRun(survey: Survey): Promise<Some<Item>> {
  const { cluster, actor, scope, census } = survey;
  const { catalog, store } = cluster;
  const schedules = await ofSchedules(survey);
  const scripts = new Map<string, Item>();
  for (const { rule } of catalog.rules) {
    const team = rule.team ?? null;
    const missing = can(actor, "admin", { team }) && missingScriptWarning(catalog, { script_id: rule.run, team });
    if (
      missing &&
      !(await isForServers(cluster, store, { script_id: rule.run, team, params: paramsJson(rule.params) }))
    )
      scripts.set(rule.run, { title: rule.run, text: alertsWait(missing) });
  }
  const scheduled = new Set(
    pluck(
      census.filter(({ mode }) => mode === "active"),
      "script_id",
    ),
  );
  for (const { script_id, first_id } of await listLines(store)) {
    // A job may well be enqueued before the program that has its function starts, so a script doesn't count here.
    const lack = scheduled.has(script_id) || scripts.has(script_id) ? null : catalog.missingEverywhere(script_id);
    const team = catalog.summary(script_id)?.team ?? null;
    const missing =
      lack &&
      ("secret" in lack || "apart" in lack || "engine" in lack) &&
      covers(scope, team) &&
      missingScriptWarning(catalog, { script_id, team });
    if (missing) scripts.set(script_id, { title: script_id, run_id: first_id, text: jobsWait(missing) });
  }
  const others = [...(await webhooksRefusing(survey)), ...scripts.values()];
  return { items: [...schedules.items, ...others], total: schedules.total + others.length };
}

/** The active schedules that ask for an agent, a name or labels that no known instance has. */
export async function unplaceable({ cluster: { catalog, store }, scope }: Survey): Promise<Some<Item>> {
  const unknown = (await placementsInUse(store)).filter((each) => isUnknownPlacement(catalog, readPlacement(each)));
  const { items: ids, total } = await activePlacedAt(store, scope, unknown, SHOWN);
  const items = [...(await getSchedules(store, ids)).values()].map(({ id, definition }) => ({
    title: definition.name,
    schedule_id: id,
    text: scriptMissing(noInstance(definition, catalog.leases, store.clock.now(), () => null)),
  }));
  return { items, total };
}

/** The servers that can't decrypt the stored secrets. */
export function keyless({ cluster: { catalog, store }, actor }: Context): Item[] {
  const { key_id } = catalog.secrets;
  if (key_id === undefined || !can(actor, "view", INSTALLATION)) return [];
  return catalog.leases.flatMap((lease) => {
    const keys = catalog.offers.get(lease.token)?.secrets?.keys;
    const lacks = keys && !keys.includes(key_id) && isAnswering(lease, store.clock.now());
    return lacks ? { title: lease.name, text: WRONG_KEY } : [];
  });
}
