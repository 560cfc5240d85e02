import { join } from "node:path";
import type { Writable } from "node:stream";
import { Engine } from "../engine/engine.ts";
import type { Clock } from "../model/clock.ts";
import type { Settings } from "../model/settings.ts";
import { getSchedules } from "../store/schedules.ts";
import { logSignals } from "../telemetry/log-signals.ts";
import { createLogger } from "../telemetry/logger.ts";
import { tracesUrl } from "../telemetry/traces-url.ts";

/**
 * An engine with all that every Tickwell has, for the library and the server alike. It logs to `logs`; for lines of your
 * own that follow `log_level`, call `createLogger(engine.settings)`.
 */
export async function openEngine(settings: Settings, clock?: Clock, logs: Writable = process.stderr): Promise<Engine> {
  const database = settings.database ?? join(settings.data_dir, "tickwell.db");
  const traces = tracesUrl(settings, process.env);
  const engine = await Engine.open({ ...settings, database }, clock);
  logSignals(createLogger(engine.settings, logs), engine, (ids) => getSchedules(engine.store, ids));
  if (traces) {
    const { createTracer } = await import("../telemetry/tracer.ts");
    engine.tracer = createTracer(traces, engine.settings, engine.signals);
  }
  return engine;
}
