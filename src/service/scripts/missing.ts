import type { Catalog } from "../../engine/cluster/catalog.ts";
import { nearest } from "../../language/nearest.ts";
import { type Text, text } from "../../language/text.ts";
import { didYouMean } from "../../model/errors.ts";

/** What no instance has, if anything, in a sentence. */
export function missingScriptWarning(catalog: Catalog, script_id: string): Text | null {
  const missing = catalog.missingEverywhere(script_id);
  if (!missing) return null;
  if ("connection" in missing)
    return text(
      `No instance has the connection "${missing.connection}", which "${script_id}" needs.`,
      `Ни у одного экземпляра нет подключения «${missing.connection}», нужного скрипту «${script_id}».`,
    );
  const hint = didYouMean(nearest(missing.script, catalog.ids()));
  return text(
    `No instance has the script "${missing.script}".${hint.en}`,
    `Ни у одного экземпляра нет скрипта «${missing.script}».${hint.ru}`,
  );
}

export function noSuchScript(catalog: Catalog, id: string): Text {
  const hint = didYouMean(nearest(id, catalog.ids()));
  return text(`There is no script "${id}".${hint.en}`, `Скрипта «${id}» нет.${hint.ru}`);
}
