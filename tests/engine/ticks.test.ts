import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { gate, openScheduler } from "../support/scheduler.ts";

describe.each(ENGINES)("ticks on %s", (kind) => {
  test("each tick runs once, on time, with its params, result and log", async () => {
    const s = await openScheduler(kind);
    const seen = [];
    s.script("job", ({ due_at, params, schedule_key, attempt, run_id, log }) => {
      seen.push({ due_at, params, schedule_key, attempt, run_id, now: s.clock.now() });
      log("hello");
      return { n: seen.length };
    });
    await s.schedule({ key: "job", script_id: "job", every: "5m", params: { a: 1 } });
    await s.start();
    await s.clock.advance(10 * 60_000 - 1);
    expect(await s.outline()).toEqual(["11:05:00 success"]);
    await s.clock.advance(1);

    const runs = await s.history();
    expect(runs.map((run) => run.result)).toEqual([{ n: 1 }, { n: 2 }]);
    expect(seen).toEqual(
      runs.map(({ due_at, uuid }) => ({
        due_at,
        params: { a: 1 },
        schedule_key: "job",
        attempt: 1,
        run_id: uuid,
        now: Date.parse(due_at),
      })),
    );
    expect(await s.log(runs[0].uuid)).toBe("hello\n");
    expect(await s.schedules.get("job")).toMatchObject({
      next_at: "2027-01-15T11:15:00.000Z",
      last_run: { id: runs[1].id, status: "success" },
      recent_runs: [{ id: runs[1].id }, { id: runs[0].id }],
    });
  });

  test("a function can't change the params of later runs", async () => {
    const s = await openScheduler(kind);
    s.script("job", ({ params }) => params.list.push(2));
    await s.schedule({ key: "job", script_id: "job", every: "5m", params: { list: [1] } });
    await s.start();
    await s.clock.advance("10m");
    expect((await s.history()).map((run) => [run.params, run.result])).toEqual(Array(2).fill([{ list: [1] }, 2]));
  });

  test("a slot that comes free just before a tick is used on time", async () => {
    const s = await openScheduler(kind, { concurrency: 1 });
    const slow = gate();
    s.script("slow", slow.run);
    await s.schedule({ key: "job", script_id: "slow", every: "1m" });
    await s.start();
    await s.enqueue({ script_id: "slow" });
    await s.clock.advance(59_900, { wait: false });
    // Nothing but the engine's own timers may wake it from here on.
    s.clock.settlers.clear();
    slow.open();
    await expect.poll(async () => (await s.runs.get(1)).status).toBe("success");
    await s.clock.advance(100);
    await expect.poll(async () => (await s.history())[1]?.started_at).toBe("2027-01-15T11:01:00.000Z");
  });

  test("a full pool makes runs wait, oldest first and manual ones ahead", async () => {
    const s = await openScheduler(kind, { concurrency: 1 });
    const slow = gate();
    const order = [];
    s.script("slow", slow.run);
    s.script("note", ({ schedule_key }) => void order.push(schedule_key));
    await s.schedule([
      { key: "hog", script_id: "slow", cron: "1 11 * * *" },
      { key: "late", script_id: "note", cron: "3 11 * * *" },
      { key: "early", script_id: "note", cron: "2 11 * * *" },
      { key: "asked", script_id: "note", cron: "0 0 * * *" },
    ]);
    await s.start();
    await s.clock.advance("4m", { wait: false });
    await s.schedules.run("asked");
    expect((await s.history({ status: "queued" })).map((run) => run.waiting_for)).toEqual(["slot", "slot", "slot"]);
    slow.open();
    await s.clock.settle();
    expect(order).toEqual(["asked", "early", "late"]);
  });
});
