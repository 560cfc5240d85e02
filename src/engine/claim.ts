import type { Lease } from "../model/instance.ts";
import { timingOf } from "../model/plan.ts";
import type { Run } from "../model/run.ts";
import type { Schedule } from "../model/schedule.ts";
import type { Tx } from "../store/db.ts";
import type { Core } from "./core.ts";
import type { Eligibility } from "./eligibility.ts";

// What the planner and the dispatcher have in common: both take runs for this process.

export interface Claimed {
  run: Run;
  schedule: Schedule | null;
}

export interface Claimant {
  readonly core: Core;
  readonly eligibility: Eligibility;
  readonly lease: Lease;
  /** Runs `work` while the lease is held, and starts the runs that it claimed once they are committed. */
  claim(work: (tx: Tx, lease: Lease) => Promise<Claimed[]>): Promise<void>;
  /** Whether an attempt is executing in this process. */
  isRunning(run_id: number): boolean;
  flushResults(): Promise<void>;
}

/** No automatic start happens outside the window. */
export function earliestStart(run: Run, schedule: Schedule | null, now: number): number {
  return !schedule?.definition.window_start || run.detail.by_hand ? now : timingOf(schedule).opensAt(now);
}

export const hasExpired = (run: Run, now: number): boolean => run.expires_at !== null && run.expires_at <= now;
