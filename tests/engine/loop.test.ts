import fc from "fast-check";
import { expect, test } from "vitest";
import { untilQuiet } from "../../src/worker/loop.ts";

test("a poll comes between two ticks, never late and never at once", () => {
  const property = fc.property(fc.nat(2 ** 31 - 1), fc.integer({ min: 1000, max: 100_000 }), (now, ms) => {
    const wait = untilQuiet(now, ms);
    expect(wait).toBeLessThanOrEqual(ms);
    expect(wait).toBeGreaterThan(ms - 700);
    expect((now + wait) % 1000).toBeGreaterThanOrEqual(400);
    expect((now + wait) % 1000).toBeLessThanOrEqual(700);
  });
  fc.assert(property, { seed: 1 });
});
