import { type Text, text } from "../../language/text.ts";
import { compile, searchOf } from "../compile.ts";
import type { TimingSpec, TimingState } from "../spec.ts";
import type { TickSearch } from "../ticks/search.ts";
import { ALL_DAY } from "../ticks/window.ts";
import { DAY, formatTime, HOUR, mod, toSeconds } from "../units.ts";
import { formatLocal, type Span, zoneOf } from "./zones.ts";

export interface Note {
  at: number;
  text: Text;
}

const clock = (wall: number): string => formatTime(mod(wall, DAY));

function jumpWords({ start, offset, jump }: Span): Text {
  const [from, to] = [clock(start + offset - jump), clock(start + offset)];
  return jump > 0
    ? text(`clocks go forward from ${from} to ${to}`, `часы переводят вперёд с ${from} на ${to}`)
    : text(`clocks go back from ${from} to ${to}`, `часы переводят назад с ${from} на ${to}`);
}

/** A sentence on a clock change within three hours of an instant. */
export function clockChangeNear(zone: string, at: number): Text | null {
  const [change] = zoneOf(zone).changes(toSeconds(at) - 3 * HOUR, toSeconds(at) + 3 * HOUR);
  if (!change) return null;
  const date = formatLocal(zone, change.start * 1000).slice(0, 10);
  const { en, ru } = jumpWords(change);
  return text(`On ${date} in ${zone}, ${en}.`, `${date.split("-").reverse().join(".")} в поясе ${zone} ${ru}.`);
}

/** The wall time of the first open tick that a gap took away. */
function droppedBy(search: TickSearch, change: Span): number | null {
  const open = search.rules.filter((rule) => !rule.fixed && !rule.elapsed);
  return search.skippedBy(change, open);
}

function notesOn(search: TickSearch, change: Span, ticks: number[]): Note[] {
  const { start, end, offset, jump } = change;
  const cause = jumpWords(change);
  const note = (second: number, en: string, ru: string): Note => ({
    at: second * 1000,
    text: text(`${en}: ${cause.en}.`, `${ru}: ${cause.ru}.`),
  });
  const notes: Note[] = [];
  if (jump > 0) {
    const [moved, dropped] = [search.movedTo(change), droppedBy(search, change)];
    if (moved !== null) notes.push(note(start, `Moved from ${clock(moved)}`, `Перенесено с ${clock(moved)}`));
    if (dropped !== null) {
      notes.push(note(start, `No tick at ${clock(dropped)}`, `В ${clock(dropped)} срабатывания не будет`));
    }
  } else if (search.rules.some((rule) => !rule.elapsed)) {
    for (const tick of ticks.filter((second) => second >= start + jump && second < end)) {
      const time = clock(tick + offset - (tick < start ? jump : 0));
      if (tick >= start) notes.push(note(tick, `The second ${time} of the day`, `Второй раз за сутки в ${time}`));
      else if (search.first(tick - jump, tick - jump + 1) === null) {
        notes.push(note(tick, `Only at the first ${time}`, `Только в первые ${time}`));
      }
    }
  }
  return notes;
}

/** What clock changes did to `ticks`, the consecutive ticks that follow `from`. */
export function clockChangeNotes(spec: TimingSpec, state: TimingState, from: number, ticks: number[]): Note[] {
  const seconds = ticks.map(toSeconds);
  const last = seconds.at(-1);
  if (last === undefined) return [];
  const search = searchOf(spec, state);
  const changes = [...search.zone.changes(toSeconds(from) - DAY, last + DAY)];
  return changes
    .flatMap((change) => notesOn(search, change, seconds))
    .filter(({ at }) => at > from && at <= last * 1000);
}

/** Whether an instant is a tick, and if not, what kept it from being one. */
export function explainInstant(
  spec: TimingSpec,
  state: TimingState,
  at: number,
): "tick" | "outside_window" | "clock_change" | "not_a_tick" {
  const second = toSeconds(at);
  const ticks = (timing: TimingSpec): boolean => compile(timing, state).count(second * 1000 - 1, at) > 0;
  if (ticks(spec)) return "tick";
  const bare = { ...spec, window_start: null, window_end: null };
  if (ticks(bare)) return "outside_window";
  const search = searchOf(bare, state);
  const span = search.zone.spanAt(second);
  const { start, offset, jump } = span;
  if (second >= start + Math.abs(jump) || !jump) return "not_a_tick";
  // A skipped time has no instant of its own: people name it by the gap's end, or by the offset from before it.
  if (second === start && droppedBy(search, span) !== null) return "clock_change";
  const rules = search.rules.filter((rule) => !rule.elapsed);
  const onClock = search.search(rules, second, second + 1, offset - Math.max(jump, 0), ALL_DAY);
  return onClock === null ? "not_a_tick" : "clock_change";
}
