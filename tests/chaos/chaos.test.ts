import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { chaos } from "./chaos.ts";
import { FAULTS } from "./faults.ts";

// It follows processes through /proc.
describe.runIf(process.platform === "linux")("chaos", { timeout: 600_000 }, () => {
  test.each(ENGINES)("on %s, every kind of fault breaks no promise", async (engine) => {
    const kinds = Object.keys(FAULTS[engine]);
    const result = await chaos({ engine, seed: 1, schedules: 14, functions: 40, faults: kinds.length, gap_ms: 1000 });
    expect(result.violations).toEqual([]);
    expect(Object.keys(result.faults).sort()).toEqual(kinds.sort());
    expect(result.followers).toBeGreaterThan(4);
    expect(result.starts).toBeGreaterThan(12);
    expect(Object.values(result.unstarted).reduce((sum, count) => sum + count, result.started)).toBe(result.runs);
  });

  test("with the cursor's compare-and-set and the takeover broken, the checker objects", async () => {
    const { violations } = await chaos({
      engine: "postgres",
      seed: 1,
      schedules: 20,
      faults: 2,
      gap_ms: 2000,
      only: ["agent restart"],
      broken: ["fence", "takeover"],
    });
    expect(violations).toEqual(
      expect.arrayContaining([
        expect.stringMatching(/^started twice/),
        expect.stringMatching(/^kept and lost/),
        expect.stringMatching(/^accounted for \d times/),
      ]),
    );
  });
});
