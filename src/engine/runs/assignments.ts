// An assignment is a claimed run together with all that a worker needs in order to execute it.

import type { Offer } from "../../model/cluster/instance.ts";
import { ON_SERVERS } from "../../model/cluster/placement.ts";
import { pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import { inlineScript, type Schedule } from "../../model/schedules/schedule.ts";
import { INLINE } from "../../model/scripts/script.ts";
import type { Tx } from "../../store/db.ts";
import { storedSteps } from "../../store/runs/attempts.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { eventsOfRuns } from "../../store/triggers/webhooks.ts";
import type { Assignment } from "../../worker/link.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { addUpstream } from "../flows/upstream.ts";
import { addSecrets } from "../secrets/hand-over.ts";
import { openParams } from "../secrets/params.ts";
import { addFileSources } from "./file-sources.ts";

export function assignment(cluster: Cluster, run: Run, schedule: Schedule | null): Assignment {
  const refusal = cluster.catalog.teams.size > 0 && cluster.catalog.forbidden(run.script_id, run.team);
  const { flow, in_bulk } = run.detail;
  // Nothing of the run goes with a refusal, since the worker may be another team's agent.
  if (refusal)
    return {
      run: { ...run, params: null, detail: { flow, in_bulk } },
      schedule: null,
      script: undefined,
      refusal: refusal.en,
      refusal_text: refusal,
    };
  const script = run.script_id === INLINE ? inlineScript(schedule) : cluster.catalog.script(run.script_id);
  if (run.placement === ON_SERVERS && script?.confined && script.type === "http")
    return { run, schedule, script: { ...script, only_hosts: cluster.settings.alert_hosts } };
  // A reservation may be added later. Naming its fields now gives all assignments one shape, which is quicker.
  return { run, schedule, script, reservation: undefined, place: undefined };
}

/** The assignments of runs that were claimed earlier. */
export async function assignmentsOf(cluster: Cluster, tx: Tx, runs: Run[]): Promise<Assignment[]> {
  const schedules = await getSchedules(tx, pluck(runs, "schedule_id"));
  return runs.map((run) => assignment(cluster, run, schedules.get(run.schedule_id ?? 0) ?? null));
}

/**
 * Call before handing assignments over. It adds their secrets, the steps of their earlier attempts, and their
 * upstream runs. An agent's offer names its team, so an `agent` that has no offer is given no secret.
 */
export async function completeAssignments(
  { catalog }: Cluster,
  tx: Tx,
  assignments: Assignment[],
  agent?: { offer: Offer | undefined },
): Promise<Assignment[]> {
  if (!agent || agent.offer) await addSecrets(tx, catalog, assignments, agent?.offer);
  for (const each of assignments) {
    const opened = openParams(catalog, each.run);
    if (opened.length > 0) each.secrets = [...(each.secrets ?? []), ...opened];
  }
  const steps = await storedSteps(tx, pluck(assignments, "run"), { parts: true });
  if (steps.size > 0) for (const each of assignments) each.steps = steps.get(each.run.id);
  if (assignments.some(({ run }) => run.detail.has_event)) {
    const events = await eventsOfRuns(tx, pluck(assignments, "run"));
    for (const each of assignments) each.event = events.get(each.run.id);
  }
  if (assignments.some(({ run }) => run.detail.upstream)) await addUpstream(tx, assignments);
  await addFileSources(tx, assignments);
  return assignments;
}
