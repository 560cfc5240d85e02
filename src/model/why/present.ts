import type { Text } from "../../language/text.ts";
import type { Lateness } from "../alerts/deadlines.ts";
import type { Miss } from "../alerts/miss.ts";
import type { Lease } from "../cluster/instance.ts";
import type { StoredFreeze } from "../freezes/freeze.ts";
import type { Breaker } from "../runs/breaker.ts";
import type { Usage } from "../runs/limits.ts";
import type { Run } from "../runs/run.ts";
import type { Change } from "../schedules/change.ts";
import type { Schedule } from "../schedules/schedule.ts";
import type { ScriptSummary } from "../scripts/script.ts";
import type { Cursor } from "../ticks/cursor.ts";
import type { Lack } from "./lacks.ts";
import type { Triggers } from "./triggers.ts";

/** All that "why" knows of a schedule and the cluster as they are now. */
export interface Present extends Triggers {
  schedule: Schedule;
  cursor: Cursor;
  now: number;
  freezes: readonly StoredFreeze[];
  backoffs?: ReadonlyMap<string, number>;
  /** The change that switched it off, paused it or deleted it. */
  stopped_by?: Change;
  /** Its unfinished runs, oldest first. */
  live: Run[];
  last?: Run;
  /** Its latest ended run, even one that never started. Read only if it has no next tick. */
  newest?: Run;
  /** The failure that needs attention. */
  failed?: Run;
  /** Ticks that never ran, and that nobody has dealt with. */
  miss?: Miss;
  late?: Lateness;
  /** How many runs of any kind could start now, and have not. */
  queue_depth: number;
  /** Whether the reader may be told counts that include other teams' runs. */
  sees_all: boolean;
  /** Its script, and how much of its limits that is using. */
  script?: ScriptSummary;
  usage?: Usage;
  /** What no instance has. */
  missing: Text | null;
  leases: Lease[];
  /** What one instance lacks for it. */
  lackOf(lease: Lease): Lack | null;
  /** The instances that would take its runs. */
  eligible: Lease[];
  /** By lease: how many of its slots for ticks are taken. */
  ticks_running: Map<string | null, number>;
  /** The open breaker that it would meet. */
  breaker?: Breaker;
  /** Set while this instance's writes fail: the error, or nothing for those who may not read it. */
  outage?: { cause: Text | null };
  /** A database's error may quote the query. */
  may_read_scripts: boolean;
}
