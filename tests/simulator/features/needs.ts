import type { Feature } from "../feature.ts";
import { during, type Life, type Outcome, type Run } from "../judge/outcome.ts";
import { isTicking } from "../judge/ticks.ts";
import type { Step } from "../step.ts";

const ticking = (other?: string) => (schedule) =>
  schedule.state !== "deleted" && schedule.after.length === 0 && schedule.run_on === "one" && schedule.key !== other;

/**
 * Whether the need for another schedule was met by a time, going by the latest tick that it really had. Null where the
 * manual leaves room, as when that schedule is a follower or was paused.
 */
function wasMet(outcome: Outcome, needed: Life | undefined, run: Run, by: number): boolean | null {
  const tick = needed?.ticks?.findLast(({ at }) => at <= run.due);
  if (!tick?.sure || tick.dropped || needed.view.external) return null;
  if (!during(needed, tick.at, run.due).every((era) => isTicking(era) && era.is.kind !== "after" && !era.is.calendar))
    return null;
  const own = needed.runs.filter((each) => each.due >= tick.at && each.status === "success" && each.ended <= by);
  if (own.some((each) => each.due === tick.at && !outcome.retried(each))) return true;
  // A backfill goes by the present timing, so it may stand for a later moment than the tick that there was.
  const is_asked = ({ trigger, due }: Run) => trigger === "manual" || (trigger === "backfill" && due > tick.at);
  const doubtful = needed.runs.some((each) => each.due >= tick.at && (is_asked(each) || outcome.retried(each)));
  return doubtful ? null : false;
}

async function need(step: Step): Promise<void> {
  const one = step.editable(ticking());
  const other = step.schedule(ticking(one?.key));
  if (one && other) await step.ask("schedules.update", one.key, { needs: [other.key] });
}

export default {
  name: "needs",
  share: 0.5,
  fields(step) {
    const needed = step.schedule(ticking());
    return needed && { needs: [needed.key] };
  },
  setUp: need,
  most: { need: 4 },
  edits: { need },
  judge(outcome) {
    for (const run of outcome.runs) {
      if (run.trigger !== "schedule" || !run.life || run.life.eras.every(({ is }) => is.needs.length === 0)) continue;
      const [{ is }, ...later] = during(run.life, run.due, run.ended);
      if (is.needs.length === 0 || later.length > 0 || outcome.retried(run) || outcome.forgotten(run.due, run.ended))
        continue;
      const met = (by: number) => is.needs.map((key) => wasMet(outcome, outcome.lives.get(key), run, by));
      if (run.executions.length > 0 && met(run.executions[0].began + 1000).includes(false))
        outcome.object("needs", run, `it started before ${is.needs} had succeeded.`);
      // A success that is stored late, or just before the wait ends, may be noticed too late.
      const waited = run.reason === "upstream" && !outcome.troubled(run.due, run.ended);
      if (waited && met(Math.max(run.due - 300, run.ended - 2 * outcome.world.beat_ms)).every((each) => each === true))
        outcome.object(
          "needs",
          run,
          `it was skipped, though the latest tick of ${is.needs} had succeeded. ${run.message}`,
        );
    }
  },
} satisfies Feature;
