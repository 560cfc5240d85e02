import { setImmediate as breathe } from "node:timers/promises";
import { keyMaker, stemOf } from "../../../formats/crontab/key.ts";
import { text } from "../../../language/text.ts";
import { EVERYTHING } from "../../../model/access/access.ts";
import type { FileSchedule } from "../../../model/files/file.ts";
import { indexBy, pluck } from "../../../model/lists.ts";
import { paced } from "../../../model/paced.ts";
import { type Schedule, UUID } from "../../../model/schedules/schedule.ts";
import type { Db } from "../../../store/db.ts";
import { scheduleIdsByUuid, scheduleKeysAfter, unownedKeysUnder } from "../../../store/files/owned.ts";
import { currentFileVersion } from "../../../store/files/versions.ts";
import { getSchedules, scheduleIdsByKey } from "../../../store/schedules/schedules.ts";
import { givesWay } from "../../schedules/cleanup-schedule.ts";
import { type Holder, holds, isTheServedSet, UNNAMED, type WantedSet } from "../ownership.ts";
import type { Planning } from "./kind.ts";

// Which stored schedule each entry of a set stands for, and which stored ones no entry stands for.

const PAGE = 2000;

type Keys = ReadonlySet<string | null>;

export interface Match {
  entry: FileSchedule;
  /** It may be deleted, or have another key. */
  was?: Schedule;
  /** A deleted schedule that has the key to which `was` is renamed. */
  displaces?: Schedule;
}

export const holderOf = ({ owner, state }: Schedule): Holder => ({ owner, source: state.source });

export async function keysOf({ schedules }: WantedSet): Promise<Keys> {
  const keys = new Set<string | null>();
  for await (const batch of paced(schedules, 5000)) for (const each of batch) keys.add(each.definition.key);
  return keys;
}

/** The set's schedules whose keys it no longer has, and how many it holds in all. */
export async function leaving(db: Db, set: WantedSet, keys: Keys): Promise<{ gone: Schedule[]; held: number }> {
  const gone: Schedule[] = [];
  let staying = 0;
  for (let after = 0; set.owner !== null; await breathe()) {
    const page = await scheduleKeysAfter(db, EVERYTHING, after, PAGE, isTheServedSet(db, set) || set.owner);
    const absent = page.filter(({ key }) => !keys.has(key));
    staying += page.length - absent.length;
    for await (const batch of paced(absent))
      for (const each of (await getSchedules(db, pluck(batch, "id"))).values())
        if (holds(db, set, holderOf(each))) gone.push(each);
    if (page.length < PAGE) break;
    after = Number(page.at(-1)?.id);
  }
  return { gone, held: staying + gone.length };
}

/** By key, and by UUID for the names that are one. */
async function find(db: Db, names: string[]): Promise<Map<string | null, Schedule>> {
  const uuids = names.filter((name) => UUID.test(name));
  const ids = [await scheduleIdsByKey(db, names), uuids.length > 0 ? await scheduleIdsByUuid(db, uuids) : []];
  const found = [...(await getSchedules(db, ids.flat())).values()];
  return new Map([...indexBy(found, (each) => each.definition.key), ...indexBy(found, (each) => each.uuid)]);
}

export async function* matchAll(planning: Planning, keys: Keys, gone: Schedule[]): AsyncGenerator<Match> {
  const { db, set, taken } = planning;
  // Going back to a file from before a rename undoes the rename.
  const byFormerKey = indexBy(gone, (each) => each.state.former_key);
  // A crontab's schedules that were copied from SQLite take this host's keys, instead of running beside their twins.
  const unpinned = set.unpinned && !(await currentFileVersion(db, String(set.owner))) ? set.unpinned : undefined;
  const oldName = ({ renamed_from, definition }: FileSchedule): string | undefined =>
    unpinned ? definition.key.slice(0, -unpinned.suffix.length) : renamed_from;

  for await (const batch of paced(set.schedules)) {
    const names = [...batch.map((each) => each.definition.key), ...batch.flatMap((each) => oldName(each) ?? [])];
    const stored = await find(db, names);
    for (const entry of batch) {
      const { definition } = entry;
      const found = stored.get(definition.key);
      const holder = found && !givesWay(found, definition) && !taken.has(found.id) ? found : undefined;
      let old =
        holder?.deleted_at === null ? undefined : (stored.get(oldName(entry) ?? "") ?? byFormerKey.get(definition.key));
      if (old && (old === holder || (old.deleted_at !== null && (holder || !holds(db, set, holderOf(old))))))
        old = undefined;
      if (unpinned && old?.owner !== UNNAMED && old?.owner !== unpinned.owner) old = undefined;
      if (!old) yield { entry, was: holder };
      else if (taken.has(old.id) || keys.has(old.definition.key)) planning.problems.push(renamedTwice(entry));
      else {
        taken.add(old.id);
        yield { entry, was: old, displaces: holder };
      }
    }
  }
}

const renamedTwice = ({ file, line, renamed_from }: FileSchedule): Planning["problems"][number] => ({
  file,
  line,
  text: text(
    `renamed_from: Another entry also stands for "${renamed_from}". Only one can keep its history.`,
    `renamed_from: На «${renamed_from}» претендует и другая запись. Историю может сохранить только одна.`,
  ),
});

/** For an import: the active schedules that came from lines which its crontabs no longer have. */
export async function leftCrontabs({ db, set }: Planning, keys: Keys): Promise<{ file: string; was: Schedule }[]> {
  const { crontabs = [], instance = null } = set.importing ?? {};
  const left = new Map<number, { file: string; was: Schedule }>();
  for (const file of crontabs) {
    const absent = (await unownedKeysUnder(db, stemOf(file))).filter(({ key }) => !keys.has(key));
    for await (const batch of paced(absent))
      for (const was of (await getSchedules(db, pluck(batch, "id"))).values()) {
        const { is_active, key } = was.definition;
        const here = instance === null || key?.endsWith(`@${instance}`);
        if (is_active && here && set.rights?.reaches(was.definition) && cameFrom(file, was))
          left.set(was.id, { file, was });
      }
  }
  return [...left.values()];
}

/** Without the mark that imports leave, the key tells: it is the one that this file would give to the command. */
function cameFrom(file: string, { state, definition: { key, command, clean_env } }: Schedule): boolean {
  if (state.imported_from) return stemOf(state.imported_from) === stemOf(file);
  if (!clean_env || typeof command !== "string" || state.adopted_from) return false;
  const made = keyMaker(file)(command.replaceAll("%", "\\%"));
  return key?.startsWith(made) === true && /^(-\d+)?(@.*)?$/.test(key.slice(made.length));
}
