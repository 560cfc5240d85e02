import type { Cluster } from "../../engine/cluster/cluster.ts";
import { type Locked, lockSchedules, revise } from "../../engine/schedules/revise.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { CLEANUP } from "../../model/scripts/script.ts";
import { stateFor } from "../../model/ticks/cursor.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Tx } from "../../store/db.ts";
import { scheduleIdsWhere } from "../../store/schedules/schedules.ts";
import { isBuiltIn } from "../schedules/upsert.ts";

// A file's own cleanup replaces the built-in one, which would otherwise delete what the file means to keep.

const REPLACED = "replaced_cleanup";

const cleanups = async (tx: Tx): Promise<Locked[]> =>
  lockSchedules(tx, await scheduleIdsWhere(tx, "script_id", [CLEANUP]));

/** Call before the file's cleanup is stored. It acts once, so whoever switches the built-in on again has the last word. */
export async function replaceBuiltInCleanup(cluster: Cluster, tx: Tx, actor: string): Promise<void> {
  if (await getMeta(tx, REPLACED)) return;
  const before = (await cleanups(tx)).find(({ schedule }) => isBuiltIn(schedule));
  if (!before) return;
  const { id, definition } = before.schedule;
  await setMeta(tx, REPLACED, JSON.stringify({ id, definition }));
  const after = { ...before.schedule, definition: { ...definition, is_active: false } };
  if (definition.is_active) await revise(cluster, tx, actor, [{ before, after, action: "disable" }]);
}

/** Once nothing replaces it, it is as it was, so that history doesn't grow for ever unnoticed. */
export async function restoreBuiltInCleanup(cluster: Cluster, tx: Tx, actor: string): Promise<void> {
  const saved = await getMeta(tx, REPLACED);
  if (!saved) return;
  const was: Pick<Schedule, "id" | "definition"> = JSON.parse(saved);
  const remaining = (await cleanups(tx)).map((each) => each.schedule);
  if (remaining.some(({ id, owner, definition }) => id !== was.id || owner !== null || definition.is_active)) return;
  await setMeta(tx, REPLACED, "");
  const [before] = await lockSchedules(tx, [was.id]);
  if (before?.schedule.definition.script_id !== CLEANUP) return;
  const { schedule } = before;
  // A file that used its very key had taken it over. Otherwise it was only switched off, and may have been edited since.
  const taken = schedule.owner !== null;
  if (!taken && (schedule.deleted_at !== null || !was.definition.is_active)) return;
  const definition = taken ? was.definition : { ...schedule.definition, is_active: true };
  const state = { ...stateFor(definition, schedule, tx.now), source: undefined };
  const after = { ...schedule, definition, state, owner: null, deleted_at: null };
  await revise(cluster, tx, actor, [{ before, after, action: taken ? "restore" : "enable" }]);
}
