import type { Catalog } from "../../engine/cluster/catalog.ts";
import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import { isUsableBy, noAgentOf } from "../../model/access/teams.ts";
import { schedulePlacement } from "../../model/cluster/placement.ts";
import { didYouMean } from "../../model/errors.ts";
import type { ScheduleDefinition } from "../../model/schedules/schedule.ts";
import { ENGINE_NOWHERE, engineDown, neverTogether, secretNowhere } from "../../model/why/lacks.ts";

/** What no instance has, if anything, in a sentence. */
export function missingScriptWarning(
  catalog: Catalog,
  wanted: ScheduleDefinition | { script_id: string; team: string | null; placement?: string | null },
): Text | null {
  const { script_id, team } = wanted;
  const missing = catalog.missingEverywhere(
    script_id,
    "labels" in wanted ? schedulePlacement({ definition: wanted, state: {} }) : wanted.placement,
  );
  if (!missing) return null;
  if ("secret" in missing) return secretNowhere(missing);
  if ("apart" in missing) return neverTogether(missing.apart);
  if ("agent_of" in missing) return noAgentOf(missing.agent_of);
  if ("engine" in missing) {
    const down = catalog.leases.find(
      (lease) => lease.ended_at !== null && catalog.with_engine.has(lease.token) && (lease.team ?? team) === team,
    );
    return down ? engineDown(down.name) : ENGINE_NOWHERE;
  }
  if ("connection" in missing)
    return text(
      `No instance has the connection "${missing.connection}", which "${script_id}" needs.`,
      `Ни у одного экземпляра нет подключения «${missing.connection}», нужного скрипту «${script_id}».`,
    );
  const usable = catalog.ids().filter((id) => isUsableBy(catalog.summary(id) ?? {}, team));
  const hint = didYouMean(nearest(missing.script, usable));
  return text(
    `No instance has the script "${missing.script}".${hint.en}`,
    `Ни у одного экземпляра нет скрипта «${missing.script}».${hint.ru}`,
  );
}

export function noSuchScript(known: string[], id: string): Text {
  const hint = didYouMean(nearest(id, known));
  return text(`There is no script "${id}".${hint.en}`, `Скрипта «${id}» нет.${hint.ru}`);
}
