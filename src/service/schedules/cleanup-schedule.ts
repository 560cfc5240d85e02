// All that is special about the built-in `cleanup` schedule. Whoever stores definitions by key calls `makeWay` first,
// and otherwise treats it as any other schedule.

import type { Cluster } from "../../engine/cluster/cluster.ts";
import { revise } from "../../engine/schedules/revise.ts";
import { lockSchedules, type Revision } from "../../engine/schedules/revision.ts";
import { SCHEDULER } from "../../model/access/access.ts";
import { readJson, writeJson } from "../../model/json.ts";
import { parseSchedule } from "../../model/schedules/input.ts";
import { NO_ORIGIN, type Schedule, type ScheduleDefinition } from "../../model/schedules/schedule.ts";
import { CLEANUP } from "../../model/scripts/script.ts";
import { stateFor } from "../../model/ticks/cursor.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Tx } from "../../store/db.ts";
import { getSchedules, scheduleIdsByKey, scheduleIdsWhere } from "../../store/schedules/schedules.ts";
import { lockDefinitions } from "../find.ts";
import { lockKeys, upsert } from "./upsert.ts";

const [CREATED, REPLACED] = ["cleanup_schedule", "replaced_cleanup"];
const [KEY, SPARE_KEY] = ["cleanup", "tickwell-cleanup"];

const SCHEDULE = {
  name: "Clean up history",
  script_id: CLEANUP,
  kind: "daily",
  preset: { time: "04:17" },
  // A machine that is off at night still gets its cleanup.
  missed_policy: "last",
};

/** Whether this is the built-in schedule. It has no owner, so any set may take it over or ask for its key. */
export const isBuiltIn = ({ owner, definition }: Schedule): boolean =>
  owner === null && definition.key === KEY && definition.script_id === CLEANUP;

/** Whether `holder` will give up its key, because the definition is another job that only has the same name. */
export const givesWay = (holder: Schedule, definition: ScheduleDefinition): boolean =>
  isBuiltIn(holder) && definition.script_id !== CLEANUP;

/**
 * Creates the built-in schedule. It does so only once for each database, so whatever people do to the schedule
 * afterwards stays done.
 */
export async function createCleanupSchedule(cluster: Cluster): Promise<void> {
  const { store, settings } = cluster;
  if (await getMeta(store, CREATED)) return;
  await store.transaction(async (tx) => {
    const holders = await lockKeys(tx, [KEY, SPARE_KEY]);
    if (await getMeta(tx, CREATED)) return;
    await setMeta(tx, CREATED, String(tx.now));
    if ((await scheduleIdsWhere(tx, "script_id", [CLEANUP])).length > 0) return;
    const key = [KEY, SPARE_KEY].find((each) => !holders.has(each));
    const definition = parseSchedule({ ...SCHEDULE, key }, { ...settings, now: tx.now });
    await upsert(cluster, tx, SCHEDULER, [{ definition }], null, new Map());
  });
}

async function findBuiltIn(tx: Tx): Promise<Schedule | undefined> {
  await lockDefinitions(tx);
  return [...(await getSchedules(tx, await scheduleIdsByKey(tx, [KEY]))).values()].find(isBuiltIn);
}

/** Moves the built-in schedule to its spare key if one of these definitions is a user's own job named `cleanup`. */
export async function makeWay(cluster: Cluster, tx: Tx, definitions: ScheduleDefinition[]): Promise<void> {
  const wanted = definitions.some(({ key, script_id }) => key === KEY && script_id !== CLEANUP);
  const builtIn = wanted && (await findBuiltIn(tx));
  if (!builtIn) return;
  const key = (await scheduleIdsByKey(tx, [SPARE_KEY])).length > 0 ? null : SPARE_KEY;
  const revisions = (await lockSchedules(tx, [builtIn.id])).map((before): Revision => {
    const definition = { ...before.schedule.definition, key };
    return { before, after: { ...before.schedule, definition }, action: "edit" };
  });
  await revise(cluster, tx, SCHEDULER, revisions);
}

/**
 * A file's own cleanup replaces the built-in one, which would otherwise delete what the file means to keep. Call this
 * before the file's definitions are stored. It acts once, so whoever switches the built-in on again has the last word.
 */
export async function replaceBuiltIn(
  cluster: Cluster,
  tx: Tx,
  actor: string,
  definitions: ScheduleDefinition[],
  owner: string | null,
): Promise<void> {
  // An import replaces nothing until it is switched on, and under the built-in's own key it is only an edit.
  const replaces = definitions.some(
    ({ script_id, is_active, key }) => script_id === CLEANUP && (owner !== null || (is_active && key !== KEY)),
  );
  const builtIn = replaces && !(await getMeta(tx, REPLACED)) && (await findBuiltIn(tx));
  const [before] = builtIn && builtIn.deleted_at === null ? await lockSchedules(tx, [builtIn.id]) : [];
  if (!before) return;
  const { id, definition } = before.schedule;
  await setMeta(tx, REPLACED, writeJson({ id, definition }));
  const after = { ...before.schedule, definition: { ...definition, is_active: false } };
  if (definition.is_active) await revise(cluster, tx, actor, [{ before, after, action: "disable" }]);
}

/**
 * Brings the built-in schedule back once no file's cleanup replaces it, so that history doesn't grow for ever
 * unnoticed.
 */
export async function restoreBuiltIn(cluster: Cluster, tx: Tx, actor: string): Promise<void> {
  const saved = await getMeta(tx, REPLACED);
  if (!saved) return;
  const was: Pick<Schedule, "id" | "definition"> = readJson(saved);
  const remaining = [...(await getSchedules(tx, await scheduleIdsWhere(tx, "script_id", [CLEANUP]))).values()];
  if (remaining.some(({ id, owner, definition }) => id !== was.id || owner !== null || definition.is_active)) return;
  await setMeta(tx, REPLACED, "");
  const [before] = await lockSchedules(tx, [was.id]);
  if (before?.schedule.definition.script_id !== CLEANUP) return;
  const { schedule } = before;
  // A file that used its very key had taken it over. Otherwise it was only switched off, and may have been edited since.
  const taken = schedule.owner !== null;
  if (!taken && (schedule.deleted_at !== null || !was.definition.is_active)) return;
  const definition = taken ? was.definition : { ...schedule.definition, is_active: true };
  const state = { ...stateFor(definition, schedule, tx.now), ...NO_ORIGIN };
  const after = { ...schedule, definition, state, owner: null, deleted_at: null };
  await revise(cluster, tx, actor, [{ before, after, action: taken ? "restore" : "enable" }]);
}
