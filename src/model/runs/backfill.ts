import { hold } from "./lifecycle.ts";
import { type Hold, type Run, turnOf } from "./run.ts";

/** The latest instant that a date can show. A run that may start only then keeps no other run waiting for its turn. */
const NEVER = 8_640_000_000_000_000;

/**
 * Pausing or switching off a schedule holds the runs of its backfills that have not started, until it ticks again.
 * A backfill that is asked for meanwhile runs, as a manual run does.
 */
export function followPause(run: Run, ticking: boolean, now: number): Run {
  const { awaits } = run.detail;
  const behind: Hold = awaits ? { kind: "upstream", name: awaits.key } : turnOf(run.schedule_id);
  if (ticking) return run.hold?.kind === "pause" ? hold({ ...run, start_at: now }, behind) : run;
  if (run.trigger !== "backfill" || run.status !== "queued") return run;
  return hold({ ...run, start_at: NEVER }, { kind: "pause", name: String(run.schedule_id) });
}
