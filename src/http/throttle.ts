import type { FastifyReply } from "fastify";
import { text } from "../language/text.ts";
import type { Clock } from "../model/cluster/clock.ts";
import { HttpRefusal } from "./problems.ts";

const WINDOW_MS = 5 * 60_000;
const PER_NAME = 10;
const PER_SOURCE = 50;

/** Limits wrong guesses from each source: an address, or a known browser. It never locks a user out for what is tried from elsewhere. */
export class Throttle {
  /** In the order in which they expire. */
  private readonly counts = new Map<string, { guesses: number; until: number }>();
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** A guess counts from its start, so that many at once gain nothing, and is forgiven if it proves right. */
  async guess<T>(reply: FastifyReply, source: string, name: string, check: () => Promise<T>): Promise<T> {
    const now = this.clock.elapsed();
    for (const [key, { until }] of this.counts) {
      if (until > now) break;
      this.counts.delete(key);
    }
    const limits = [[source, PER_SOURCE] as const, [`${source} ${name}`, PER_NAME] as const];
    const counts = limits.map(([key, most]) => {
      const count = this.counts.get(key) ?? { guesses: 0, until: now + WINDOW_MS };
      this.counts.set(key, count);
      if (count.guesses < most) return count;
      const wait = Math.ceil((count.until - now) / 1000);
      reply.header("retry-after", wait);
      throw new HttpRefusal(
        429,
        "too_many_attempts",
        text(`Too many attempts. Try again in ${wait} s.`, `Слишком много попыток. Повторите через ${wait} с.`),
      );
    });
    for (const count of counts) count.guesses++;
    const result = await check();
    for (const count of counts) count.guesses--;
    return result;
  }
}
