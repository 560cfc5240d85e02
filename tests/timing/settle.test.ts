import { expect, test } from "vitest";
import { graceMs, settleTicks, startTime } from "../../src/timing/index.ts";
import { at, cron, iso, NOW, OFFICE, spec, timingOf } from "./support.ts";

const defaults = { missed_policy: "skip", missed_limit: 100, grace_seconds: null };
const today = (time) => at(`2027-01-15T${time}Z`);
const fiveMinutes = timingOf(spec("interval", { every_minutes: 5 }));

test("the default grace is half the way to the next tick, from 10 seconds to an hour", () => {
  const graces = ["* * * * * *", "*/5 * * * *", "0 1 * * *"].map((e) =>
    graceMs(timingOf(cron(e)), today("00:00"), null),
  );
  expect(graces).toEqual([10_000, 150_000, 3_600_000]);
});

test("a tick is missed only when it is more than its grace late", () => {
  const cursor = today("11:00");
  const settle = (late) => settleTicks(fiveMinutes, { ...defaults, cursor, now: cursor + late });
  expect(settle(150_000)).toMatchObject({ due: [cursor], missed: null, next: today("11:05") });
  expect(settle(150_001)).toMatchObject({ due: [], missed: { count: 1 }, next: today("11:05") });
});

test("restart adds no second run beside a tick within its grace", () => {
  const options = { ...defaults, missed_policy: "restart", cursor: today("11:05"), now: today("11:26:00.400") };
  expect(settleTicks(fiveMinutes, options)).toEqual({
    catch_up: [],
    due: [today("11:25")],
    missed: { count: 4, first: today("11:05"), last: today("11:20") },
    anchor: today("11:26"),
    next: today("11:31"),
  });
});

test("a restart never moves every tick out of the window", () => {
  const timing = timingOf(spec("mask", { days: "/1" }, OFFICE));
  const options = { ...defaults, missed_policy: "restart_and_wait", cursor: today("10:07:13"), now: today("21:00") };
  expect(settleTicks(timing, options)).toMatchObject({ anchor: null, next: at("2027-01-16T10:07:13Z") });
});

test("a missed one-off runs late, once", () => {
  const timing = timingOf(spec("once", { at: iso(NOW) }));
  const settled = settleTicks(timing, { ...defaults, missed_policy: "last", cursor: NOW, now: today("00:00") });
  expect(settled).toEqual({ catch_up: [NOW], due: [], missed: null, next: null, anchor: null });
});

test.each([
  [spec("interval", { every_seconds: 1 }), 24],
  [spec("interval", { every_seconds: 1 }, OFFICE), 9],
  [spec("mask", { seconds: "/1", hours: "10-11" }), 2],
  [cron("* * * * * *"), 24],
])("a year of downtime on one-second timing %# is counted", (timing, hours) => {
  const now = NOW + 365 * 86_400_000;
  const { missed, due } = settleTicks(timingOf(timing), { ...defaults, cursor: NOW + 1000, now });
  expect(missed.count + due.length).toBe(365 * hours * 3600);
});

test("a closed window opens at its start, or after the gap that swallows it", () => {
  const timing = timingOf(cron("* * * * *", { window_start: "02:30", window_end: "04:00" }));
  expect(timing.opensAt(today("02:00:00.5"))).toBe(today("02:00:00.5"));
  expect(iso(timing.opensAt(today("03:00")))).toBe("2027-01-16T01:30:00Z");
  expect(iso(timing.opensAt(at("2027-03-27T12:00:00Z")))).toBe("2027-03-28T01:00:00Z");
});

test("jitter is repeatable, and spreads schedules over its whole range", () => {
  const delays = () =>
    Array.from({ length: 200 }, (_, id) => startTime(fiveMinutes, today("11:00"), 10, id) - today("11:00"));
  expect(delays()).toEqual(delays());
  expect(new Set(delays().map((delay) => Math.floor(delay / 1000))).size).toBe(10);
});
