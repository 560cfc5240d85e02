import { join } from "node:path";
import { Engine } from "../engine/engine.ts";
import type { Clock } from "../model/clock.ts";
import type { Settings } from "../model/settings.ts";

/** An engine with all that every Tickwell has, for the library and the server alike. */
export async function openEngine(settings: Settings, clock?: Clock): Promise<Engine> {
  return Engine.open({ ...settings, database: settings.database ?? join(settings.data_dir, "tickwell.db") }, clock);
}
