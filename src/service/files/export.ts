import { authorize, can, INSTALLATION } from "../../model/access/access.ts";
import { chunks, pluck } from "../../model/lists.ts";
import type { ScheduleDefinition } from "../../model/schedules/schedule.ts";
import { getSchedules, scheduleIdsWhere } from "../../store/schedules/schedules.ts";
import { KINDS } from "../../timing/index.ts";
import type { Context } from "../context.ts";
import { isBuiltIn } from "../schedules/cleanup-schedule.ts";

const BATCH = 2000;

/** Every schedule and stored script, and for an admin the alert rules, as a tickwell.yaml that reads back the same. */
export async function exportSchedules({ cluster, actor }: Context): Promise<string> {
  authorize(actor, "scripts", INSTALLATION);
  const { store, catalog } = cluster;
  const ids = await scheduleIdsWhere(store, "kind", [...KINDS]);
  const schedules: ScheduleDefinition[] = [];
  // Every database has the built-in one, so it is worth writing down only once someone has changed it.
  for (const batch of chunks(ids, BATCH))
    for (const schedule of (await getSchedules(store, batch)).values())
      if (!isBuiltIn(schedule) || schedule.version > 1) schedules.push(schedule.definition);
  const scripts = [...catalog.stored.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  const { exportYaml } = await import("../../formats/index.ts");
  return exportYaml({
    schedules,
    scripts: Object.fromEntries(scripts.map(({ id, definition }) => [id, definition])),
    alerts: can(actor, "admin", INSTALLATION) ? pluck(catalog.rules, "rule") : [],
  });
}
