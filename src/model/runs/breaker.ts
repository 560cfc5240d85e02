import type { Availability, BreakerOptions } from "./attempt.ts";

/** A target with no row is healthy. */
export interface Breaker {
  target: string;
  /** How many calls in a row have failed. */
  failures: number;
  /** When the latest of them failed. */
  failed_at: number;
  /** Null while closed. */
  opened_at: number | null;
  cooldown_ms: number;
  probe_at: number | null;
  probe_run_id: number | null;
}

const DEFAULTS = { failures: 5, cooldown_seconds: 30, max_cooldown_seconds: 600 };
const UNWANTED_MS = 3_600_000;

export const healthy = (target: string): Breaker => ({
  target,
  failures: 0,
  failed_at: 0,
  opened_at: null,
  cooldown_ms: 0,
  probe_at: null,
  probe_run_id: null,
});

/** Whether it is time to pick a run as the probe. One that was cancelled or lost is no longer `probing`. */
export const wantsProbe = (breaker: Breaker, probing: boolean, now: number): boolean =>
  breaker.probe_at !== null && breaker.probe_at <= now && !probing;

/**
 * Whether the breaker is open and still being probed. Only a call closes a breaker, so one whose address is no longer
 * used stays open, but blocks nothing.
 */
export const isBlocking = ({ probe_at }: Breaker, now: number): boolean =>
  probe_at !== null && now < probe_at + UNWANTED_MS;

/** The breaker after a call by run `run_id`. */
export function afterCall(
  breaker: Breaker,
  run_id: number,
  availability: Availability,
  options: BreakerOptions,
  now: number,
): Breaker {
  if (availability === "available") return healthy(breaker.target);
  const limits = { ...DEFAULTS, ...options };
  const counted = { ...breaker, failures: breaker.failures + 1, failed_at: now };
  const waitFor = (cooldown_ms: number): Breaker => ({
    ...counted,
    opened_at: breaker.opened_at ?? now,
    cooldown_ms,
    probe_at: now + cooldown_ms,
    probe_run_id: null,
  });
  if (breaker.opened_at === null)
    return counted.failures < limits.failures ? counted : waitFor(limits.cooldown_seconds * 1000);
  // A call that was already under way when it opened says nothing new.
  if (breaker.probe_run_id !== run_id) return counted;
  const longest = Math.max(limits.max_cooldown_seconds, limits.cooldown_seconds) * 1000;
  return waitFor(Math.min(breaker.cooldown_ms * 2, longest));
}
