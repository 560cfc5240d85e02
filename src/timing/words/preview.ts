import type { Text } from "../../language/text.ts";
import { dayOffNotes } from "../calendars/notes.ts";
import type { WorkingDays } from "../calendars/working-days.ts";
import { compile, initialAnchor } from "../compile.ts";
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
  const { from, count, rows, days, last_tick_at, missed_limit = 100, grace_seconds = null } = options;
  // A schedule that has ticked existed by then, so its default anchor cannot be later.
  const state = { anchor: options.anchor ?? initialAnchor(spec, Math.min(from, last_tick_at ?? from)), rows, days };
  let timing = compile(spec, state);
  let catch_up: number[] | undefined;
  if (last_tick_at !== undefined) {
    const cursor = timing.next(last_tick_at);
    catch_up = [];
    if (cursor !== null && cursor <= from) {
      const missed_policy = options.missed_policy ?? (spec.kind === "once" ? "last" : "skip");
      const settled = settleTicks(timing, { cursor, now: from, missed_policy, missed_limit, grace_seconds });
      catch_up = [...settled.catch_up, ...settled.due];
      state.anchor = settled.anchor ?? state.anchor;
      timing = compile(spec, state);
    }
  }
  const preview: number[] = [];
  for (let tick = timing.next(from); tick !== null && preview.length < count; tick = timing.next(tick)) {
    preview.push(tick);
  }
  return {
    preview,
    ...(catch_up && { catch_up }),
    description: describeTiming(spec),
    warnings: timingWarnings(spec, from, state),
    notes: [...dayOffNotes(spec, state, from, preview), ...clockChangeNotes(spec, state, from, preview)].sort(
      (a, b) => a.at - b.at,
    ),
  };
}
