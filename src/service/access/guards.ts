import type { Catalog } from "../../engine/cluster/catalog.ts";
import { text } from "../../language/text.ts";
import { authorize, can, INSTALLATION } from "../../model/access/access.ts";
import { conflict } from "../../model/errors.ts";
import type { Params } from "../../model/fields.ts";
import { diff } from "../../model/schedules/change.ts";
import { COMMAND_FIELDS, type Schedule, type ScheduleDefinition } from "../../model/schedules/schedule.ts";
import { checkParams } from "../../model/scripts/params-check.ts";
import { CLEANUP, INLINE, scriptsUsedBy } from "../../model/scripts/script.ts";
import type { Context } from "../context.ts";

// The checks that depend on what is being asked for, beyond each operation's own permission.

/** The script and all that its steps run. */
export function scriptsBehind(catalog: Catalog, id: string, found = new Set<string>()): Set<string> {
  if (found.has(id)) return found;
  found.add(id);
  const script = catalog.script(id);
  for (const inner of script ? scriptsUsedBy(script) : []) scriptsBehind(catalog, inner, found);
  return found;
}

/** Whatever can delete history is the admins'. */
export function guardScript({ cluster, actor }: Context, script_id: string): void {
  if (scriptsBehind(cluster.catalog, script_id).has(CLEANUP)) authorize(actor, "admin", INSTALLATION);
}

export const mayUseScript = ({ cluster, actor }: Context, script_id: string): boolean =>
  can(actor, "admin", INSTALLATION) || !scriptsBehind(cluster.catalog, script_id).has(CLEANUP);

export function guardParams({ cluster }: Context, script_id: string, params: Params): void {
  const schema = cluster.catalog.summary(script_id)?.params;
  if (schema) checkParams(schema, params);
}

/** Choosing what executes, or where a command does, needs `scripts`. */
export function guardDefinition(context: Context, after: ScheduleDefinition, before?: ScheduleDefinition): void {
  guardScript(context, after.script_id);
  if (after.script_id !== INLINE && after.kind !== "query") return;
  const guarded: string[] = [
    ...(after.script_id === INLINE ? [...COMMAND_FIELDS, "instance", "labels"] : []),
    ...(after.kind === "query" ? ["kind", "preset"] : []),
  ];
  if (diff(before ?? {}, after).some(({ field }) => guarded.includes(field)))
    authorize(context.actor, "scripts", INSTALLATION);
}

export function guardOwner({ owner, state, definition: { name } }: Schedule): void {
  if (owner === null) return;
  const file = state.source ?? owner;
  throw conflict(
    "owned_by_file",
    text(
      `"${name}" comes from ${file}. Change it there, or adopt it. It can still be paused and run.`,
      `«${name}» задано в файле ${file}. Измените его там или заберите из файла (adopt). Пауза и запуск доступны.`,
    ),
  );
}
