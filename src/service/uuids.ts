import { runUuid } from "../model/runs/run.ts";
import { getRuns } from "../store/runs/history.ts";
import { getSchedules } from "../store/schedules/schedules.ts";
import type { Context } from "./context.ts";

export type IdKind = "schedule" | "run";

/** For ids that the caller has already been given. A run that history no longer holds has none. */
export async function uuidsOf({ cluster }: Context, kind: IdKind, ids: number[]): Promise<[number, string][]> {
  if (ids.length === 0) return [];
  return kind === "run"
    ? [...(await getRuns(cluster.store, ids))].map(([id, run]) => [id, runUuid(run)])
    : [...(await getSchedules(cluster.store, ids))].map(([id, schedule]) => [id, schedule.uuid]);
}
