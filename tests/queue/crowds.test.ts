import { describe, expect, test, vi } from "vitest";
import { CROWD, HAND_BACK_MS } from "../../src/model/runs/pace.ts";
import { createMetrics } from "../../src/telemetry/metrics.ts";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, openScheduler, START } from "../support/scheduler.ts";

const TICK = "2027-01-15T11:01:00.000Z";
const EARLY_MS = 10;

/** A crowd of schedules that tick each minute, on a clock that a transaction may wait for. */
async function crowd(kind, run = () => {}, options = {}) {
  const app = await openScheduler(kind, { now: "2027-01-15T11:00:59Z", ...options });
  const { clock } = app;
  const started: number[] = [];
  app.script("job", (context) => {
    started.push(context.params.index);
    return run(context);
  });
  const each = (_, index) => ({ key: `s${index}`, cron: "* * * * *", script_id: "job", params: { index } });
  await app.schedule(Array.from({ length: CROWD + 1 }, each));
  await app.start();
  /** Moves time without waiting for the scheduler, which may be waiting for time. */
  const pass = (ms) => clock.moveTo(clock.elapsed() + ms);
  const count = async (status) => (await app.history({ status })).length;
  return {
    ...app,
    started,
    count,
    pass,
    /** Moves to just before the tick, and resolves once the crowd's transaction waits for it. */
    async approach() {
      await app.settle();
      clock.by_hand = false;
      const after = vi.spyOn(clock, "after");
      pass(Date.parse(TICK) - EARLY_MS - clock.now());
      app.engine.worker.claiming.wake();
      // The loops' own timers call functions that have names.
      await expect.poll(() => after.mock.calls.some(([ms, { name }]) => ms === EARLY_MS && name === "")).toBe(true);
      clock.by_hand = true;
    },
    async arrive() {
      pass(EARLY_MS);
      await app.settle();
    },
  };
}

describe.each(ENGINES)("a crowd on %s", (kind) => {
  test("is stored before its tick and starts at it, and a change to one of its schedules waits", async () => {
    const app = await crowd(kind);
    await app.approach();
    const pausing = app.schedules.pause("s0");
    expect(app.started).toEqual([]);
    app.pass(EARLY_MS);
    await pausing;
    await app.clock.settle();
    const runs = await app.history();
    expect(new Set(runs.map((run) => [run.status, run.due_at, run.started_at].join()))).toEqual(
      new Set([["success", TICK, TICK].join()]),
    );
    expect(app.started.toSorted((a, b) => a - b)).toEqual([...Array(CROWD + 1).keys()]);
    await app.clock.advance("1m");
    expect(app.started).toHaveLength(2 * CROWD + 1);
  });

  test("leaves a schedule whose run may still end in time until the tick", async () => {
    const slow = gate();
    const app = await crowd(kind, (context) => (context.trigger === "manual" ? slow.run(context) : undefined));
    await app.schedules.run("s0");
    await app.approach();
    slow.open();
    await expect.poll(() => app.engine.running).toBe(0);
    await app.arrive();
    await app.clock.settle();
    expect([await app.count("success"), await app.count("skipped")]).toEqual([CROWD + 2, 0]);
  });

  test("goes back to the queue if its untried function proves slow", async () => {
    const slow = gate();
    const app = await crowd(kind, slow.run);
    await app.approach();
    app.pass(EARLY_MS);
    await expect.poll(() => app.started.length).toBe(50);
    expect(await app.count("running")).toBe(CROWD + 1);
    app.pass(HAND_BACK_MS);
    await expect.poll(() => app.count("queued")).toBe(CROWD + 1 - 50);
    while (app.engine.running > 0) {
      slow.open();
      await app.clock.advance(100, HANGING);
    }
    expect([new Set(app.started).size, app.started.length]).toEqual([CROWD + 1, CROWD + 1]);
  });

  test.each([0, 30])(
    "is left to the next process by one that gets %i s to stop meanwhile",
    async (shutdown_seconds) => {
      const app = await crowd(kind, undefined, { shutdown_seconds });
      await app.approach();
      const stopping = app.stop();
      await expect.poll(() => app.engine.worker.open).toBe(false);
      app.pass(EARLY_MS);
      await stopping;
      expect(app.started).toEqual([]);
      const next = await app.another();
      next.script("job", () => {});
      await next.start();
      await next.clock.settle();
      expect(await next.history({ status: "success" })).toHaveLength(CROWD + 1);
    },
  );

  test("does not start early, nor keep the database, when the clock is set back meanwhile", async () => {
    const app = await crowd(kind);
    await app.approach();
    app.clock.origin -= 30_000;
    await app.arrive();
    expect([app.started, await app.history()]).toEqual([[], []]);
    await app.clock.advance("31s");
    expect([app.started.length, await app.count("success")]).toEqual([CROWD + 1, CROWD + 1]);
  });
});

// On SQLite the freeze would wait for the crowd, like any other change.
test("a freeze that is made while a crowd waits for its tick stops it", async () => {
  const app = await crowd("postgres");
  await app.approach();
  expect(await app.history()).toEqual([]);
  await app.freezes.create({ name: "release", from: START, to: "2027-01-15T12:00:00Z" });
  await app.arrive();
  await app.clock.advance("1s");
  expect([app.started, await app.count("running")]).toEqual([[], 0]);
});

test("a tick of a crowd goes by its needs as they are at the tick", async () => {
  const app = await crowd("postgres");
  const daily = { key: "load", cron: "0 5 * * *", script_id: "job", params: { index: "load" } };
  const report = { key: "report", cron: "* * * * *", needs: ["load"], script_id: "job", params: { index: "report" } };
  await app.schedule([daily, report]);
  await app.schedules.run("load");
  await app.clock.settle();
  await app.approach();
  await app.schedules.update("load", { cron: "* * * * *" });
  await app.arrive();
  await app.clock.advance("1s");
  expect(app.started.filter((index) => typeof index === "string")).toEqual(["load", "load", "report"]);
});

test("a run that waited for a slot after its claim is counted as late", async () => {
  const slow = gate();
  const app = await crowd("sqlite", slow.run);
  const render = createMetrics(app.cluster.signals);
  await app.approach();
  app.pass(EARLY_MS);
  await expect.poll(() => app.started.length).toBe(50);
  app.pass(40);
  slow.open(1);
  await expect.poll(() => app.started.length).toBe(51);
  expect(await render({ scripts: [], schedules: [], gauges: {} })).toContain(
    "scheduler_task_start_lateness_seconds_sum 0.04\n",
  );
});
