import { chunks } from "../../model/lists.ts";
import { usableTiming } from "../../model/ticks/plan.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import { futureCursorIds, updateCursors } from "../../store/ticks/cursors.ts";
import { ZONE_RULES_VERSION } from "../../timing/index.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { lockSchedules } from "./revision.ts";

const CHUNK = 1000;

/** Computes every next tick again if this version has newer zone rules than the database has seen. */
export async function adoptZoneRules({ store }: Cluster): Promise<void> {
  const known = await getMeta(store, "zone_rules");
  if (known !== null && known >= ZONE_RULES_VERSION) return;
  const ids = known === null ? [] : await futureCursorIds(store, store.clock.now());
  for (const some of chunks(ids, CHUNK))
    await store.transaction(async (tx) => {
      const cursors = (await lockSchedules(tx, some))
        .filter(({ cursor }) => cursor.next_at !== null && cursor.next_at > tx.now)
        .map(({ schedule, cursor }) => ({
          ...cursor,
          next_at: usableTiming(schedule)?.next(cursor.settled_at) ?? cursor.next_at,
        }));
      await updateCursors(tx, cursors);
    });
  await setMeta(store, "zone_rules", ZONE_RULES_VERSION);
}
