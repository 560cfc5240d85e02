import { setImmediate as breathe } from "node:timers/promises";
import type { Cancel } from "../model/cluster/clock.ts";
import type { Surroundings } from "./surroundings.ts";

const RETRY_MS = 500;
/** Ticks fall on whole seconds. From 400 to 700 ms past one, a look around is least in their way. */
const [QUIET_FROM_MS, QUIET_MS] = [400, 300];

/** Shortens a wait of a second or more so that it ends in the quiet part of a second. */
export function untilQuiet(now: number, ms: number): number {
  const past = (now + ms - QUIET_FROM_MS) % 1000;
  return ms < 1000 || past <= QUIET_MS ? ms : ms - past + QUIET_MS;
}

/** Does some work, and says when there is next some to do, if it knows. */
type LoopPass = () => Promise<number | null>;

/** Repeats a pass when it is due, when woken, and at least every `poll_ms`. No error ends it. */
export class Loop {
  readonly name: string;
  started = false;
  /** On the elapsed clock: when a pass last succeeded. */
  passed_at = 0;
  /** Set while it is awake. */
  turning: Promise<void> | null = null;
  private readonly around: Pick<Surroundings, "clock" | "signals">;
  private readonly pass: LoopPass;
  readonly poll_ms: () => number;
  private timers: Cancel[] = [];
  private woken = false;

  constructor(
    around: Pick<Surroundings, "clock" | "signals">,
    name: string,
    pass: LoopPass,
    poll_ms = (): number => 1000,
  ) {
    this.around = around;
    this.name = name;
    this.pass = pass;
    this.poll_ms = poll_ms;
  }

  start(): void {
    this.started = true;
    this.passed_at = this.around.clock.elapsed();
    this.wake();
  }

  readonly wake = (): void => {
    this.woken = true;
    if (this.started) this.turning ??= Promise.resolve().then(() => this.turn());
  };

  async stop(): Promise<void> {
    this.started = false;
    await this.turning;
    for (const cancel of this.timers) cancel();
  }

  private async turn(): Promise<void> {
    const { clock } = this.around;
    for (const cancel of this.timers) cancel();
    while (this.started) {
      this.woken = false;
      let due: number | null;
      try {
        due = await this.pass();
        this.passed_at = clock.elapsed();
      } catch (error) {
        this.around.signals.emit("failure", this.name, error);
        this.timers = [clock.poll(RETRY_MS, this.wake)];
        break;
      }
      const wait = due === null ? null : due - clock.now();
      if (!this.woken && (wait === null || wait > 0)) {
        this.timers = [clock.poll(untilQuiet(clock.now(), this.poll_ms()), this.wake)];
        if (wait !== null) this.timers.push(clock.after(wait, this.wake));
        break;
      }
      // SQLite never waits, so without this a busy loop would starve timers and requests.
      await breathe();
    }
    this.turning = null;
  }
}
