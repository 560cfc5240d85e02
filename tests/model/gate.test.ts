import { expect, test, vi } from "vitest";
import { judge, mayStart, whyNot } from "../../src/model/gate/gate.ts";
import { newRun } from "../../src/model/runs/run.ts";
import { SCHEDULE_DEFAULTS } from "../../src/model/schedules/defaults.ts";
import type { Schedule } from "../../src/model/schedules/schedule.ts";

const schedule = { definition: { ...SCHEDULE_DEFAULTS, needs: [], start_deadline_seconds: 60 } } as unknown as Schedule;
const tick = {
  ...newRun({ script_id: "job", trigger: "schedule", due_at: 0, params: null }, 0),
  id: 2,
  schedule_id: 1,
  expires_at: 60_000,
};
const at = (now: number, more = {}) => ({ now, freezes: [], siblings: new Map(), ...more });

test("a run that nothing holds passes as the same object", () => {
  expect(whyNot(tick, schedule, at(0))).toBeNull();
  expect(judge(tick, schedule, at(0))).toBe(tick);
  expect([mayStart(tick, 0), mayStart(tick, 60_000)]).toEqual([true, false]);
});

test("the first row that stops a run wins, and the run moves on to the next", () => {
  const run = { ...tick, serial: true, group_name: "disk" };
  const busy_groups = new Set(["disk"]);
  const siblings = new Map([[1, [{ ...tick, id: 1, status: "running" }]]]);
  const first = judge(run, schedule, at(0, { siblings, busy_groups }));
  expect(first).toMatchObject({ hold: { kind: "turn", name: "1" }, ready_at: null });
  expect(judge(first, schedule, at(5, { siblings, busy_groups }))).toBe(first);
  const second = judge(first, schedule, at(10, { busy_groups }));
  expect(second.hold).toMatchObject({ kind: "group", name: "disk" });
  expect(judge(second, schedule, at(20))).toEqual(run);
});

test.each([
  ["counts", 90_000, { held: 60_000, start_at: 0, afterwards: 60_000 }],
  ["excused", 30_000, { held: 30_000, start_at: 20_000, afterwards: 60_000 }],
  ["stopped", 90_000, { held: 90_000, start_at: 20_000, afterwards: 80_000 }],
] as const)(
  "a row whose time %s sets the clocks, and gives up with its own reason",
  async (time, give_up_at, wanted) => {
    // The gate reads its rows as it loads, so this changes one and loads it afresh.
    vi.resetModules();
    Object.assign((await import("../../src/model/gate/pause.ts")).pause, {
      test: (_run, _schedule, { now }) => (now < 20_000 ? { name: "door", give_up_at } : null),
      time,
      gives_up_as: "paused",
    });
    const { giveUp, judge } = await import("../../src/model/gate/gate.ts");
    const held = judge(tick, schedule, at(0));
    expect(held).toMatchObject({ hold: { name: "door" }, expires_at: wanted.held });
    expect(giveUp(held, wanted.held)).toMatchObject({ status: "skipped", detail: { reason: "paused" } });
    expect(judge(held, schedule, at(20_000))).toMatchObject({
      hold: null,
      ready_at: wanted.start_at,
      expires_at: wanted.afterwards,
    });
  },
);
