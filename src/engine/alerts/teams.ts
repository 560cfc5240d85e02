import { ExplainedFailure } from "../../executors/outcomes.ts";
import { Secrets } from "../../executors/secrets/secrets.ts";
import { Templates } from "../../executors/templates.ts";
import { isAlertHost } from "../../model/alerts/rule.ts";
import { ON_SERVERS } from "../../model/cluster/placement.ts";
import { readJson } from "../../model/json.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Db } from "../../store/db.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { openSecrets } from "../secrets/hand-over.ts";
import { openParams } from "../secrets/params.ts";

// A team's own script runs on its agents, but its page matters most when those are down. So the servers send its
// alerts, if all that they have to do is call one of `alert_hosts` with the team's stored secrets.

export async function isForServers(
  { catalog, settings }: Cluster,
  db: Db,
  { script_id, team, params }: Pick<Run, "script_id" | "team" | "params">,
): Promise<boolean> {
  const script = catalog.script(script_id);
  if (!script?.confined || script.type !== "http" || script.team !== team) return false;
  const uses = catalog.secretUses(script_id);
  const stored = await openSecrets(db, catalog, uses, team);
  // A secret that is not stored is one that only the team's agents have.
  if (stored.length < uses.length) return false;
  try {
    const values = readJson(params ?? "{}");
    for (const { name, value } of openParams(catalog, { script_id, params })) values[name] = readJson(value ?? "null");
    const templates = new Templates(Secrets.storedOnly(stored), { params: values }, script_id);
    const address = templates.url(script.url);
    return URL.canParse(address) && isAlertHost(settings.alert_hosts, new URL(address));
  } catch (error) {
    if (error instanceof ExplainedFailure) return false;
    throw error;
  }
}

/** Sends to the servers those of these runs that are alerts which they may run. */
export async function placeAlerts(cluster: Cluster, db: Db, runs: Run[]): Promise<Run[]> {
  for (const run of runs)
    if (run.trigger === "alert" && (await isForServers(cluster, db, run))) run.placement = ON_SERVERS;
  return runs;
}
