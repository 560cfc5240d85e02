import { EVERYTHING } from "../../model/access/access.ts";
import { place, readPlacement, schedulePlacement } from "../../model/cluster/placement.ts";
import { chunks, pluck } from "../../model/lists.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import { lockRunsOfSchedules, updateLiveRuns } from "../../store/runs/live.ts";
import { schedulesNamingSecrets } from "../../store/secrets/placed.ts";
import { updateCursors } from "../../store/ticks/cursors.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { lockSchedules } from "../schedules/revision.ts";

const DONE = "placed_by_secrets";

/** 0.1.0 left a command's secrets out of its placement. A migration can't read templates, so the first start adds them. */
export async function placeBySecrets({ store }: Cluster): Promise<void> {
  if (await getMeta(store, DONE)) return;
  const namers = await schedulesNamingSecrets(store, EVERYTHING);
  const unplaced = namers.filter(({ placement }) => !readPlacement(placement).secrets);
  for (const ids of chunks(pluck(unplaced, "id"), 1000))
    await store.transaction(async (tx) => {
      const locked = await lockSchedules(tx, ids);
      const cursors = locked.map(({ schedule, cursor }) => ({ ...cursor, placement: schedulePlacement(schedule) }));
      await updateCursors(tx, cursors);
      const placements = new Map(cursors.map((cursor) => [cursor.schedule_id, cursor.placement]));
      const runs = (await lockRunsOfSchedules(tx, ids)).filter((run) => run.trigger !== "start");
      await updateLiveRuns(
        tx,
        runs.map((run) => place(run, placements.get(Number(run.schedule_id)) ?? null)),
      );
    });
  await setMeta(store, DONE, "1");
}
