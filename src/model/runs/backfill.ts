import { isTicking, type Schedule } from "../schedules/schedule.ts";
import { deadline, hold } from "./lifecycle.ts";
import { type Hold, type Run, turnOf } from "./run.ts";

/** The latest instant that a date can show. A run that may start only then keeps no other run waiting for its turn. */
const NEVER = 8_640_000_000_000_000;

/**
 * Pausing or switching off a schedule holds the runs of its backfills that have not started, until it ticks again.
 * A held run can't expire, and its start deadline counts afresh from the end of the pause.
 * A backfill that is asked for meanwhile runs, as a manual run does.
 */
export function followPause(run: Run, schedule: Schedule, now: number): Run {
  const { awaits } = run.detail;
  const behind: Hold = awaits ? { kind: "upstream", name: awaits.key } : turnOf(run.schedule_id);
  if (isTicking(schedule)) {
    if (run.hold?.kind !== "pause") return run;
    const resumed = { ...run, start_at: now };
    return hold({ ...resumed, expires_at: deadline(resumed, schedule.definition.start_deadline_seconds) }, behind);
  }
  if (run.trigger !== "backfill" || run.status !== "queued") return run;
  return hold({ ...run, start_at: NEVER, expires_at: null }, { kind: "pause", name: String(run.schedule_id) });
}
