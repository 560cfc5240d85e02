import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";

describe.each(ENGINES)("overlap on %s", (kind) => {
  async function slowEveryMinute(fields, run?) {
    const s = await openScheduler(kind);
    const slow = gate();
    s.script("slow", run ?? slow.run);
    await s.schedule({ key: "job", script_id: "slow", every: "1m", ...fields });
    await s.start();
    return { s, slow };
  }

  test("skip names the run in its way", async () => {
    const { s, slow } = await slowEveryMinute({});
    await s.clock.advance("2m", HANGING);
    expect(await s.schedules.run("job")).toMatchObject({ status: "skipped", reason: "overlap", blocked_by: 1 });
    slow.open();
    await s.clock.advance("1m", HANGING);
    expect(await s.outline()).toEqual([
      "11:01:00 success",
      "11:02:00 skipped overlap",
      "11:02:00 skipped overlap",
      "11:03:00 running",
    ]);
    expect(await s.runs.get(2)).toMatchObject({
      blocked_by: 1,
      attempts: [],
      message: "Skipped: run #1 had not finished.",
    });
  });

  test("queue takes turns, up to queue_limit waiting", async () => {
    const { s, slow } = await slowEveryMinute({ overlap_policy: "queue", queue_limit: 2 });
    await s.clock.advance("4m", HANGING);
    expect(await s.outline()).toEqual([
      "11:01:00 running",
      "11:02:00 queued",
      "11:03:00 queued",
      "11:04:00 skipped queue_full",
    ]);
    expect((await s.runs.get(2)).waiting_for).toBe("turn");
    slow.open();
    await s.settle();
    expect((await s.outline()).slice(0, 3)).toEqual(["11:01:00 success", "11:02:00 running", "11:03:00 queued"]);
  });

  test("cancelling a waiting run lets the one behind it go next", async () => {
    const { s, slow } = await slowEveryMinute({ overlap_policy: "queue" });
    await s.clock.advance("3m", HANGING);
    await s.runs.cancel(2);
    slow.open();
    await s.settle();
    expect(await s.outline()).toEqual(["11:01:00 success", "11:02:00 cancelled", "11:03:00 running"]);
  });

  test("cancel_previous starts only once the old run has really ended, and a newer one supersedes it", async () => {
    const stubborn = [];
    const { s } = await slowEveryMinute(
      { overlap_policy: "cancel_previous" },
      () => new Promise((done) => stubborn.push(done)),
    );
    await s.clock.advance("3m", HANGING);
    expect(await s.outline()).toEqual(["11:01:00 running", "11:02:00 skipped superseded", "11:03:00 queued"]);
    expect((await s.runs.get(1)).stop_requested).toBe(true);
    stubborn[0]();
    await s.settle();
    expect(await s.outline()).toEqual(["11:01:00 cancelled", "11:02:00 skipped superseded", "11:03:00 running"]);
  });

  test("allow runs side by side, up to queue_limit", async () => {
    const { s } = await slowEveryMinute({ overlap_policy: "allow", queue_limit: 2 });
    await s.clock.advance("3m", HANGING);
    expect(await s.outline()).toEqual(["11:01:00 running", "11:02:00 running", "11:03:00 skipped queue_full"]);
  });

  test("after a change from allow to queue, a new run waits for all that were running", async () => {
    const { s, slow } = await slowEveryMinute({ overlap_policy: "allow" });
    await s.clock.advance("2m", HANGING);
    await s.schedules.update("job", { overlap_policy: "queue" });
    await s.clock.advance("1m", HANGING);
    slow.open(1);
    await s.settle();
    expect(await s.outline()).toEqual(["11:01:00 success", "11:02:00 running", "11:03:00 queued"]);
  });

  test("a waiting retry blocks no tick, and when due waits its turn instead of being skipped", async () => {
    const slow = gate();
    const { s } = await slowEveryMinute({ retry_limit: 1, retry_delay_seconds: 90 }, (context) => {
      if (context.due_at.includes("11:01") && context.attempt === 1) throw new Error("no");
      return slow.run(context);
    });
    await s.clock.advance("165s", HANGING);
    expect(await s.outline()).toEqual(["11:01:00 retrying", "11:02:00 running"]);
    expect((await s.runs.get(1)).waiting_for).toBe("turn");
    slow.open();
    await s.settle();
    expect(await s.outline()).toEqual(["11:01:00 running", "11:02:00 success"]);
  });

  test("a result that is not yet written causes no false skip", async () => {
    const { s, slow } = await slowEveryMinute({});
    await s.clock.advance("1m", HANGING);
    await s.engine.worker.outbox.loop.stop();
    slow.open();
    await s.clock.advance("1m", HANGING);
    expect(await s.outline()).toEqual(["11:01:00 success", "11:02:00 running"]);
  });

  test("max_concurrency and groups make runs wait, oldest first", async () => {
    const s = await openScheduler(kind);
    const slow = gate();
    s.script("two", { max_concurrency: 2, run: slow.run });
    s.script("any", slow.run);
    await s.start();
    await s.enqueue(Array.from({ length: 4 }, () => ({ script_id: "two" })));
    await s.schedule(
      ["a", "b"].map((key, minute) => ({ key, script_id: "any", cron: `${minute + 1} * * * *`, group: "g" })),
    );
    await s.clock.advance("2m", HANGING);
    const waiting = async () => (await s.history()).map((run) => run.waiting_for ?? run.status);
    expect(await waiting()).toEqual(["running", "running", "max_concurrency", "max_concurrency", "running", "turn"]);
    slow.open(1);
    await s.settle();
    expect(await waiting()).toEqual(["success", "running", "running", "max_concurrency", "running", "turn"]);
    slow.open();
    await s.settle();
    expect(await waiting()).toEqual(["success", "success", "success", "running", "success", "running"]);
  });
});
