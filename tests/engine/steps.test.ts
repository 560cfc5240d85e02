import { AsyncLocalStorage } from "node:async_hooks";
import { describe, expect, test, vi } from "vitest";
import { text } from "../../src/language/text.ts";
import { unavailable } from "../../src/model/errors.ts";
import { ENGINES } from "../support/databases.ts";
import { HANGING, openScheduler } from "../support/scheduler.ts";

describe.each(ENGINES)("what a run keeps, on %s", (kind) => {
  test("each step is written twice, whatever came before it, and lists carry no step's result", async () => {
    const s = await openScheduler(kind);
    s.script("big", () => "x".repeat(60_000));
    await s.scripts.create({ id: "all", type: "steps", steps: Array(12).fill({ run: "big" }) });
    await s.start();
    const save = vi.spyOn(s.engine.link, "saveSteps");
    await s.enqueue({ script_id: "all" });
    await s.clock.settle();
    expect(save.mock.calls.flatMap(([, steps]) => steps)).toHaveLength(24);
    const paths = Array.from({ length: 12 }, (_, index) => String(index + 1));
    expect((await s.history())[0].steps).toMatchObject(
      paths.map((path) => ({ path, status: "success", result: null })),
    );
    expect((await s.runs.get(1)).steps.map((step) => step.result.length)).toEqual(Array(12).fill(60_000));
  });

  test("a step waits until the one before it is stored", async () => {
    const s = await openScheduler(kind);
    const calls = [];
    const outage = unavailable("database_unavailable", text("Away.", "Нет."));
    s.script("first", () => {
      calls.push("first");
      vi.spyOn(s.engine.link, "saveSteps").mockRejectedValueOnce(outage);
    });
    s.script("second", () => void calls.push("second"));
    await s.scripts.create({ id: "all", type: "steps", steps: [{ run: "first" }, { run: "second" }] });
    await s.start();
    await s.enqueue({ script_id: "all" });
    await expect.poll(() => s.failures).toEqual([outage]);
    await s.settle();
    expect(calls).toEqual(["first"]);
    s.failures.length = 0;
    await s.clock.advance("1s", HANGING);
    await s.clock.settle();
    expect([calls, await s.outline()]).toEqual([["first", "second"], ["11:00:00 success"]]);
  });

  test("no job sees a caller's context, or another job's", async () => {
    const tenant = new AsyncLocalStorage();
    const s = await tenant.run("tenant-a", () => openScheduler(kind));
    const seen = [];
    s.script("look", async () => {
      seen.push(tenant.getStore());
      tenant.enterWith("another job");
    });
    await tenant.run("tenant-b", async () => {
      await s.start();
      await s.schedule({ key: "job", every: "1m", script_id: "look" });
      await s.settle();
      // So many that some are claimed ahead, and begin as another one ends.
      await s.enqueue(Array(200).fill({ script_id: "look" }));
      await s.schedules.run("job");
      await s.clock.advance("1m");
    });
    expect(seen).toEqual(Array(202).fill(undefined));
  });
});
