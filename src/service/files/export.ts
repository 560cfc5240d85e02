import { setImmediate as breathe } from "node:timers/promises";
import { hideInRule } from "../../engine/secrets/params.ts";
import type { Exported } from "../../formats/yaml/export.ts";
import { authorizeList, can, covers } from "../../model/access/access.ts";
import { iso } from "../../model/fields.ts";
import { teamOf } from "../../model/files/file.ts";
import { writtenFreeze } from "../../model/freezes/freeze.ts";
import { writeJson } from "../../model/json.ts";
import { pluck } from "../../model/lists.ts";
import { BATCH } from "../../model/paced.ts";
import { listCalendars } from "../../store/calendars/calendars.ts";
import { scheduleKeysAfter } from "../../store/files/owned.ts";
import { currentFreezes } from "../../store/freezes/freezes.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import type { Context } from "../context.ts";
import { isBuiltIn } from "../schedules/cleanup-schedule.ts";
import { withHiddenParams } from "../schedules/view.ts";

/** Every schedule, stored script, calendar and freeze, and for an admin the alert rules, as a tickwell.yaml that reads back the same. */
export async function exportSchedules({ cluster, actor }: Context): Promise<string> {
  const scope = authorizeList(actor, "inspect");
  const { store, catalog } = cluster;
  const schedules: Exported["schedules"] = [];
  const left_out: string[] = [];
  for (let after: number | undefined = 0; after !== undefined; await breathe()) {
    const ids: number[] = pluck(await scheduleKeysAfter(store, scope, after, BATCH), "id");
    // Every database has the built-in one, so it is worth writing down only once someone has changed it.
    for (const schedule of (await getSchedules(store, ids)).values()) {
      const { state, uuid, version } = schedule;
      const definition = withHiddenParams(catalog, schedule.definition);
      const name = writeJson(definition.key ?? definition.name);
      if (definition !== schedule.definition) left_out.push(`${name} has secret params, which are written as "***".`);
      if (state.pause) left_out.push(`${name} is paused.`);
      if (definition.kind === "mask" && /[",]\s*\//.test(writeJson(definition.preset)) && state.anchor)
        left_out.push(`${name} counts its steps from ${iso(state.anchor)}.`);
      if (!isBuiltIn(schedule) || version > 1)
        schedules.push(definition.key ? definition : { ...definition, renamed_from: uuid });
    }
    after = ids.at(-1);
  }
  const scripts = [...catalog.stored.values()]
    .filter(({ definition }) => covers(scope, definition.team))
    .sort((a, b) => (a.id < b.id ? -1 : 1));
  const calendars = (await listCalendars(store)).filter(({ team }) => covers(scope, team));
  const freezes = (await currentFreezes(store)).filter(({ team }) => covers(scope, team));
  const rules = pluck(catalog.rules, "rule").filter(
    (rule) => covers(scope, rule.team) && can(actor, "admin", teamOf(rule)),
  );
  const alerts = rules.map((rule) => hideInRule(catalog, rule));
  if (alerts.some((rule, index) => rule !== rules[index]))
    left_out.push('An alert rule has secret params, which are written as "***".');
  const { exportYaml } = await import("../../formats/index.ts");
  const yaml = await exportYaml({
    schedules,
    scripts: Object.fromEntries(scripts.map(({ id, definition }) => [id, definition])),
    calendars: Object.fromEntries(calendars.map(({ id, definition }) => [id, definition])),
    freezes: Object.fromEntries(freezes.map((freeze) => [freeze.name, writtenFreeze(freeze)])),
    alerts,
  });
  const notes =
    left_out.length > 0 ? ["A file can't hold the following, so another database won't have it:", ...left_out] : [];
  return notes.map((note) => `# ${note}\n`).join("") + yaml;
}
