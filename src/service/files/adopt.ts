import { revise } from "../../engine/schedules/revise.ts";
import { text } from "../../language/text.ts";
import { authorize, INSTALLATION } from "../../model/access/access.ts";
import { conflict } from "../../model/errors.ts";
import type { FileProblem, Place } from "../../model/files/file.ts";
import { pluck } from "../../model/lists.ts";
import type { Reference } from "../../model/requests.ts";
import { same } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import type { ScheduleSnapshot } from "../../model/views/schedules.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Tx } from "../../store/db.ts";
import { guardScript, scriptsBehind } from "../access/guards.ts";
import type { Context } from "../context.ts";
import { lockExisting } from "../find.ts";
import { snapshot } from "../schedules/view.ts";
import { changeScripts, lockScripts } from "../scripts/storing.ts";
import type { Stored } from "./checks.ts";
import { ownershipOf } from "./ownership.ts";
import type { Definitions, Part } from "./parts.ts";

/** The entries of an owner's files that are ignored. They stay so even if what was adopted is renamed or deleted. */
interface Adopted {
  keys: string[];
  scripts: string[];
}

const getAdopted = async (tx: Tx, owner: string): Promise<Adopted> =>
  JSON.parse((await getMeta(tx, ownershipOf(tx, owner).adoptions)) ?? '{"keys": [], "scripts": []}');

const setAdopted = (tx: Tx, owner: string, adopted: Adopted): Promise<void> =>
  setMeta(tx, ownershipOf(tx, owner).adoptions, JSON.stringify(adopted));

/** Hands a schedule from its file to the console, with the scripts that it needs. Its cursor does not move. */
export async function adoptSchedule(context: Context, reference: Reference): Promise<ScheduleSnapshot> {
  const { cluster, actor } = context;
  authorize(actor, "scripts", INSTALLATION);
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
    const put = needed.map((script) => ({ ...script, owner: null, source: null }));
    await changeScripts(cluster, tx, actor.name, stored, { put });
    const { keys, scripts } = await getAdopted(tx, owner);
    await setAdopted(tx, owner, {
      keys: [...keys, String(definition.key)],
      scripts: [...scripts, ...pluck(needed, "id")],
    });
    const after = { ...before.schedule, owner: null, state: { ...state, source: undefined, adopted_from: owner } };
    return revise(cluster, tx, actor.name, [{ before, after, action: "adopt" }]);
  });
  return snapshot(context, adopted as Schedule);
}

/** What is left of a file once the adopted entries are set aside, each with a warning. */
export async function withoutAdopted(
  tx: Tx,
  part: Part,
  stored: Stored,
  warnings: FileProblem[],
): Promise<Definitions> {
  const known = await getAdopted(tx, part.owner);
  const listed = new Set(known.keys);
  const isAdopted = (key: string): boolean => {
    const holder = stored.holders.get(key);
    return listed.has(key) || (holder?.deleted_at === null && stored.isOurs(holder.state.adopted_from ?? null));
  };
  // A key is forgotten when it leaves the file, and a script when it leaves the database.
  const keys = new Set(part.schedules.map((each) => each.definition.key).filter(isAdopted));
  const ids = new Set(known.scripts.filter((id) => stored.scripts.get(id)?.owner === null));
  const adopted = { keys: [...keys], scripts: [...ids] };
  if (!same(known, adopted)) await setAdopted(tx, part.owner, adopted);

  const stays = ({ file, line }: Place, name: string, ignored: Set<string>): boolean => {
    if (!ignored.has(name)) return true;
    const message = text(
      `"${name}" was adopted, so this entry is ignored. You can remove it.`,
      `«${name}» забрано из файла (adopt), поэтому эта запись не действует. Её можно удалить.`,
    );
    warnings.push({ file, line, text: message });
    return false;
  };
  return {
    schedules: part.schedules.filter((each) => stays(each, each.definition.key, keys)),
    scripts: part.scripts.filter((each) => stays(each, each.id, ids)),
    alerts: part.alerts,
  };
}
