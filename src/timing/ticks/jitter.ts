import { hash } from "node:crypto";
import type { Timing } from "../compile.ts";

/** When a tick's run starts: the same on every instance, and before both the next tick and the window's end. */
export function startTime(timing: Timing, tick: number, jitter_seconds: number, seed: string | number): number {
  if (!jitter_seconds) return tick;
  const limit = Math.min(tick + jitter_seconds * 1000, timing.next(tick) ?? Infinity, timing.closesAt(tick));
  const fraction = hash("sha256", `${seed} ${tick}`, "buffer").readUInt32BE() / 2 ** 32;
  return tick + Math.floor(fraction * (limit - tick));
}
