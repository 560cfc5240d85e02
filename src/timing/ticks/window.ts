import type { TimingSpec } from "../spec.ts";
import { DAY, mod, parseTime } from "../units.ts";
import type { Zone } from "../zones/zones.ts";

/** Parts of the local day in ascending order, in seconds, `to` excluded. */
export type Window = readonly { from: number; to: number }[];

export const ALL_DAY: Window = [{ from: 0, to: DAY }];

function between(start: number, end: number): Window {
  if (start < end) return [{ from: start, to: end }];
  const parts = [
    { from: 0, to: end },
    { from: start, to: DAY },
  ];
  return parts.filter(({ from, to }) => from < to);
}

/** The parts of the day inside and outside a timing's window. */
export function windowOf(spec: TimingSpec): { open: Window; closed: Window } | null {
  const start = parseTime(spec.window_start);
  const end = parseTime(spec.window_end);
  if (start === null || end === null || end - start === DAY) return null;
  return { open: between(start, end), closed: between(end, start) };
}

/** The first second from `from` on at which the zone's clock is inside the window. */
export function firstInside(window: Window, zone: Zone, from: number): number {
  for (let second = from; ; ) {
    const { end, offset } = zone.spanAt(second);
    const time = mod(second + offset, DAY);
    const wait = (window.find(({ to }) => time < to)?.from ?? DAY) - time;
    if (!(wait > 0)) return second;
    second = Math.min(second + wait, end);
  }
}
