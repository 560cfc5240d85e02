import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";

const isAlive = (pid: number): boolean => {
  try {
    return !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
};

describe.each(ENGINES)("stopping on %s", (kind) => {
  async function stubborn(options = {}) {
    const s = await openScheduler(kind, { concurrency: 1, kill_grace_seconds: 10 });
    const calls = [];
    s.script("stubborn", { ...options, run: ({ signal }) => new Promise((done) => calls.push({ signal, done })) });
    await s.start();
    return { s, calls };
  }

  test("a function that ignores a cancel keeps its slot for the kill grace, and is then left behind", async () => {
    const { s, calls } = await stubborn({ retry_limit: 3 });
    await s.enqueue([{ script_id: "stubborn" }, { script_id: "stubborn" }]);
    await s.settle();
    await s.runs.cancel(1);
    await s.clock.advance("9s", HANGING);
    expect(calls.map((call) => call.signal.aborted)).toEqual([true]);
    expect(await s.runs.get(1)).toMatchObject({ status: "running", stop_requested: true });
    await s.clock.advance("1h", HANGING);
    expect(await s.runs.get(1)).toMatchObject({
      status: "cancelled",
      attempt: 1,
      cancelled_by: "library",
      stop_requested: false,
      attempts: [{ possibly_running: true }],
      message: expect.stringContaining("may still be running"),
    });
    expect([calls.length, s.engine.abandoned]).toEqual([2, 1]);
    calls[0].done();
    await expect.poll(() => s.engine.abandoned).toBe(0);
    await expect(s.runs.cancel(1)).rejects.toMatchObject({ code: "already_ended" });
  });

  test("a schedule goes on past functions that ignore their timeout, until ten are left behind", async () => {
    const { s } = await stubborn({ timeout_seconds: 1 });
    await s.schedule({ key: "job", every: "1m", script_id: "stubborn" });
    await s.clock.advance("750s", HANGING);
    expect((await s.history()).map((run) => run.status)).toEqual([...Array(10).fill("timeout"), "running", "skipped"]);
  });

  test("a step's function that ignores its own timeout is left behind too", async () => {
    const { s, calls } = await stubborn({ timeout_seconds: 1 });
    await s.scripts.create({ id: "all", type: "steps", steps: [{ run: "stubborn" }] });
    await s.enqueue({ script_id: "all" });
    await expect.poll(() => calls[0]?.signal.aborted).toBe(true);
    await s.clock.advance("10s", HANGING);
    await s.clock.settle();
    expect(await s.runs.get(1)).toMatchObject({ status: "timeout", attempts: [{ possibly_running: true }] });
  });

  test("cancel_previous waits for such a function, until a person cancels it", async () => {
    const { s, calls } = await stubborn();
    await s.schedule({ key: "job", every: "1m", script_id: "stubborn", overlap_policy: "cancel_previous" });
    await s.clock.advance("150s", HANGING);
    expect(await s.outline()).toEqual(["11:01:00 running", "11:02:00 queued"]);
    await s.runs.cancel(1);
    await s.clock.advance("10s", HANGING);
    expect(await s.outline()).toEqual(["11:01:00 cancelled", "11:02:00 running"]);
    expect(calls).toHaveLength(2);
  });

  test("the schedule's timeout wins over the script's, and works with a full pool", async () => {
    const s = await openScheduler(kind, { concurrency: 1 });
    s.script("slow", { timeout_seconds: 600, run: gate().run });
    await s.schedule({ key: "job", script_id: "slow", cron: "1 11 * * *", timeout_seconds: 30 });
    await s.start();
    await s.clock.advance("2m", HANGING);
    await s.enqueue({ script_id: "slow" });
    await s.clock.advance("1h", HANGING);
    expect((await s.history()).map((run) => [run.status, run.failure_class, run.duration_ms])).toEqual([
      ["timeout", "timeout", 30_000],
      ["timeout", "timeout", 600_000],
    ]);
  });

  test.each(["cancelled", "timeout"])(
    "a command that is %s is gone with its children, though it ignores SIGTERM",
    async (status) => {
      const s = await openScheduler(kind);
      const command = "trap '' TERM; sleep 600 & echo $$ $!; wait";
      await s.schedule({ key: "job", command, cron: "0 0 * * *", timeout_seconds: 60 });
      await s.start();
      await s.schedules.run("job");
      await expect.poll(() => s.clock.jump(10, HANGING).then(() => s.log(1))).toMatch(/\d+ \d+\n/);
      const pids = (await s.log(1)).trim().split(" ").map(Number);
      if (status === "cancelled") await s.runs.cancel(1);
      else await s.clock.jump("1m", HANGING);
      await s.clock.settle();
      expect((await s.runs.get(1)).status).toBe(status);
      expect(pids.filter(isAlive)).toEqual([]);
    },
  );

  test("a second manual run conflicts while the first waits, which can be withdrawn until it starts", async () => {
    const s = await openScheduler(kind);
    s.script("slow", gate().run);
    await s.schedule({ key: "job", script_id: "slow", cron: "0 0 * * *", is_active: false });
    await s.schedules.run("job");
    await expect(s.schedules.run("job")).rejects.toMatchObject({ code: "already_requested" });
    expect(await s.runs.withdraw(1)).toMatchObject({ status: "cancelled", attempts: [] });
    const { id } = await s.schedules.run("job");
    await s.start();
    await s.settle();
    await expect(s.runs.withdraw(id)).rejects.toMatchObject({ code: "already_started" });
    await expect(s.schedules.delete("job")).rejects.toMatchObject({ code: "running" });
  });

  test("a shutdown lets work finish for shutdown_seconds, starts none, and records the rest as lost", async () => {
    const s = await openScheduler(kind, { shutdown_seconds: 600, concurrency: 2 });
    const slow = gate();
    s.script("slow", slow.run);
    await s.start();
    await s.enqueue([{ script_id: "slow" }, { script_id: "slow" }, { script_id: "slow" }]);
    await s.settle();
    const stopped = s.stop();
    slow.open(1);
    await expect.poll(() => s.engine.running).toBe(1);
    s.engine.hurry();
    await stopped;

    const next = await s.another();
    expect((await next.history()).map((run) => [run.status, run.failure_class])).toEqual([
      ["success", null],
      ["error", "lost"],
      ["queued", null],
    ]);
    expect((await next.instances.list()).items).toMatchObject([{ status: "stopped" }]);
  });

  test("after a crash and downtime the interrupted run is closed, and the schedule goes on", async () => {
    const first = await openScheduler(kind);
    first.script("job", gate().run);
    await first.schedule({ key: "job", script_id: "job", every: "5m" });
    await first.start();
    await first.clock.advance("5m", HANGING);
    await first.crash();
    await first.clock.jump("23m");

    const s = await first.another();
    s.script("job", () => {});
    await s.engine.start(first.engine.worker.lease.token);
    await s.clock.advance("2m");
    expect(await s.outline()).toEqual(["11:05:00 error", "11:30:00 success"]);
    expect((await s.schedules.events("job")).items.map((event) => event.type)).toEqual([
      "started",
      "missed",
      "lost",
      "started",
    ]);
  });
});
