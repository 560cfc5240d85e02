import { randomUUID } from "node:crypto";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { revise } from "../../engine/schedules/revise.ts";
import { lockSchedules, type Revision } from "../../engine/schedules/revision.ts";
import { text } from "../../language/text.ts";
import { conflict, type TickwellError } from "../../model/errors.ts";
import { indexBy } from "../../model/lists.ts";
import { same } from "../../model/schedules/change.ts";
import { NO_ORIGIN, type Origin, type Schedule, type ScheduleDefinition } from "../../model/schedules/schedule.ts";
import { stateFor } from "../../model/ticks/cursor.ts";
import type { Tx } from "../../store/db.ts";
import { getSchedules, scheduleIdsByKey } from "../../store/schedules/schedules.ts";
import { lockDefinitions } from "../find.ts";

// How definitions become schedules, for the API, the library, imports and files alike.

export interface UpsertEntry {
  definition: ScheduleDefinition;
  origin?: Origin;
  asks_catch_up?: boolean;
  /** The schedule that it changes, if that is not the holder of its key. */
  replaces?: Schedule;
}

export interface Upserted {
  schedule: Schedule;
  action: "create" | "update" | "unchanged";
}

/**
 * Takes the lock that is needed in order to give out keys. Gives the schedules, deleted ones too, that hold these keys
 * now.
 */
export async function lockKeys(tx: Tx, keys: (string | null)[]): Promise<Map<string | null, Schedule>> {
  await lockDefinitions(tx);
  const named = keys.filter((key) => key !== null);
  const holders = await getSchedules(tx, await scheduleIdsByKey(tx, named));
  return indexBy([...holders.values()], (schedule) => schedule.definition.key);
}

export function keyTaken({ definition: { key, name }, owner, state, deleted_at }: Schedule): TickwellError {
  const file = state.source ?? owner;
  const holder = file ? text(`from ${file}`, `из ${file}`) : text(`"${name}"`, `«${name}»`);
  const gone = deleted_at === null ? text("", "") : text("deleted ", "удалённым ");
  return conflict(
    "key_taken",
    text(
      `The key "${key}" belongs to the ${gone.en}schedule ${holder.en}.`,
      `Ключ «${key}» занят ${gone.ru}расписанием ${holder.ru}.`,
    ),
  );
}

/**
 * Creates or updates by key, for one owner (null: the API and the library). A pause is kept, a deleted key gets its
 * history back, and an unchanged definition is not even locked. `holders` comes from `lockKeys`, and the caller
 * has checked that it may replace them.
 */
export async function upsert(
  cluster: Cluster,
  tx: Tx,
  actor: string,
  entries: UpsertEntry[],
  owner: string | null,
  holders: Map<string | null, Schedule>,
): Promise<Upserted[]> {
  const results = entries.map(({ definition, origin }): Upserted | null => {
    const schedule = holders.get(definition.key);
    const unchanged = !origin && schedule?.deleted_at === null && same(schedule.definition, definition);
    return unchanged ? { schedule, action: "unchanged" } : null;
  });

  const changing = entries.filter((_, index) => !results[index]);
  const idOf = ({ definition, replaces }: UpsertEntry): number | undefined =>
    (replaces ?? holders.get(definition.key))?.id;
  const held = changing.flatMap((entry) => idOf(entry) ?? []);
  const locked = indexBy(await lockSchedules(tx, held), (each) => each.schedule.id);
  const ids = await tx.dialect.nextIds(tx, "schedule", changing.length - held.length);
  ids.reverse();

  const revisions = changing.map((entry): Revision => {
    const { definition, origin, asks_catch_up } = entry;
    const before = locked.get(Number(idOf(entry))) ?? null;
    const was = before?.schedule;
    const returning = was !== undefined && was.deleted_at !== null;
    const { id, uuid, version, created_at, updated_at } = was ?? {
      id: Number(ids.pop()),
      uuid: randomUUID(),
      version: 0,
      created_at: tx.now,
      updated_at: tx.now,
    };
    const state = Object.assign({}, stateFor(definition, was ?? null, tx.now), NO_ORIGIN, origin);
    if (owner !== null) state.adopted_from = undefined;
    const after = { id, uuid, version, created_at, updated_at, definition, state, owner, deleted_at: null };
    return { before, after, asks_catch_up, action: !was ? "create" : returning ? "restore" : "edit" };
  });
  const stored = await revise(cluster, tx, actor, revisions);

  let next = 0;
  return results.map(
    (result) =>
      result ?? {
        action: revisions[next]?.action === "edit" ? "update" : "create",
        schedule: stored[next++] as Schedule,
      },
  );
}
