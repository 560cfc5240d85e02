import type { Clock } from "../../model/cluster/clock.ts";
import { RESULT_WAIT_MS } from "../../model/runs/pace.ts";

/** So many commands within a moment are a burst. */
const BURST = 32;
/** Ticks that are planned within this time count together. */
const PLANNING_MS = 200;

/** Notices a burst of ticks for a keeper: when it is planned, and while it is starting. */
export class CommandBurst {
  private readonly clock: Clock;
  private readonly announce: (count: number) => void;
  private planned = 0;
  /** When each of the latest few started, on the elapsed clock. */
  private readonly starts: number[] = [];

  constructor(clock: Clock, announce: (count: number) => void) {
    this.clock = clock;
    this.announce = announce;
  }

  get starting(): boolean {
    return this.starts.length === BURST && this.clock.elapsed() - Number(this.starts[0]) < RESULT_WAIT_MS;
  }

  notePlan(): void {
    if (this.planned++ > 0) return;
    this.clock.poll(PLANNING_MS, () => {
      if (this.planned >= BURST) this.announce(this.planned);
      this.planned = 0;
    });
  }

  noteStart(): void {
    if (this.starts.push(this.clock.elapsed()) > BURST) this.starts.shift();
  }
}
