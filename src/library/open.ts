import { resolve } from "node:path";
import type { Writable } from "node:stream";
import { cleanupScript } from "../engine/cluster/cleanup.ts";
import type { Cluster } from "../engine/cluster/cluster.ts";
import { openCluster } from "../engine/cluster/open.ts";
import { Engine } from "../engine/engine.ts";
import { SecretKeys } from "../engine/secrets/keys.ts";
import type { Clock } from "../model/cluster/clock.ts";
import type { Settings } from "../model/cluster/settings.ts";
import { defaultDatabase } from "../model/cluster/settings.ts";
import { CLEANUP } from "../model/scripts/script.ts";
import { KEY_VARIABLE } from "../model/secrets/secret.ts";
import { finishJournal } from "../service/files/write.ts";
import { createCleanupSchedule } from "../service/schedules/cleanup-schedule.ts";
import { getSchedules } from "../store/schedules/schedules.ts";
import { logSignals } from "../telemetry/log-signals.ts";
import { createLogger } from "../telemetry/logger.ts";
import { tracesUrl } from "../telemetry/traces-url.ts";
import type { WorkerOptions } from "../worker/worker.ts";

export interface OpenOptions {
  /** Stands in for the database's own. */
  clock?: Clock;
  logs?: Writable;
  /** Stands in for the variable. */
  secrets_key?: string;
  /** Where the key file lies, if not in the data folder. */
  key_folder?: string;
  /** Whether a database that never had the built-in `cleanup` schedule gets it. */
  cleanup?: boolean;
  /** Thrown if no Tickwell has used the database yet. */
  if_unused?: Error;
  /** For a server, whose attempts may outlive it. */
  keepers?: (cluster: Cluster, traces: string | null) => WorkerOptions["keepers"];
}

/** An engine with all that every Tickwell has, for the library and the server alike. */
export async function openEngine(settings: Settings, options: OpenOptions = {}): Promise<Engine> {
  const { clock, logs = process.stderr, cleanup = true } = options;
  const database = settings.database ?? defaultDatabase(settings.data_dir);
  const traces = tracesUrl(settings, process.env);
  const { secrets_key = process.env[KEY_VARIABLE] ?? "", key_folder = settings.data_dir } = options;
  const keys = new SecretKeys(secrets_key, database === ":memory:" ? null : resolve(key_folder, "secrets-key"));
  // The logger below follows the cluster's settings, which don't exist yet.
  const log = (line: string): void => createLogger(settings, logs).info(line);
  const cluster = await openCluster({ ...settings, database }, clock, keys, { if_unused: options.if_unused, log });
  const tracer = traces
    ? (await import("../telemetry/tracer.ts")).createTracer(traces, cluster.settings, cluster.signals)
    : null;
  const engine = new Engine(cluster, tracer, options.keepers?.(cluster, traces));
  const logger = createLogger(cluster.settings, logs);
  logSignals(logger, { ...cluster, loops: engine.loops }, (ids) => getSchedules(cluster.store, ids));
  cluster.catalog.local.set(CLEANUP, cleanupScript(cluster));
  await finishJournal(cluster);
  if (cleanup) await createCleanupSchedule(cluster);
  return engine;
}
