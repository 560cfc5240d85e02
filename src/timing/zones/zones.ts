// This folder knows time zones. It reads the zone data that the package brings, so that all instances agree on each
// tick.

import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { loadZoneData } from "../../packages/on-demand.cjs";
import { badValue, type TimingError } from "../error.ts";
import { CYCLE, DAY, toSeconds } from "../units.ts";

// Only the data is loaded: the library around it would unpack into far more memory than the search needs.
const data = loadZoneData();

export const ZONE_RULES_VERSION: string = data.version;

/** The data lists changes up to here. Later years repeat those of 400 years before. */
const DATA_END = Date.UTC(2500, 0) / 1000;

/** A stretch of seconds, `end` excluded, in which a zone's clock runs evenly. */
export interface Span {
  start: number;
  end: number;
  offset: number;
  /** How far the clock jumped at `start`. When it is negative, the span is the whole second pass of a repeat. */
  jump: number;
}

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWX";

/** The data's numbers are minutes in base 60, so the digit after the point is seconds. */
function unpackSeconds(packed: string): number {
  const [minutes = "", seconds = "0"] = packed.replace("-", "").split(".");
  const total = [...minutes, seconds.charAt(0)].reduce((sum, digit) => sum * 60 + DIGITS.indexOf(digit), 0);
  return packed.startsWith("-") ? -total : total;
}

export class Zone {
  private readonly starts: number[] = [-Infinity];
  private readonly offsets: number[] = [];

  constructor(packed: string) {
    const [, , westward = "", indices = "", lengths = ""] = packed.split("|");
    const offsets = westward.split(" ").map((offset) => 0 - unpackSeconds(offset));
    const steps = lengths.split(" ").map(unpackSeconds);
    let start = 0;
    for (const [i, digit] of [...indices].entries()) {
      const offset = offsets[DIGITS.indexOf(digit)] ?? 0;
      if (offset !== this.offsets.at(-1)) {
        if (i > 0) this.starts.push(start);
        this.offsets.push(offset);
      }
      start += steps[i] ?? 0;
    }
  }

  spanAt(second: number): Span {
    const shift = second < DATA_END ? 0 : (Math.floor((second - DATA_END) / CYCLE) + 1) * CYCLE;
    const { starts, offsets } = this;
    let low = 0;
    for (let high = starts.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((starts[middle] ?? 0) + shift <= second) low = middle;
      else high = middle - 1;
    }
    const start = (starts[low] ?? 0) + shift;
    const end = (starts[low + 1] ?? DATA_END) + shift;
    const offset = offsets[low] ?? 0;
    const jump = low ? offset - (offsets[low - 1] ?? 0) : 0;
    if (jump >= 0) return { start, end, offset, jump };
    const repeatEnd = Math.min(start - jump, end);
    return second < repeatEnd ? { start, end: repeatEnd, offset, jump } : { start: repeatEnd, end, offset, jump: 0 };
  }

  /** The spans that begin with a clock change in `from`..`to`, both included. */
  *changes(from: number, to: number): Generator<Span> {
    for (let second = from; second <= to; ) {
      const span = this.spanAt(second);
      if (span.jump && span.start >= from) yield span;
      second = span.end;
    }
  }
}

const entries = new Map<string, { name: string; rules: { packed: string; zone?: Zone } }>();
for (const packed of data.zones) {
  const name = packed.slice(0, packed.indexOf("|"));
  entries.set(name.toLowerCase(), { name, rules: { packed } });
}
for (const link of data.links) {
  const [target = "", name = ""] = link.split("|");
  const rules = entries.get(target.toLowerCase())?.rules;
  if (rules) entries.set(name.toLowerCase(), { name, rules });
}

export const zoneNames = (): string[] => [...entries.values()].map(({ name }) => name).sort();

export const canonicalZone = (name: string): string | null => entries.get(name.trim().toLowerCase())?.name ?? null;

export const hostZone = (): string => canonicalZone(Intl.DateTimeFormat().resolvedOptions().timeZone ?? "") ?? "UTC";

function nearestZone(typed: string): string | null {
  const names = zoneNames();
  // An abbreviation is no typo, and its neighbour is another place: MSK is ten hours from MST.
  if (/^[a-z]{3,4}$/i.test(typed))
    return names.find((name) => name.toLowerCase().endsWith(`/${typed.toLowerCase()}`)) ?? null;
  const cityOf = (name: string): string => name.slice(name.lastIndexOf("/") + 1);
  const city = nearest(cityOf(typed).replaceAll(" ", "_"), names.map(cityOf));
  return nearest(typed, names) ?? names.find((name) => cityOf(name) === city) ?? null;
}

export function unknownZone(name: unknown): TimingError {
  const form = text('an IANA time zone such as "Europe/Berlin"', 'часовой пояс IANA, например "Europe/Moscow"');
  return badValue("timezone", name, form, typeof name === "string" ? nearestZone(name) : null);
}

export function zoneOf(name: string): Zone {
  const rules = entries.get(name.toLowerCase())?.rules;
  if (!rules) throw unknownZone(name);
  rules.zone ??= new Zone(rules.packed);
  return rules.zone;
}

/** Milliseconds east of UTC. */
export const offsetAt = (zone: string, at: number): number => zoneOf(zone).spanAt(toSeconds(at)).offset * 1000;

/** When the zone's clock first shows `wall`; if it skips that reading, the first instant after the gap. */
export function fromLocal(zone: string, wall: number): number {
  const rules = zoneOf(zone);
  let span = rules.spanAt(toSeconds(wall) - DAY);
  while (wall >= (span.end + span.offset) * 1000) span = rules.spanAt(span.end);
  return Math.max(wall - span.offset * 1000, span.start * 1000);
}

/** "2027-03-28 03:00:00" */
export const formatLocal = (zone: string, at: number): string =>
  new Date(at + offsetAt(zone, at)).toISOString().slice(0, -5).replace("T", " ");
