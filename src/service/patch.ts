import type { z } from "zod";
import { text } from "../language/text.ts";
import { invalidField } from "../model/errors.ts";
import type { schedulePatch } from "../model/requests.ts";
import { unusedRetryFields } from "../model/runs/retry.ts";
import { usualOverlap } from "../model/schedules/defaults.ts";
import { COMMAND_FIELDS, type ScheduleDefinition } from "../model/schedules/schedule.ts";
import { containerFields } from "../model/scripts/container-fields.ts";
import { readingIn, withStatedDialect } from "../timing/index.ts";

export type Patch = Omit<z.output<typeof schedulePatch>, "version">;

/** The input that an edit amounts to. Whatever went with a value that it replaces goes too. */
export function patched(definition: ScheduleDefinition, patch: Patch): Record<string, unknown> {
  if (patch.script_id !== undefined && patch.script_id !== definition.script_id)
    throw invalidField(
      "script_id",
      text(
        "An edit can't change the script. Create a new schedule.",
        "Скрипт нельзя сменить. Создайте новое расписание.",
      ),
    );
  const base: Partial<ScheduleDefinition> = { ...definition, preset: withStatedDialect(definition.preset) };
  const shorthand = (patch.cron ?? patch.every ?? patch.rrule) !== undefined;
  const retimed = shorthand || (patch.kind ?? "after") !== "after";
  if (retimed) Object.assign(base, { after: undefined, when: undefined });
  const follows = Boolean(patch.after?.length) && definition.kind !== "after" && !retimed;
  if (shorthand || follows || (patch.kind ?? definition.kind) !== definition.kind) {
    delete base.kind;
    delete base.preset;
    if (definition.missed_policy === (definition.kind === "once" ? "last" : "skip")) delete base.missed_policy;
  }
  // These defaults depend on the kind and the inputs, so they are worked out again.
  const usual = usualOverlap(definition);
  for (const field of ["overlap_policy", "queue_limit"] as const)
    if (definition[field] === usual[field]) delete base[field];
  if (patch.retry_policy) for (const field of unusedRetryFields(patch.retry_policy)) delete base[field];
  else if (definition.retry_policy === "inherit") delete base.retry_policy;
  // A folder on the host is none in a container, and the reverse.
  if (patch.image !== undefined && !patch.image !== !definition.image) delete base.cwd;
  if (patch.image === null) for (const field of containerFields.keyof().options) delete base[field];

  const input: Record<string, unknown> = { ...base };
  // These two can't be told from an expression's form, so they last for as long as the expression fits them.
  const { dialect } = definition.preset;
  if ((dialect === "spring" || dialect === "systemd") && patch.cron && readingIn(dialect, patch.cron))
    input.dialect = dialect;
  for (const [field, value] of Object.entries(patch)) if (value !== undefined) input[field] = value;
  for (const field of COMMAND_FIELDS) if (input[field] === null) delete input[field];
  return input;
}
