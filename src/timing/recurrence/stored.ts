import type { TimingSpec } from "../spec.ts";
import { cronPattern, type Pattern, sliced } from "../ticks/pattern.ts";
import { HOUR, MINUTE, toSeconds } from "../units.ts";
import { offsetAt } from "../zones/zones.ts";
import { completed } from "./dates.ts";
import { type DateStamp, parseStamp } from "./lines.ts";
import { endOf, excluding, seriesOf } from "./occurrences.ts";
import { parseRule, type Recurrence } from "./rule.ts";

// A stored `rrule` is the rule, and at most one EXDATE line in local time. Its `anchor` is in local time too,
// so that a start in the hour that a clock change skips still gives the right time of day.

export const wallOf = (zone: string, second: number): number => second + offsetAt(zone, second * 1000) / 1000;

export function storedRule({ preset }: TimingSpec): { rule: Recurrence; excluded: DateStamp[]; start: number | null } {
  const [rule = "", excluded = ""] = String(preset.rrule).split("\nEXDATE:");
  return {
    rule: parseRule(rule),
    excluded: excluded.split(",").flatMap((stamp) => parseStamp(stamp) ?? []),
    start: preset.anchor ? toSeconds(Date.parse(`${preset.anchor}Z`)) : null,
  };
}

/** `anchor` is the second from which a rule with no start of its own counts. */
export function rulePatterns(spec: TimingSpec, anchor: number): Pattern[] {
  const stored = storedRule(spec);
  const start = stored.start ?? wallOf(spec.timezone, anchor);
  const rule = completed(stored.rule, start);
  const series = seriesOf(
    rule,
    start,
    stored.excluded.some(({ timed }) => timed),
  );
  const end = endOf(rule, start, series, (utc) => wallOf(spec.timezone, utc));
  return series.flatMap((each) => {
    const { days, times } = excluding(each, stored.excluded);
    const field = (unit: number): string => [...new Set(times.map((time) => Math.floor(time / unit) % 60))].join();
    return sliced({ ...cronPattern(`${field(1)} ${field(MINUTE)} ${field(HOUR)} * * *`), dates: days }, start, end);
  });
}
