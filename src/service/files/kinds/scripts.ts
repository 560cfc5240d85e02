import type { ScriptDefinition } from "../../../model/scripts/script.ts";
import { listStoredScripts } from "../../../store/scripts/scripts.ts";
import { changeScripts, checkScript, lockScripts } from "../../scripts/storing.ts";
import { ignoredEntry } from "../adopted.ts";
import { namedKind } from "./named.ts";

export const scripts = namedKind<ScriptDefinition>({
  name: "script",
  stored: ({ db }) => listStoredScripts(db),
  wanted({ set, adopted, warnings }, stored) {
    // An adopted script is forgotten when it leaves the database.
    adopted.scripts = set.take_over ? [] : adopted.scripts.filter((id) => stored.get(id)?.owner === null);
    const ignored = set.scripts.filter(({ id }) => adopted.scripts.includes(id));
    warnings.push(...ignored.map((each) => ignoredEntry(each, each.id)));
    return set.scripts.filter((each) => !ignored.includes(each));
  },
  vet: ({ set }, definition, was) => set.rights?.script(definition, was),
  check: ({ cluster }, { id, definition }, all) => checkScript(cluster, id, definition, all),
  staysBehind: ({ adopted }, id) => adopted.lent.includes(id),
  put: async ({ cluster, tx, actor }, put) => changeScripts(cluster, tx, actor, await lockScripts(tx), { put }),
  remove: async ({ cluster, tx, actor }, remove) =>
    changeScripts(cluster, tx, actor, await lockScripts(tx), { remove }),
});
