import { setImmediate as turn } from "node:timers/promises";
import { TestClock } from "../../dist/library/test-clock.js";

const SLOW_POLL_MS = 2 * 3_600_000;

/** A moved clock on which scripts can take their time, made to get through a month quickly. */
export class DemoClock extends TestClock {
  engine = null;
  #asleep = 0;

  constructor(now) {
    super(now);
    this.settlers.add(() => this.#settle());
  }

  sleep(ms) {
    this.#asleep++;
    return new Promise((resolve) => this.after(Math.round(ms), () => resolve(this.#asleep--)));
  }

  /** Polls look for what other instances did, and there are none. */
  poll(ms, callback) {
    return super.poll(ms < 1000 ? ms : Math.max(ms, SLOW_POLL_MS), callback);
  }

  /** Time stands still while anything does real work, and moves once all that runs is only waiting for it. */
  async #settle() {
    const { engine } = this;
    if (engine?.state !== "running") return false;
    do {
      await turn();
      await engine.flushResults();
    } while (engine.running > this.#asleep || engine.loops.some((loop) => loop.turning));
    return false;
  }
}
