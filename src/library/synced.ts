import type { Engine } from "../engine/engine.ts";
import type { SyncOptions } from "../model/files/requests.ts";
import type { SyncView } from "../model/views/files.ts";
import { type Context, perform } from "../service/context.ts";
import { rollbackIsDue } from "../service/files/standing.ts";
import { readSynced, type Synced, type SyncedSchedule, storeSynced } from "../service/files/sync.ts";
import { Loop } from "../worker/loop.ts";

export type Sync = (name: string, schedules: SyncedSchedule[], options?: SyncOptions) => Promise<SyncView>;

/** `scheduler.sync`. It remembers each set, to store it again once the processes that replaced it are gone. */
export function syncFor(engine: Engine, context: Context): Sync {
  const sets = new Map<string, Synced>();
  const { store, signals } = engine.cluster;
  const loop = new Loop({ clock: store.clock, signals }, "sync", async () => {
    // A process that is stopping doesn't store its sets again.
    for (const synced of sets.values())
      if (engine.state === "running" && (await rollbackIsDue(context, [synced.set])))
        await storeSynced(context, synced);
    return null;
  });
  return async (name, schedules, options = {}) => {
    const synced = await perform(context, readSynced, name, schedules, options);
    const result = await storeSynced(context, synced);
    sets.set(synced.set.owner, synced);
    if (!engine.loops.includes(loop)) {
      engine.loops.push(loop);
      if (engine.state === "running") loop.start();
    }
    return result;
  };
}
