import type { Text } from "../../language/text.ts";
import { dayOffNotes } from "../calendars/notes.ts";
import type { WorkingDays } from "../calendars/working-days.ts";
import { compile, type Gap, initialAnchor, type Timing } from "../compile.ts";
import type { MissedPolicy, QueryRow, TimingSpec } from "../spec.ts";
import { settleTicks } from "../ticks/settle.ts";
import { clockChangeNotes, type Note } from "../zones/clock-changes.ts";
import { describeTiming } from "./describe.ts";
import { timingWarnings } from "./warnings.ts";

export interface PreviewOptions {
  /** The ticks shown come after it. Without an anchor, it stands for the moment of creation. */
  from: number;
  count: number;
  anchor?: number | null;
  rows?: QueryRow[] | null;
  days?: WorkingDays | null;
  /** Stretches whose ticks are left out, and what to say of that, given the whole timing and the last tick shown. */
  without?: { gaps: Gap[]; notes(timing: Timing, until: number): Note[] };
  /** Plays a downtime from this tick until `from`. */
  last_tick_at?: number;
  missed_policy?: MissedPolicy;
  missed_limit?: number;
  grace_seconds?: number | null;
}

export interface Preview {
  preview: number[];
  /** Every run that starts at once when the downtime ends, ticks still within their grace included. */
  catch_up?: number[];
  description: Text;
  warnings: Text[];
  notes: Note[];
}

/** Uses the very code that plans ticks, so what it shows is what will happen. */
export function previewTiming(spec: TimingSpec, options: PreviewOptions): Preview {
  const { from, count, rows, days, without, last_tick_at, missed_limit = 100, grace_seconds = null } = options;
  // A schedule that has ticked existed by then, so its default anchor cannot be later.
  const state = { anchor: options.anchor ?? initialAnchor(spec, Math.min(from, last_tick_at ?? from)), rows, days };
  const gaps = without?.gaps ?? [];
  const compiled = (): Timing => (gaps.length > 0 ? compile(spec, state).without(gaps) : compile(spec, state));
  let timing = compiled();
  let catch_up: number[] | undefined;
  if (last_tick_at !== undefined) {
    const cursor = timing.next(last_tick_at);
    catch_up = [];
    if (cursor !== null && cursor <= from) {
      const missed_policy = options.missed_policy ?? (spec.kind === "once" ? "last" : "skip");
      const settled = settleTicks(timing, { cursor, now: from, missed_policy, missed_limit, grace_seconds });
      catch_up = [...settled.catch_up, ...settled.due];
      state.anchor = settled.anchor ?? state.anchor;
      timing = compiled();
    }
  }
  const preview: number[] = [];
  for (let tick = timing.next(from); tick !== null && preview.length < count; tick = timing.next(tick)) {
    preview.push(tick);
  }
  const notes = [...dayOffNotes(spec, state, from, preview), ...clockChangeNotes(spec, state, from, preview)].filter(
    ({ at }) => !gaps.some((gap) => at >= gap.from && at < gap.to),
  );
  notes.push(...(without?.notes(compile(spec, state), preview[count - 1] ?? Number.POSITIVE_INFINITY) ?? []));
  return {
    preview,
    ...(catch_up && { catch_up }),
    description: describeTiming(spec),
    warnings: timingWarnings(spec, from, state),
    notes: notes.sort((a, b) => a.at - b.at),
  };
}
