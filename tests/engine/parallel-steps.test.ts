import { describe, expect, test } from "vitest";
import type { ScriptContext } from "../../src/model/scripts/script.ts";
import { ENGINES, type Engine } from "../support/databases.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";

async function start(kind: Engine, definition: object, schedule = {}) {
  const s = await openScheduler(kind);
  const [calls, held] = [[] as string[], gate()];
  const note = ({ params }: ScriptContext) => void calls.push(String(params.it));
  s.script("note", note);
  s.script("hang", (context: ScriptContext) => note(context) ?? held.run(context));
  s.script("flaky", ({ attempt }: ScriptContext) => attempt > 1 || Promise.reject(new Error("not yet")));
  await s.scripts.create({ id: "main", type: "steps", steps: [], ...definition });
  await s.schedules.create({ key: "job", cron: "0 0 1 1 *", script_id: "main", ...schedule });
  await s.start();
  const { id } = await s.schedules.run("job");
  const states = async () => (await s.runs.get(id)).steps.map(({ path, status }) => `${path} ${status}`);
  const ended = (status: string) => expect.poll(async () => (await s.runs.get(id)).status).toBe(status);
  return { s, id, calls, held, states, ended };
}
const step = (run: string, it = "") => ({ run, params: { it } });

describe.each(ENGINES)("%s", (kind) => {
  test("parallel steps run at once, and a failure lets the others finish before `finally`", async () => {
    const { calls, held, states, ended } = await start(kind, {
      steps: [{ parallel: true, steps: [step("hang", "a"), step("flaky"), step("hang", "b")] }, step("note", "never")],
      finally: [{ ...step("flaky"), id: "again" }, step("note", "${{ steps.flaky.status }}")],
    });
    await expect.poll(states).toEqual(["1.1 running", "1.2 error", "1.3 running"]);
    await expect.poll(() => calls.length).toBe(2);
    held.open();
    await ended("error");
    expect(await states()).toEqual(["1.1 success", "1.2 error", "1.3 success", "finally.1 error", "finally.2 success"]);
    expect(calls.at(-1)).toBe("error");
  });

  test("a retry repeats `finally` only for a list of which it repeats a step", async () => {
    const { s, id, calls, ended } = await start(kind, {
      steps: [{ steps: [step("note", "a")], finally: [step("note", "inner")] }, step("flaky")],
      finally: [step("note", "outer")],
    });
    await ended("error");
    await s.runs.retry(id);
    await ended("success");
    expect(calls).toEqual(["a", "inner", "outer", "outer"]);
  });

  test.each(["cancelled", "timeout"])("`finally` has a minute once the run is %s", async (status) => {
    const { s, id, calls, ended } = await start(
      kind,
      { steps: [step("hang", "work"), step("note", "never")], finally: [step("note", "tidy"), step("hang", "slow")] },
      { timeout_seconds: 30 },
    );
    await expect.poll(() => calls).toEqual(["work"]);
    if (status === "cancelled") await s.runs.cancel(id);
    await s.clock.advance(status === "cancelled" ? "1s" : "30s", HANGING);
    await expect.poll(() => calls).toEqual(["work", "tidy", "slow"]);
    await s.clock.advance("50s", HANGING);
    expect((await s.runs.get(id)).status).toBe("running");
    await s.clock.advance("10s", HANGING);
    await ended(status);
  });
});

test("a parallel list starts 32 steps, and the rest as those end", async () => {
  const steps = Array.from({ length: 40 }, () => step("hang"));
  const { s, calls, held, ended } = await start("sqlite", { parallel: true, steps });
  await expect.poll(() => calls.length).toBe(32);
  await s.settle();
  expect(calls).toHaveLength(32);
  held.open();
  await expect.poll(() => calls.length).toBe(40);
  held.open();
  await ended("success");
});

test("steps of a parallel list can't read each other, but later steps can read them", async () => {
  const s = await openScheduler("sqlite");
  const reader = step("b", "${{ steps.a.result }}");
  const put = (steps: object[]) => s.scripts.create({ id: "main", type: "steps", steps });
  await expect(put([{ parallel: true, steps: [step("a"), reader] }])).rejects.toThrow(
    /steps\.0\.steps\.1\.params\.it: The step "a" runs at the same time/,
  );
  await expect(put([{ run: "a", parallel: true }])).rejects.toThrow('Has no meaning beside "run"');
  await put([{ parallel: true, steps: [{ steps: [step("a"), reader] }, step("c")], finally: [reader] }, reader]);
});
