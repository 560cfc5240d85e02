import { readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";

const cases = JSON.parse(readFileSync(new URL("../timing/fixtures/calendars.json", import.meta.url), "utf8"));

// Holidays are remembered once they are worked out, so each host zone gets modules of its own.
test.each(["Pacific/Kiritimati", "America/Los_Angeles"])(
  "known answers through the API, on a host in %s",
  async (zone) => {
    vi.stubEnv("TZ", zone);
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.resetModules();
    const { openApi } = await import("../support/http-api.ts");
    const api = await openApi("sqlite");
    for (const { name, timing, expected, refused } of cases) {
      const { status, body } = await api.send("POST /schedules/preview", { ...timing, count: expected?.length });
      expect.soft(status, name).toBe(refused ? 422 : 200);
      expect.soft(body.preview?.map(Date.parse), name).toEqual(expected?.map(Date.parse));
      expect.soft(JSON.stringify(body), name).not.toMatch(/undefined|NaN/);
    }
  },
  120_000,
);
