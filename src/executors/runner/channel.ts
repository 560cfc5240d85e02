import type { Reply } from "./protocol.ts";

/**
 * How many bytes may be on their way to the server before output has to wait. So a job's ending never queues behind
 * more.
 */
const WINDOW_BYTES = 256 * 1024;
/** Turns given before the runner looks again at its messages, timers and exited children. */
const TURNS_AT_ONCE = 4;
/** How fast the tails of all long logs together are passed on while their jobs run. */
const TAIL_BYTES_PER_MS = 4096;
/** So many commands that are all this new are a burst. Its endings wait a moment for each other. */
const BURST = 10;
const NEW_MS = 50;
const GATHER_MS = 20;

/** The channel to the server, which all jobs share. Jobs with the least output go first. */
export class ServerChannel {
  readonly #waiting: { rank: number; act: () => void }[] = [];
  readonly #unsent: Reply[] = [];
  /** When the newest of the running commands started, by their ids, oldest first. */
  readonly #newest = new Map<number, number>();
  #gathering: NodeJS.Timeout | undefined;
  #flushing: NodeJS.Immediate | undefined;
  #inFlight = 0;
  #scheduled = false;
  #tailsBookedUntil = 0;

  commandStarted(id: number): void {
    this.#newest.set(id, performance.now());
  }

  send(reply: Reply): void {
    this.#unsent.push(reply);
    // Output can't wait for company, because its buffer is about to be used again.
    if (reply.type === "output") this.#flush(reply.data.length);
    else if (reply.type === "end" && this.#newest.delete(reply.id) && this.#expectsMore())
      this.#gathering ??= setTimeout(() => this.#flush(0), GATHER_MS);
    else this.#flushing ??= setImmediate(() => this.#flush(0));
  }

  /** Each batch of endings costs the server a claim, so it is worth waiting until half of a burst has ended. */
  #expectsMore(): boolean {
    const since = performance.now() - NEW_MS;
    for (const [id, at] of this.#newest) {
      if (at > since) break;
      this.#newest.delete(id);
    }
    return this.#newest.size >= Math.max(BURST, this.#unsent.length);
  }

  #flush(size: number): void {
    clearTimeout(this.#gathering);
    clearImmediate(this.#flushing);
    this.#gathering = this.#flushing = undefined;
    this.#inFlight += size;
    process.send?.(this.#unsent.splice(0), () => {
      this.#inFlight -= size;
      this.#schedule();
    });
  }

  /** Calls `act` when there is room: the lowest rank first, and equal ranks in the order they asked. */
  takeTurn(rank: number, act: () => void): void {
    this.#waiting.splice(this.#waiting.findLastIndex((other) => other.rank <= rank) + 1, 0, { rank, act });
    this.#schedule();
  }

  /** Books the passing on of a log's tail, and returns how many milliseconds it must wait. */
  bookTail(bytes: number): number {
    const now = performance.now();
    const start = Math.max(now, this.#tailsBookedUntil);
    this.#tailsBookedUntil = start + bytes / TAIL_BYTES_PER_MS;
    return start - now;
  }

  #schedule(): void {
    if (this.#scheduled || this.#waiting.length === 0 || this.#inFlight >= WINDOW_BYTES) return;
    this.#scheduled = true;
    setImmediate(() => {
      for (let turns = 0; turns < TURNS_AT_ONCE && this.#inFlight < WINDOW_BYTES; turns++) this.#waiting.shift()?.act();
      this.#scheduled = false;
      this.#schedule();
    });
  }
}
