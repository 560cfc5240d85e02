import type { Cancel, Clock } from "../model/cluster/clock.ts";
import { AHEAD_MS, HAND_BACK_MS, MOST_AHEAD } from "../model/runs/pace.ts";
import type { Assignment, Reservation } from "./link.ts";

// A claim costs a commit, and a slot that waits for one after every short run is idle most of the time. So runs of
// scripts that have proved quick are claimed ahead of the slots. Whatever doesn't start soon is handed back unstarted.
// A few at a time are cleared to start, so that after a crash the cluster knows that the others never did.

const SAMPLES = 10;
const MEMORY = 100;
const QUICK_MS = AHEAD_MS / 2;
/** No run counts as shorter than this, which bounds how many are claimed ahead. */
export const SHORTEST_MS = 0.25;

/** How long scripts have lately taken on this instance. */
export class Durations {
  private readonly scripts = new Map<string, { ms: number; samples: number }>();

  /** It keeps the mean of about the last hundred runs, so that one pause of the process doesn't undo it. */
  note(script_id: string, ms: number): void {
    const known = this.scripts.get(script_id);
    if (!known) return void this.scripts.set(script_id, { ms, samples: 1 });
    known.samples = Math.min(known.samples + 1, MEMORY);
    known.ms += (ms - known.ms) / known.samples;
  }

  forget(script_id: string): void {
    this.scripts.delete(script_id);
  }

  isUntried(script_id: string): boolean {
    return (this.scripts.get(script_id)?.samples ?? 0) < SAMPLES;
  }

  /** Null unless the script has proved quick. */
  usualMs(script_id: string): number | null {
    const known = this.scripts.get(script_id);
    return known && known.samples >= SAMPLES && known.ms <= QUICK_MS ? Math.max(known.ms, SHORTEST_MS) : null;
  }
}

const isCleared = ({ reservation, place = 0 }: Assignment): boolean => !reservation || place < reservation.cleared;

/** The claimed runs of one lane that wait for a slot, oldest first. */
export class ClaimedAhead {
  private entries: { assignment: Assignment; since: number }[] = [];
  private next = 0;
  /** Time that doesn't count as waiting for a slot. Each `since` is less what this was then. */
  private excused_ms = 0;
  private cancelTimer: Cancel | null = null;
  private readonly clock: Clock;
  private readonly handBack: (assignments: Assignment[]) => void;

  constructor(clock: Clock, handBack: (assignments: Assignment[]) => void) {
    this.clock = clock;
    this.handBack = handBack;
  }

  get size(): number {
    return this.entries.length - this.next;
  }

  get assignments(): Assignment[] {
    return this.entries.slice(this.next).map((each) => each.assignment);
  }

  /** `since` is the elapsed time now. In a crowd, each further `MOST_AHEAD` runs may wait as long again. */
  add(assignment: Assignment, since: number): void {
    const longer = Math.max(0, this.size / MOST_AHEAD - 1) * HAND_BACK_MS;
    this.entries.push({ assignment, since: since + longer - this.excused_ms });
    this.cancelTimer ??= this.clock.after(HAND_BACK_MS, () => this.checkOldest());
  }

  /** The next one to start, if it is cleared. */
  take(now: number): Assignment | undefined {
    const first = this.entries[this.next];
    if (!first) return undefined;
    // A timer can't tell us while runs that never yield keep the process busy.
    if (now - this.excused_ms - first.since >= HAND_BACK_MS) return void this.giveUp();
    if (!isCleared(first.assignment)) return undefined;
    if (++this.next === this.entries.length) this.reset();
    return first.assignment;
  }

  /** Whether no more than these few are cleared, with others behind them. */
  runsLow(few: number): boolean {
    if (this.size === 0) return false;
    // A claim begins with the runs that had slots, which need no mark, so cleared ones may stand behind others.
    return !this.isClearedAt(this.next) || !this.isClearedAt(Math.min(this.next + few, this.entries.length - 1));
  }

  /** How far each reservation must be cleared for the next `count` runs to start. */
  marksFor(count: number): Map<Reservation, number> {
    const marks = new Map<Reservation, number>();
    this.entries.slice(this.next, this.next + count).forEach(({ assignment }) => {
      if (assignment.reservation && !isCleared(assignment))
        marks.set(assignment.reservation, Number(assignment.place) + 1);
    });
    return marks;
  }

  /** Says that they have waited this long for the database, which is no sign that their script has slowed down. */
  excuse(ms: number): void {
    this.excused_ms += ms;
    if (this.size > 0) this.cancelTimer ??= this.clock.after(HAND_BACK_MS, () => this.checkOldest());
  }

  /** Hands all of them back. */
  giveUp(): void {
    const { assignments } = this;
    this.reset();
    this.handBack(assignments);
  }

  private isClearedAt(index: number): boolean {
    const entry = this.entries[index];
    return entry === undefined || isCleared(entry.assignment);
  }

  private checkOldest(): void {
    [this.entries, this.next] = [this.entries.slice(this.next), 0];
    const [first] = this.entries;
    this.cancelTimer = null;
    // One that is not cleared waits for the database, which could not take it back any sooner. `excuse` follows.
    if (!first || !isCleared(first.assignment)) return;
    const left = first.since + this.excused_ms + HAND_BACK_MS - this.clock.elapsed();
    if (left <= 0) this.giveUp();
    else this.cancelTimer = this.clock.after(left, () => this.checkOldest());
  }

  private reset(): void {
    this.cancelTimer?.();
    [this.entries, this.next, this.cancelTimer] = [[], 0, null];
  }
}
