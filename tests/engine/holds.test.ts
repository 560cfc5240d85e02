import { describe, expect, test } from "vitest";
import { withFlow } from "../flows/support.ts";
import { desk } from "../runbooks/support.ts";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, openScheduler, START } from "../support/scheduler.ts";

describe.each(ENGINES)("where holds meet other features, on %s", (kind) => {
  test("an older run's retry waits while a younger run sleeps", async () => {
    const s = await openScheduler(kind);
    const seen: string[] = [];
    s.script("job", async ({ step, sleep }) => {
      await step("begin", () => {
        if (seen.push("begin") === 1) throw new Error("down");
      });
      await sleep("rest", "50s");
      seen.push("end");
    });
    await s.schedule({ key: "k", script_id: "job", cron: "1,2 11 * * *", retry_limit: 1, retry_delay_seconds: 80 });
    await s.start();
    await s.clock.advance("4m");
    expect(seen).toEqual(["begin", "begin", "end", "begin", "end"]);
  });

  test.each(["approval", "wait_for"])("cancel_previous stops nothing until the new run has its %s", async (hold) => {
    const { s, clerk, lead } = await desk(kind);
    let ready = true;
    s.script("deploy", gate().run);
    s.script("ready", () => ready);
    const fields = hold === "approval" ? { approval: true } : { wait_for: { script_id: "ready", every_seconds: 5 } };
    await s.schedule({
      key: "k",
      script_id: "deploy",
      cron: "1,2 11 * * *",
      overlap_policy: "cancel_previous",
      ...fields,
    });
    const pass = async (id: number) => {
      if (hold === "approval") await lead.runs.approve(id);
      ready = true;
      await s.clock.advance("10s", HANGING);
    };
    await s.clock.advance("61s", HANGING);
    await pass(1);
    ready = false;
    await s.clock.advance("1m", HANGING);
    expect(await s.outline()).toEqual(["11:01:00 running", "11:02:00 queued"]);
    await pass(2);
    await expect.poll(() => s.settle().then(() => s.outline())).toEqual(["11:01:00 cancelled", "11:02:00 running"]);
    expect((await clerk.runs.get(1)).replaced_by).toBe(2);
  });

  test("cancel_previous stops nothing until the new run's needs are met", async () => {
    const cron = "1,2 11 * * *";
    const load = { cron, needs: ["dump"], overlap_policy: "cancel_previous" } as const;
    const { s, slow, broken, reaches } = await withFlow(kind, { dump: { cron }, load });
    slow.add("load");
    await s.clock.advance("61s", HANGING);
    await reaches({ dump: "success", load: "running" });
    broken.add("dump");
    await s.clock.advance("65s", HANGING);
    await reaches({ dump: "success, error", load: "running, queued" });
    broken.clear();
    await s.schedules.run("dump");
    await reaches({ dump: "success, error, success" }, { schedule_id: "dump" });
    await s.clock.advance("3s", HANGING);
    await reaches({ load: "cancelled, running" }, { schedule_id: "load" });
  });

  test.each(["pause", "freeze"])("cancel_previous stops nothing until the %s is over", async (hold) => {
    const { s, slow, reaches } = await withFlow(kind, { hook: { kind: "webhook", overlap_policy: "cancel_previous" } });
    slow.add("hook");
    await s.schedules.deliver("hook", { body: "1" });
    await reaches({ hook: "running" });
    if (hold === "pause") await s.schedules.pause("hook");
    else await s.freezes.create({ name: "audit", from: START, to: "2027-01-16T00:00:00Z" });
    for (const body of ["2", "3"]) await s.schedules.deliver("hook", { body });
    await s.clock.advance("3s", HANGING);
    await reaches({ hook: "running, queued, queued" });
    await (hold === "pause" ? s.schedules.resume("hook") : s.freezes.delete("audit"));
    await s.clock.advance("3s", HANGING);
    await reaches({ hook: "cancelled, skipped superseded, running" });
  });

  test("a failed run whose retry gets no approval stays failed", async () => {
    const { s, clerk, lead, calls } = await desk(kind);
    const approval = { within_seconds: 60 };
    await s.schedule({ key: "pay", kind: "manual", script_id: "refund", params: { amount: 13 }, approval });
    const { id } = await clerk.schedules.run("pay");
    await lead.runs.approve(id);
    await s.clock.advance("1s");
    const failed = { status: "error", error: expect.stringContaining("was refused") };
    await clerk.runs.retry(id);
    expect(await lead.runs.reject(id)).toMatchObject({ ...failed, approval: { answer: { by: "lead" } } });
    await clerk.runs.retry(id);
    await s.clock.advance("61s");
    expect([await s.runs.get(id), calls.length]).toMatchObject([failed, 1]);
  });

  test("the start deadline runs on from one hold to the next, and a retry has none", async () => {
    const wait_for = { script_id: "never", every_seconds: 30 };
    const { s, runsOf, calls } = await withFlow(kind, { dump: { cron: "1 11 * * *" } });
    s.script("never", () => false);
    const fields = { cron: "2 11 * * *", needs: ["dump"], start_deadline_seconds: 180, wait_for };
    await s.schedule({ key: "load", script_id: "job", ...fields });
    await s.schedules.pause("dump");
    await s.clock.advance("4m");
    await s.schedules.run("dump");
    await s.clock.advance("70s");
    const [run] = await runsOf("load");
    expect(run).toMatchObject({ reason: "unmet", ended_at: "2027-01-15T11:05:00.000Z" });

    await s.schedules.update("load", { approval: true });
    await s.runs.retry(run.id);
    await s.clock.advance("200s");
    await s.runs.approve(run.id);
    await s.clock.advance("1s");
    expect(calls.at(-1)?.schedule_key).toBe("load");
  });

  test("a person's retry of a tick that was skipped for its needs gets the run that has met them since", async () => {
    const { s, broken, lastOf, calls } = await withFlow(kind, {
      dump: { cron: "1 11 * * *" },
      billing: { cron: "2 11 * * *", needs: ["dump"], start_deadline_seconds: 10 },
    });
    broken.add("dump");
    await s.clock.advance("3m");
    broken.clear();
    expect((await lastOf("billing")).reason).toBe("upstream");
    for (const key of ["dump", "billing"]) {
      await s.runs.retry((await lastOf(key)).id);
      await s.clock.advance("1s");
    }
    expect(calls.at(-1)?.upstream).toMatchObject({ dump: { status: "success", result: { from: "dump" } } });
  });
});
