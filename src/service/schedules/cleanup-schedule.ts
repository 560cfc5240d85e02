import type { Cluster } from "../../engine/cluster/cluster.ts";
import { SCHEDULER } from "../../model/access/access.ts";
import { parseSchedule } from "../../model/schedules/input.ts";
import { CLEANUP } from "../../model/scripts/script.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import { scheduleIdsWhere } from "../../store/schedules/schedules.ts";
import { lockKeys, upsert } from "./upsert.ts";

const CREATED = "cleanup_schedule";
const KEYS = ["cleanup", "tickwell-cleanup"];

const SCHEDULE = {
  name: "Clean up history",
  script_id: CLEANUP,
  kind: "daily",
  preset: { time: "04:17" },
  // A machine that is off at night still gets its cleanup.
  missed_policy: "last",
};

/** Once in a database's life: whatever people do to the schedule afterwards stays done. */
export async function createCleanupSchedule(cluster: Cluster): Promise<void> {
  const { store, settings } = cluster;
  if (await getMeta(store, CREATED)) return;
  await store.transaction(async (tx) => {
    const holders = await lockKeys(tx, KEYS);
    if (await getMeta(tx, CREATED)) return;
    await setMeta(tx, CREATED, String(tx.now));
    if ((await scheduleIdsWhere(tx, "script_id", [CLEANUP])).length > 0) return;
    const key = KEYS.find((each) => !holders.has(each));
    const definition = parseSchedule({ ...SCHEDULE, key }, { ...settings, now: tx.now });
    await upsert(cluster, tx, SCHEDULER, [{ definition }], null, new Map());
  });
}
