import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Wall time with a fraction of a millisecond. */
export const now = (): number => performance.timeOrigin + performance.now();

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);

export const chunks = <T>(items: T[], size: number): T[][] =>
  range(Math.ceil(items.length / size)).map((index) => items.slice(index * size, (index + 1) * size));

/** By nearest rank. */
export const percentile = (values: ArrayLike<number>, share: number): number =>
  Float64Array.from(values).sort()[Math.max(0, Math.ceil(share * values.length) - 1)] ?? Number.NaN;

export async function until(holds: () => unknown, every_ms = 5, minutes = 5): Promise<void> {
  for (const end = performance.now() + minutes * 60_000; !(await holds()); await sleep(every_ms))
    if (performance.now() > end) throw new Error(`Gave up after ${minutes} minutes.`);
}

/** Notes when each of `count` jobs started, and insists that each ran exactly once. */
export class Tally {
  readonly started: Float64Array;
  seen = 0;
  repeats = 0;

  constructor(count: number) {
    this.started = new Float64Array(count);
  }

  readonly job = (index: number): void => this.record(index, now());

  record(index: number, at: number): void {
    if (this.started[index]) this.repeats++;
    else this.seen++;
    this.started[index] = at;
  }

  async verify(wait_ms = 1000): Promise<void> {
    await sleep(wait_ms);
    if (this.repeats > 0 || this.seen !== this.started.length)
      throw new Error(`${this.seen} of ${this.started.length} jobs ran, with ${this.repeats} repeats.`);
  }
}

/** `Pss` divides each shared page among the processes that share it, so it can be summed. `VmHWM` is the peak of `Rss`. */
export function memoryMb(pid: number, kind: "Rss" | "Pss" | "VmHWM"): number {
  const figures = readFileSync(`/proc/${pid}/${kind === "VmHWM" ? "status" : "smaps_rollup"}`, "utf8");
  return Number(new RegExp(`^${kind}:\\s+(\\d+)`, "m").exec(figures)?.[1]) / 1024;
}

export const residentMb = (pid: number): number => memoryMb(pid, "Rss");
