import type { Clock } from "../model/cluster/clock.ts";
import type { Settings } from "../model/cluster/settings.ts";
import type { Signals, Tracer } from "../model/cluster/signals.ts";

/** What every part of a worker shares with the rest of its process. */
export interface Surroundings {
  readonly clock: Clock;
  /** Read them at each use: some change while the process runs. */
  readonly settings: Settings;
  readonly signals: Signals;
  /** Present only when traces are exported. */
  readonly tracer: Tracer | null;
}
