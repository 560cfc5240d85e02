import { isOutage } from "../model/errors.ts";
import type { Logger } from "./logger.ts";

const REPEAT_MS = 5 * 60_000;
/** A loop that fails tries again much sooner, and some of its passes succeed by having nothing to do. */
const QUIET_MS = 3000;

export interface Turning {
  readonly name: string;
  readonly passed_at: number;
}

interface Trouble {
  since: number;
  last_at: number;
  logged_at: number;
  count: number;
  /** Each loop that has failed, with its last good pass before that. */
  loops: Map<Turning, number>;
}

/** Logs a run of failures when it begins, rarely while it lasts, and when it is over. An outage is one run for all loops. */
export function failureLog(
  logger: Logger,
  loops: readonly Turning[],
  peer = "The database",
): (name: string, error: unknown) => void {
  const troubles = new Map<string, Trouble>();

  function awaitRecovery(key: string, trouble: Trouble, message: string): void {
    const timer = setInterval(() => {
      const { since, last_at, count } = trouble;
      if (performance.now() - last_at < QUIET_MS) return;
      for (const [loop, passed_at] of trouble.loops) if (loop.passed_at === passed_at) return;
      clearInterval(timer);
      troubles.delete(key);
      // The end is logged at the library's default level, so that whoever saw the failure also sees that it is over.
      if (trouble.loops.size > 0)
        logger.warn({ failures: count }, `${message} after ${Math.ceil((last_at - since) / 1000)} s.`);
    }, 1000).unref();
  }

  return (name, error) => {
    const outage = isOutage(error);
    const [key, now] = [outage ? "" : name, performance.now()];
    let trouble = troubles.get(key);
    if (!trouble) {
      trouble = { since: now, last_at: now, logged_at: Number.NEGATIVE_INFINITY, count: 0, loops: new Map() };
      troubles.set(key, trouble);
      awaitRecovery(key, trouble, outage ? `${peer} answers again` : `The ${name} has recovered`);
    }
    trouble.count++;
    trouble.last_at = now;
    // If it was not a loop that met the outage, the next good heartbeat shows that it is over.
    const witness = outage && !loops.some((loop) => loop.name === name) ? "heartbeat" : name;
    for (const loop of loops) if (loop.name === witness) trouble.loops.set(loop, loop.passed_at);
    if (now - trouble.logged_at < REPEAT_MS) return;
    trouble.logged_at = now;

    const { message, stack } = error instanceof Error ? error : new Error(String(error));
    const again = trouble.count > 1 ? ` (${trouble.count} failures so far)` : "";
    if (outage) logger.error({ failures: trouble.count }, `${message}${again}`);
    else logger.error({ loop: name, failures: trouble.count, stack }, `The ${name} failed: ${message}${again}`);
  };
}
