import { expect, test } from "vitest";
import { openApi } from "../support/http-api.ts";

const daily = { name: "a", script_id: "job", kind: "daily", preset: { time: "09:00" } };

test("over HTTP a kind never takes the host's zone", async () => {
  const api = await openApi("sqlite", { timezone: undefined });
  expect(await api.outcome("POST /schedules", daily)).toBe("422 timezone");
  expect(await api.outcome("POST /schedules", { ...daily, timezone: "Asia/Tokyo" })).toBe("201");
  expect(await api.outcome("POST /schedules", { name: "a", script_id: "job", cron: "0 9 * * *" })).toBe("201");
  expect(await api.scheduler.schedules.create(daily)).toMatchObject({ kind: "daily" });
});

test("it takes the server's setting", async () => {
  const api = await openApi("sqlite", { timezone: "Asia/Tokyo" });
  expect(await api.ok("POST /schedules", daily)).toMatchObject({ timezone: "Asia/Tokyo" });
});
