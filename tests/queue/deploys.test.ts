import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ENGINES } from "../support/databases.ts";
import { gate, openScheduler } from "../support/scheduler.ts";

describe.each(ENGINES)("a clean stop, on %s", (kind) => {
  test("hands back at once, and at no cost, what may be repeated", async () => {
    const scripts = { idempotent: { idempotent: true }, retried: { retry_limit: 1, retry_on: ["lost"] }, plain: {} };
    let s = await openScheduler(kind, { shutdown_seconds: 0 });
    await s.enqueue(Object.keys(scripts).map((script_id) => ({ script_id })));
    for (let deploy = 0; deploy < 5; deploy++) {
      for (const [id, options] of Object.entries(scripts)) s.script(id, { ...options, run: gate().run });
      await s.start();
      await s.settle();
      expect(s.engine.running).toBe(deploy === 0 ? 3 : 2);
      await s.stop();
      s = await s.another();
    }
    for (const [id, options] of Object.entries(scripts)) s.script(id, { ...options, run: () => {} });
    await s.start();
    await s.clock.settle();
    expect((await s.history()).map((run) => `${run.status} ${run.attempt}`)).toEqual([
      "success 6",
      "success 6",
      "error 1",
    ]);
  });
});

describe("while a schema changes", () => {
  const taking = (values: string[], run = () => {}) => ({ params: z.object({ via: z.enum(values) }), run });
  const job = (via: string) => ({ script_id: "send", params: { via } });

  test("a process that is never started goes by the workers' current one", async () => {
    const old = await openScheduler("postgres");
    old.script("send", taking(["mail", "fax"]));
    await old.start();
    const web = await old.another({ instance_id: "web" });
    await expect(web.enqueue(job("sms"))).rejects.toThrow(/Expected .*, got "/);
    await old.stop();
    const fresh = await old.another({ instance_id: "new" });
    fresh.script("send", taking(["mail", "sms"]));
    await fresh.start();
    expect(await web.enqueue(job("sms"))).toMatchObject({ status: "queued" });
    await expect(web.enqueue(job("fax"))).rejects.toThrow(/Expected .*, got "/);
  });

  test("a job goes to an instance that accepts it, and fails once there is none", async () => {
    const old = await openScheduler("postgres");
    const fresh = await old.another({ instance_id: "new", concurrency: 1, shutdown_seconds: 0 });
    const slow = gate();
    old.script("send", taking(["mail"]));
    fresh.script("send", taking(["mail", "sms"], slow.run));
    await Promise.all([old.start(), fresh.start()]);
    await old.settle();
    await old.enqueue(Array(4).fill(job("sms")));
    const outline = async () =>
      (await old.history()).map((run) => `${run.status} ${run.instance} ${run.attempt}`).sort();
    await old.settle();
    slow.open();
    await old.settle();
    expect(await outline()).toEqual(["queued null 0", "queued null 0", "running new 1", "success new 1"]);
    await fresh.stop();
    await old.clock.settle();
    expect(await outline()).toEqual(["error a 1", "error a 1", "error new 1", "success new 1"]);
  });
});
