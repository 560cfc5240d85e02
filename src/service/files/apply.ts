import { resolve } from "node:path";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { lockSchedules, type Revision, revise } from "../../engine/schedules/revise.ts";
import type { FileProblem, Place } from "../../model/files/file.ts";
import { chunks, pluck } from "../../model/lists.ts";
import { same } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { listAlertRules } from "../../store/alerts/rules.ts";
import { updateOffer } from "../../store/cluster/leases.ts";
import type { Db, Tx } from "../../store/db.ts";
import { currentFileVersion, ownedKeys, setFileVersion } from "../../store/files/versions.ts";
import type { Services } from "../context.ts";
import { makeWay, replaceBuiltIn, restoreBuiltIn } from "../schedules/cleanup-schedule.ts";
import { lockKeys, upsert } from "../schedules/upsert.ts";
import { changeScripts, lockScripts } from "../scripts/storing.ts";
import { withoutAdopted } from "./adopt.ts";
import { changeAlertRules } from "./alerts.ts";
import { checkAgainst, type Stored } from "./checks.ts";
import { isShared, ownershipOf, UNNAMED } from "./ownership.ts";
import { type Part, standingOf } from "./parts.ts";

/** The name under which the changes that served files make are audited. */
const ACTOR = "file";
/** Bounds the memory that rows and audit entries take, and lets heartbeats in between. */
const BATCH = 2000;

export interface Applied {
  created: number;
  updated: number;
  removed: { key: string | null; source: string | undefined }[];
  /** The owners whose content is not applied, because another instance serves what has replaced it. */
  waiting: string[];
  warnings: FileProblem[];
}

/** How long a transaction that stores this many schedules may stall. */
export const stallLimitFor = (schedules: number): number => 60_000 + 2 * schedules;

/** Makes the database say what the files say, in one transaction. It throws `FileErrors` and changes nothing if it can't. */
export async function applyFiles({ cluster, local }: Services, parts: Part[]): Promise<Applied> {
  const { store, catalog } = cluster;
  const served = catalog.files;
  catalog.files = parts.map(({ owner, hash }) => ({ owner, hash, errors: [] }));
  const apply = async (tx: Tx): Promise<Applied> => {
    const applied: Applied = { created: 0, updated: 0, removed: [], waiting: [], warnings: [] };
    const { token } = local;
    await lockKeys(tx, []);
    for (const part of parts) {
      // Most instances have no crontab, and pods' names are too many to keep.
      if (part.unpinned && part.schedules.length === 0 && !(await currentFileVersion(tx, part.owner))) continue;
      const standing = await standingOf(cluster, tx, token, part);
      if (standing === "waits") applied.waiting.push(part.owner);
      else await applyPart(cluster, tx, part, applied);
      if (standing === "wins") await setFileVersion(tx, part.owner, part.hash);
    }
    await restoreBuiltIn(cluster, tx, ACTOR);
    // With the content, or an old instance might find for a moment that nobody serves it. Last, as heartbeats wait for it.
    await updateOffer(tx, token, catalog.offer());
    cluster.catalog.touch(tx);
    return applied;
  };
  try {
    return await store.transaction(apply, stallLimitFor(parts.reduce((sum, part) => sum + part.schedules.length, 0)));
  } catch (error) {
    catalog.files = served;
    throw error;
  }
}

/** Whether content that this instance serves, and that was replaced, may now come back. */
export async function rollbackIsDue({ cluster, local }: Services): Promise<boolean> {
  const { store, catalog } = cluster;
  if (!isShared(store)) return false;
  for (const served of catalog.files) {
    const current = await currentFileVersion(store, served.owner);
    if (current === undefined || current === served.hash) continue;
    if ((await standingOf(cluster, store, local.token, served)) === "wins") return true;
  }
  return false;
}

/** The ids of the schedules that applying would delete. On SQLite the files are the whole set, whoever owned them. */
export async function leaving(db: Db, { owner, schedules }: Part): Promise<number[]> {
  const staying = new Set<string | null>(schedules.map((each) => each.definition.key));
  const owned = await ownedKeys(db, isShared(db) ? owner : undefined);
  return owned.filter(({ key }) => !staying.has(key)).map(({ id }) => id);
}

async function applyPart(cluster: Cluster, tx: Tx, part: Part, applied: Applied): Promise<void> {
  const { owner } = part;
  const { inherits: isOurs, holds: isPrevious } = ownershipOf(tx, owner);
  if (part.unpinned) await pinExisting(cluster, tx, part, part.unpinned);
  const keys = part.schedules.map((each) => each.definition.key);
  await makeWay(cluster, tx, pluck(part.schedules, "definition"));
  const stored: Stored = { holders: await lockKeys(tx, keys), scripts: await lockScripts(tx), isOurs };
  const { schedules, scripts, alerts } = await withoutAdopted(tx, part, stored, applied.warnings);
  checkAgainst(cluster, tx.now, { schedules, scripts, alerts }, stored);

  const sources = new Map<string, string>();
  const sourceOf = ({ file }: Place): string => sources.get(file) ?? String(sources.set(file, resolve(file)).get(file));

  const ids = new Set(pluck(scripts, "id"));
  await changeScripts(cluster, tx, ACTOR, stored.scripts, {
    put: scripts.map((script) => ({ id: script.id, definition: script.definition, owner, source: sourceOf(script) })),
    remove: [...stored.scripts.values()].flatMap((each) =>
      isPrevious(each.owner) && !ids.has(each.id) ? each.id : [],
    ),
  });

  const wanted = alerts.map((alert) => ({ rule: alert.rule, owner, source: sourceOf(alert) }));
  const rules = (await listAlertRules(tx)).filter(
    (each) => isPrevious(each.owner) || (isOurs(each.owner) && wanted.some(({ rule }) => same(rule, each.rule))),
  );
  const added = wanted.filter((one) => !rules.some(({ id, ...each }) => same(each, one)));
  const dropped = rules.filter(({ id, ...each }) => !wanted.some((one) => same(each, one)));
  await changeAlertRules(cluster, tx, ACTOR, added, dropped);

  const gone = await reviseEach(cluster, tx, await leaving(tx, part), "delete", () => ({ deleted_at: tx.now }));
  for (const { definition, state } of gone) applied.removed.push({ key: definition.key, source: state.source });

  const inherited = [...stored.holders.values()]
    .filter((each) => each.deleted_at === null && each.owner !== owner && isOurs(each.owner))
    .map((each) => each.id);
  for (const each of await reviseEach(cluster, tx, inherited, "edit", () => ({ owner })))
    stored.holders.set(each.definition.key, each);

  await replaceBuiltIn(cluster, tx, ACTOR, pluck(schedules, "definition"), owner);
  for (const batch of chunks(schedules, BATCH)) {
    const entries = batch.map((each) => ({ definition: each.definition, source: sourceOf(each) }));
    for (const { action } of await upsert(cluster, tx, ACTOR, entries, owner, stored.holders)) {
      if (action === "create") applied.created++;
      if (action === "update") applied.updated++;
    }
  }
}

async function reviseEach(
  cluster: Cluster,
  tx: Tx,
  ids: number[],
  action: Revision["action"],
  fields: (schedule: Schedule) => Partial<Schedule>,
): Promise<Schedule[]> {
  if (ids.length === 0) return [];
  const locked = await lockSchedules(tx, ids);
  const revisions = locked.map((before) => ({
    before,
    after: { ...before.schedule, ...fields(before.schedule) },
    action,
  }));
  return revise(cluster, tx, ACTOR, revisions);
}

/** A crontab's schedules that were copied from SQLite take this host's keys, instead of running beside their twins. */
async function pinExisting(cluster: Cluster, tx: Tx, part: Part, was: NonNullable<Part["unpinned"]>): Promise<void> {
  if (await currentFileVersion(tx, part.owner)) return;
  const keys = part.schedules.map((each) => each.definition.key.slice(0, -was.suffix.length));
  const ids = [...(await lockKeys(tx, keys)).values()]
    .filter(({ owner, deleted_at }) => deleted_at === null && (owner === UNNAMED || owner === was.owner))
    .map((each) => each.id);
  await reviseEach(cluster, tx, ids, "edit", ({ definition }) => ({
    owner: part.owner,
    definition: { ...definition, key: definition.key + was.suffix },
  }));
}
