import type { Catalog } from "../../engine/cluster/catalog.ts";
import type { FileProblem } from "../../model/files/file.ts";
import { BUILT_IN_IDS, scriptsUsedBy } from "../../model/scripts/script.ts";
import { currentFileVersion } from "../../store/files/versions.ts";
import type { Services } from "../context.ts";
import { keysOf, leaving } from "./kinds/schedules-match.ts";
import type { Part } from "./parts.ts";
import type { ChangePlan } from "./plan.ts";
import { reconcile } from "./reconcile.ts";

/** The name under which the changes that served files make are audited. */
const ACTOR = "file";

export interface Applied {
  created: number;
  updated: number;
  removed: { key: string | null; source: string | undefined }[];
  /** The owners whose content is not applied, because another instance serves what has replaced it. */
  waiting: string[];
  warnings: FileProblem[];
}

/** Makes the database say what the served files say. It throws `FileErrors` and changes nothing if it can't. */
export async function applyFiles(services: Services, parts: Part[]): Promise<Applied> {
  const { store, catalog } = services.cluster;
  const served = catalog.files;
  catalog.files = parts.map(({ owner, hash, unpinned }) => ({
    owner,
    hash,
    errors: [],
    project: unpinned ? undefined : true,
  }));
  try {
    const sets: Part[] = [];
    // Most instances have no crontab, and pods' names are too many to keep.
    for (const part of parts)
      if (!part.unpinned || part.schedules.length > 0 || (await currentFileVersion(store, part.owner)))
        sets.push({ ...part, needsFolder: folderTest(catalog, part) });
    return await reconcile(services, { sets, actor: ACTOR, review: summarize });
  } catch (error) {
    catalog.files = served;
    throw error;
  }
}

/** Tells whether a script is, or runs, one that neither the files nor the database hold. */
function folderTest(catalog: Catalog, { owner, scripts }: Part): (script_id: string) => boolean {
  const others = [...catalog.stored.values()].filter((each) => each.owner !== owner);
  const stored = new Map([...others, ...scripts].map((each) => [each.id, each.definition]));
  const known = new Map(BUILT_IN_IDS.map((id) => [id, false]));
  const test = (id: string): boolean => {
    if (!known.has(id)) {
      const definition = stored.get(id);
      // Set first, so that a circle of steps ends.
      known.set(id, false).set(id, !definition || scriptsUsedBy(definition).some(test));
    }
    return known.get(id) === true;
  };
  return test;
}

function summarize({ sets, warnings }: ChangePlan): Applied {
  const applied: Applied = { created: 0, updated: 0, removed: [], waiting: [], warnings };
  for (const { set, basis, kinds } of sets) {
    if (basis.standing === "waits") applied.waiting.push(String(set.owner));
    for (const { changes } of kinds.values())
      for (const { id, timed } of changes) {
        if (!timed) continue;
        if (!timed.after) applied.removed.push({ key: id, source: timed.before?.state.source });
        else if (timed.before) applied.updated++;
        else applied.created++;
      }
  }
  return applied;
}

/** Whether any stored schedule of these sets is missing from them. */
export async function wouldRemove({ cluster }: Services, parts: Part[]): Promise<boolean> {
  for (const part of parts) if ((await leaving(cluster.store, part, await keysOf(part))).gone.length > 0) return true;
  return false;
}
