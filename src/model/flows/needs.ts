import { deadline, hold, release } from "../runs/lifecycle.ts";
import type { Run } from "../runs/run.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { timingSince, usableTiming } from "../ticks/plan.ts";

/** How one entry of `needs` stands for one tick. */
export interface Need {
  key: string;
  /** Its latest tick at or before the waiting one, if it has had any. */
  tick: number | null;
  /** The run whose success counts. */
  met_by?: number;
  /** Otherwise the newest run of that tick, if there is one. */
  run_id?: number;
}

/** Whether a run must wait for its schedule's `needs`. One that a person has started doesn't. */
export const mustWait = ({ trigger }: Run, { definition }: Schedule): boolean =>
  definition.needs.length > 0 && trigger !== "manual";

/** `first` is the needed schedule itself or, for a follower, the first schedule of its flows. */
export function neededTick(first: Schedule, due_at: number): number | null {
  return usableTiming(first) && timingSince(first, due_at).previous(due_at + 1);
}

/** The run as it is to be stored: held for its first unmet need, or else free to start. */
export function heldFor(run: Run, schedule: Schedule, needs: Need[], now: number): Run {
  const { awaits, blocked_by, ...detail } = run.detail;
  const expires_at = deadline(run, schedule.definition.start_deadline_seconds);
  const unmet = needs.find((need) => need.met_by === undefined);
  if (!unmet) {
    const upstream = needs.map((need) => Number(need.met_by));
    // Time spent waiting for another schedule is no lateness of the scheduler.
    const start_at = run.hold ? Math.max(run.start_at, now) : run.start_at;
    return release({ ...run, expires_at, detail: { ...detail, upstream } }, start_at);
  }
  const waiting: Run = {
    ...run,
    // The wait ends at the schedule's next tick. For a catch-up or a backfill that tick has passed, so the next future
    // one counts.
    expires_at: expires_at ?? usableTiming(schedule)?.next(Math.max(run.due_at, run.start_at)) ?? null,
    detail: { ...detail, awaits: { key: unmet.key, tick: unmet.tick }, blocked_by: unmet.run_id },
  };
  return hold(waiting, { kind: "upstream", name: unmet.key });
}
