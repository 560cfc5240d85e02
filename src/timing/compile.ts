import { LRUCache } from "lru-cache";
import type { TimingSpec, TimingState } from "./spec.ts";
import { Rule } from "./ticks/matcher.ts";
import { patternsOf, periodOf, usesAnchor } from "./ticks/pattern.ts";
import { TickSearch, type Ticks } from "./ticks/search.ts";
import { ALL_DAY, firstInside, windowOf } from "./ticks/window.ts";
import { DAY, END_SECOND, FIRST_SECOND, mod, toSeconds } from "./units.ts";
import { fromLocal, offsetAt, type Zone, zoneOf } from "./zones/zones.ts";

/** The ticks `start + k × period` before `end`. */
function series(start: number, period: number, end: number): Ticks {
  const before = (second: number): number => Math.max(0, Math.ceil((Math.min(second, end) - start) / period));
  return {
    first(from, to) {
      const second = start + before(from) * period;
      return second < Math.min(to, end) ? second : null;
    },
    count: (from, to) => Math.max(0, before(to) - before(from)),
  };
}

const presetAnchor = ({ preset }: TimingSpec): number | null =>
  preset.anchor ? Date.parse(String(preset.anchor)) : null;

const anchorSecond = (spec: TimingSpec, state: TimingState): number =>
  toSeconds(state.anchor ?? presetAnchor(spec) ?? 0);

/** The preset's anchor, or the default for a timing created at `now`; null if the timing uses none. */
export function initialAnchor(spec: TimingSpec, now: number): number | null {
  // Any later result of a query may hold a `/n`.
  if (spec.kind !== "query" && !patternsOf(spec).some(usesAnchor)) return null;
  const given = presetAnchor(spec);
  if (given !== null || spec.kind !== "interval") return given ?? toSeconds(now) * 1000;
  const wall = now + offsetAt(spec.timezone, now);
  return fromLocal(spec.timezone, wall - mod(wall, DAY * 1000));
}

export function searchOf(spec: TimingSpec, state: TimingState): TickSearch {
  const zone = zoneOf(spec.timezone);
  const window = windowOf(spec)?.open ?? ALL_DAY;
  const anchor = anchorSecond(spec, state);
  const rules = patternsOf(spec, state.rows).map((pattern) => new Rule(pattern, zone, anchor));
  // A time of day outside the window never ticks, not even on the night when a gap would move it inside.
  const usable = window === ALL_DAY ? rules : rules.filter((rule) => rule.reaches(window));
  return new TickSearch(usable, zone, window);
}

/** A timing ready to be asked. Instants are epoch milliseconds, and the window is always applied. */
export class Timing {
  private readonly spec: TimingSpec;
  private readonly rows: TimingState["rows"];
  private readonly zone: Zone;
  private readonly window: ReturnType<typeof windowOf>;
  private readonly ticks: Ticks;

  constructor(spec: TimingSpec, state: TimingState) {
    this.spec = spec;
    this.rows = state.rows;
    this.zone = zoneOf(spec.timezone);
    this.window = windowOf(spec);
    if (spec.kind === "once") {
      const at = Date.parse(String(spec.preset.at));
      this.ticks = series(toSeconds(at), 1, toSeconds(at) + (this.opensAt(at) === at ? 1 : 0));
    } else if (spec.kind === "interval" && !this.window) {
      this.ticks = series(anchorSecond(spec, state), periodOf(spec.preset), END_SECOND);
    } else this.ticks = searchOf(spec, state);
  }

  /** The first tick strictly after an instant. */
  next(after: number): number | null {
    const second = this.ticks.first(toSeconds(after) + 1, END_SECOND);
    return second === null ? null : second * 1000;
  }

  /** The last tick strictly before an instant. It bisects the forward search, so the two cannot disagree. */
  previous(before: number): number | null {
    let end = Math.min(Math.ceil(before / 1000), END_SECOND);
    let best: number | null = null;
    for (let reach = 1; best === null; reach *= 4) {
      if (!(end > FIRST_SECOND)) return null;
      best = this.ticks.first(end - reach, end);
      if (best === null) end -= reach;
    }
    while (best + 1 < end) {
      const middle = Math.ceil((best + end) / 2);
      const later = this.ticks.first(middle, end);
      if (later === null) end = middle;
      else best = later;
    }
    return best * 1000;
  }

  /** The number of ticks in (after, until]. */
  count(after: number, until: number): number {
    return this.ticks.count(toSeconds(after) + 1, toSeconds(until) + 1);
  }

  /** `at` itself if the window is open then, else its next opening. */
  opensAt(at: number): number {
    return this.window ? Math.max(at, firstInside(this.window.open, this.zone, toSeconds(at)) * 1000) : at;
  }

  /** The first instant from `at` on that is outside the window; Infinity if there is none. */
  closesAt(at: number): number {
    return this.window ? Math.max(at, firstInside(this.window.closed, this.zone, toSeconds(at)) * 1000) : Infinity;
  }

  /** The same timing counted from another anchor; null if it uses none. */
  anchoredAt(anchor: number): Timing | null {
    return patternsOf(this.spec, this.rows).some(usesAnchor) ? compile(this.spec, { anchor, rows: this.rows }) : null;
  }
}

const timings = new LRUCache<string, Timing>({ max: 20_000 });
// A query's rows make its key and its timing up to a thousand times larger.
const queryTimings = new LRUCache<string, Timing>({ max: 100 });

/** Takes a normalized timing. The state's anchor wins over the preset's. */
export function compile(spec: TimingSpec, state: TimingState): Timing {
  const { kind, preset, timezone, window_start, window_end } = spec;
  const key = JSON.stringify([kind, preset, timezone, window_start, window_end, state.anchor, state.rows]);
  const cache = state.rows ? queryTimings : timings;
  const known = cache.get(key);
  if (known) return known;
  const timing = new Timing({ kind, preset: { ...preset }, timezone, window_start, window_end }, state);
  cache.set(key, timing);
  return timing;
}
