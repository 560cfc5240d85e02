import { revise } from "../../engine/schedules/revise.ts";
import { text } from "../../language/text.ts";
import { authorize, can, SOMEWHERE } from "../../model/access/access.ts";
import { conflict } from "../../model/errors.ts";
import { teamOf } from "../../model/files/file.ts";
import { partition, pluck } from "../../model/lists.ts";
import type { Reference } from "../../model/requests.ts";
import { NO_ORIGIN, type Schedule } from "../../model/schedules/schedule.ts";
import type { ScheduleSnapshot } from "../../model/views/schedules.ts";
import type { Tx } from "../../store/db.ts";
import { getSchedules, scheduleIdsWhere } from "../../store/schedules/schedules.ts";
import type { StoredScript } from "../../store/scripts/scripts.ts";
import { guardScript, scriptsBehind } from "../access/guards.ts";
import type { Context } from "../context.ts";
import { lockExisting } from "../find.ts";
import { snapshot } from "../schedules/view.ts";
import { changeScripts, lockScripts } from "../scripts/storing.ts";
import { getAdopted, setAdopted } from "./adopted.ts";
import { adoptionsKey } from "./ownership.ts";

/** Hands a schedule from its file to the console, with the scripts that only it needs. Its cursor does not move. */
export async function adoptSchedule(context: Context, reference: Reference): Promise<ScheduleSnapshot> {
  const { cluster, actor } = context;
  authorize(actor, "scripts", SOMEWHERE);
  const [adopted] = await cluster.store.transaction(async (tx) => {
    const stored = await lockScripts(tx);
    const before = await lockExisting(tx, reference, actor, "scripts");
    const { owner, definition, state } = before.schedule;
    guardScript(context, definition.script_id);
    if (owner === null) {
      if (state.adopted_from) return [before.schedule];
      const { name } = definition;
      throw conflict("not_from_file", text(`"${name}" does not come from a file.`, `«${name}» задано не в файле.`));
    }

    const needed = [...scriptsBehind(cluster.catalog, definition.script_id)]
      .flatMap((id) => stored.get(id) ?? [])
      .filter((script) => script.owner === owner);
    const shared = await usedByOthers(context, tx, before.schedule, needed, stored);
    const [lent, taken] = partition(
      needed,
      ({ id, definition }) => shared.has(id) || !can(actor, "scripts", teamOf(definition)),
    );
    const put = taken.map((script) => ({ ...script, owner: null, source: null }));
    await changeScripts(cluster, tx, actor.name, stored, { put });
    const key = adoptionsKey(tx, owner, state.source !== undefined);
    const known = await getAdopted(tx, key);
    await setAdopted(tx, key, {
      keys: [...known.keys, String(definition.key)],
      scripts: [...known.scripts, ...pluck(taken, "id")],
      lent: [...new Set([...known.lent, ...pluck(lent, "id")])],
    });
    const after = { ...before.schedule, owner: null, state: { ...state, ...NO_ORIGIN, adopted_from: owner } };
    return revise(cluster, tx, actor.name, [{ before, after, action: "adopt" }]);
  });
  return snapshot(context, adopted as Schedule);
}

/** What the rest of the schedule's set runs. Those scripts stay in the file, where their other users expect them. */
async function usedByOthers(
  { cluster: { catalog } }: Context,
  tx: Tx,
  { id, owner }: Schedule,
  needed: StoredScript[],
  stored: Map<string, StoredScript>,
): Promise<Set<string>> {
  const users = await getSchedules(tx, await scheduleIdsWhere(tx, "script_id", pluck(needed, "id")));
  const roots = [
    ...[...users.values()].flatMap((each) => (each.owner === owner && each.id !== id ? each.definition.script_id : [])),
    ...[...stored.values()].flatMap((each) => (each.owner === owner && !needed.includes(each) ? each.id : [])),
    ...catalog.rules.flatMap((each) => (each.owner === owner ? each.rule.run : [])),
  ];
  const used = new Set<string>();
  for (const root of roots) scriptsBehind(catalog, root, used);
  return used;
}
