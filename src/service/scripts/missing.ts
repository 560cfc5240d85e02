import type { Catalog } from "../../engine/cluster/catalog.ts";
import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import { isUsableBy, noAgentOf } from "../../model/access/teams.ts";
import { didYouMean } from "../../model/errors.ts";

/** What no instance has, if anything, in a sentence. */
export function missingScriptWarning(
  catalog: Catalog,
  { script_id, team }: { script_id: string; team: string | null },
): Text | null {
  const missing = catalog.missingEverywhere(script_id);
  if (!missing) return null;
  if ("agent_of" in missing) return noAgentOf(missing.agent_of);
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
