import type { Cancel, Clock } from "../model/cluster/clock.ts";
import { parseDuration } from "../timing/index.ts";

/** Milliseconds, or a length such as "90s", "5m", "2h" or "1d". */
export type Duration = number | string;

export interface MoveOptions {
  /** Whether each run must return before time goes on. Turn it off for scripts that are meant to hang. Default true. */
  wait?: boolean;
}

export interface ClockOptions {
  /**
   * For playing weeks quickly: the checks that a scheduler makes every second, as for alerts and deadlines, are made
   * only this often, and at both ends of each move. Ticks, retries and timeouts stay exact.
   */
  check_every?: Duration;
}

interface Timer {
  at: number;
  callback: () => void;
  /** The clock stops for it. */
  exact: boolean;
}

function milliseconds(duration: Duration): number {
  const seconds = typeof duration === "string" ? parseDuration(duration) : duration / 1000;
  if (seconds === null || !Number.isFinite(seconds))
    throw new TypeError(`Expected milliseconds or a length such as "5m", got ${JSON.stringify(duration)}.`);
  return Math.round(seconds * 1000);
}

/** A clock that stands still until a test moves it. Several schedulers can share one. */
export class TestClock implements Clock {
  readonly by_hand = true;
  /** Each lets one scheduler do what is due, and says whether anything happened. */
  readonly settlers = new Set<(wait: boolean, check: boolean) => Promise<boolean>>();
  /** How many calls of `sleep` have not returned. */
  sleeping = 0;
  /** Each is called when a script falls asleep. */
  readonly onSleep = new Set<() => void>();
  private readonly timers = new Set<Timer>();
  private readonly check_ms: number;
  private origin: number;
  private passed = 0;

  constructor(now: string | number | Date = Date.now(), { check_every = 0 }: ClockOptions = {}) {
    this.check_ms = milliseconds(check_every);
    this.origin = new Date(now).getTime();
    if (Number.isNaN(this.origin)) throw new TypeError(`Expected an instant, got ${JSON.stringify(now)}.`);
  }

  now(): number {
    return this.origin + this.passed;
  }

  elapsed(): number {
    return this.passed;
  }

  after(ms: number, callback: () => void): Cancel {
    return this.add({ at: this.passed + Math.max(0, ms), callback, exact: true });
  }

  poll(ms: number, callback: () => void): Cancel {
    return this.add({ at: this.passed + (ms < 1000 ? ms : Math.max(ms, this.check_ms)), callback, exact: false });
  }

  /** For a script that should take time: the clock goes on while it waits here. */
  sleep(duration: Duration): Promise<void> {
    return new Promise((resolve) => {
      this.after(milliseconds(duration), () => resolve(void this.sleeping--));
      this.sleeping++;
      for (const listener of this.onSleep) listener();
    });
  }

  /** Lets time pass, stopping at everything that falls due on the way. */
  async advance(duration: Duration, options: MoveOptions = {}): Promise<void> {
    const end = this.passed + Math.max(0, milliseconds(duration));
    await this.settle(options);
    while (this.passed < end) {
      let next = end;
      for (const { at, exact } of this.timers) if (exact) next = Math.min(next, at);
      this.moveTo(next);
      await this.catchUp(options, next === end || this.check_ms === 0);
    }
  }

  /** Moves time at once, as when a machine wakes from sleep. A negative length sets the clock back. */
  async jump(duration: Duration, options: MoveOptions = {}): Promise<void> {
    const ms = milliseconds(duration);
    if (ms < 0) this.origin += ms;
    else this.moveTo(this.passed + ms);
    await this.settle(options);
  }

  /** Resolves once all that is due now has happened. */
  settle(options: MoveOptions = {}): Promise<void> {
    return this.catchUp(options, true);
  }

  private async catchUp({ wait = true }: MoveOptions, check: boolean): Promise<void> {
    // One part's work may give another something to wait for, which takes it another round to notice.
    for (let quiet = 0; quiet < 2; ) {
      let active = false;
      for (const settler of this.settlers) if (await settler(wait, check)) active = true;
      quiet = active ? 0 : quiet + 1;
    }
  }

  private add(timer: Timer): Cancel {
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  private moveTo(passed: number): void {
    this.passed = passed;
    for (const timer of [...this.timers].sort((a, b) => a.at - b.at))
      if (timer.at <= passed && this.timers.delete(timer)) timer.callback();
  }
}
