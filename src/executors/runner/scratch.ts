import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";

const MOST_STOCKED = 2000;
const MADE_AT_ONCE = 50;
/** Longer than ticks are planned ahead, and than a burst of them takes to start. */
const STOCKED_MS = 15_000;
const DISCARD_MS = 3000;

/**
 * Empty files or folders, each for one job. Making and removing them would hold up a burst of starts, so a burst's are
 * made before it is due, and all are removed a little after their use.
 */
export class Scratch {
  readonly #make: () => string;
  readonly #stocked: string[] = [];
  readonly #discarded: string[] = [];
  #lacking = 0;
  #expiry: NodeJS.Timeout | undefined;

  /** `make` gives the path of a new one. */
  constructor(make: () => string) {
    this.#make = make;
  }

  take(): string {
    // Once the burst has begun, it is too late to gain anything.
    this.#lacking = 0;
    const path = this.#stocked.shift();
    // A cleaner of temporary files may have taken it.
    return path && existsSync(path) ? path : this.#make();
  }

  /** Makes more in the background, until it has `count`. */
  stock(count: number): void {
    this.#lacking = Math.min(count, MOST_STOCKED) - this.#stocked.length;
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.dropStock(), STOCKED_MS).unref();
    this.#makeSome();
  }

  discard(path: string): void {
    if (this.#discarded.push(path) === 1) setTimeout(() => removeAll(this.#discarded.splice(0)), DISCARD_MS).unref();
  }

  dropStock(): void {
    clearTimeout(this.#expiry);
    this.#lacking = 0;
    void removeAll(this.#stocked.splice(0));
  }

  #makeSome(): void {
    try {
      for (let made = 0; made < MADE_AT_ONCE && this.#lacking > 0; made++, this.#lacking--)
        this.#stocked.push(this.#make());
      if (this.#lacking > 0) setImmediate(() => this.#makeSome());
    } catch {
      // A job that needs one will meet the same failure, and report it.
    }
  }
}

export async function removeAll(paths: string[]): Promise<void> {
  for (const path of paths) await rm(path, { recursive: true, force: true }).catch(() => {});
}
