import { describe, expect, test, vi } from "vitest";
import { siblingsOf } from "../../src/store/runs/live.ts";
import { listLines } from "../../src/store/runs/queue.ts";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, openScheduler, START } from "../support/scheduler.ts";

const many = (count: number, job) => Array.from({ length: count }, (_, index) => ({ ...job, params: { index } }));
const after = (seconds: number) => new Date(Date.parse(START) + seconds * 1000).toISOString();

describe.each(ENGINES)("who goes first, on %s", (kind) => {
  /** One slot, and scripts that note the `name` of each run as it starts. */
  async function recording(scripts: Record<string, object>, concurrency = 1) {
    const s = await openScheduler(kind, { concurrency });
    const order: string[] = [];
    for (const [id, options] of Object.entries(scripts))
      s.script(id, { ...options, run: ({ params }) => void order.push(String(params.name ?? id)) });
    const job = (script_id: string, name: string, more = {}) => ({ script_id, params: { name }, ...more });
    return { s, order, job };
  }

  test("jobs that hang have all of concurrency, however many schedules there are, and delay no tick", async () => {
    const s = await openScheduler(kind, { concurrency: 5, cleanup: true });
    const slow = gate();
    s.script("slow", slow.run);
    s.script("tick", () => {});
    await s.start();
    await s.enqueue(many(40, { script_id: "slow" }));
    await s.settle();
    expect(s.engine.running).toBe(5);

    await s.schedule(["a", "b"].map((key) => ({ key, script_id: "tick", every: "2s" })));
    await s.schedule(many(40, {}).map((_, index) => ({ key: `y${index}`, script_id: "tick", cron: "0 0 1 1 *" })));
    await s.settle();
    slow.open();
    await s.settle();
    expect(s.engine.running).toBe(5);
    await s.clock.advance("6s", HANGING);
    const ticks = await s.history({ script_id: "tick" });
    expect(ticks.map((run) => [run.status, run.started_at])).toEqual(ticks.map((run) => ["success", run.due_at]));
    expect(ticks).toHaveLength(6);
    expect((await s.schedules.why("a")).reasons.map((each) => each.code)).not.toContain("pool_full");
  });

  test("a long catch-up, a backfill and a bulk retry leave another schedule its ticks", async () => {
    const first = await openScheduler(kind, { concurrency: 5 });
    const keys = ["a", "b", "c", "d", "e", "f", "g"];
    await first.schedule(keys.map((key) => ({ key, script_id: "slow", every: "1h", missed_policy: "all" })));
    await first.schedule({ key: "pulse", script_id: "tick", every: "10s" });
    await first.clock.jump("2d");
    await first.stop();
    const s = await first.another();
    s.script("slow", gate().run);
    s.script("tick", () => {});
    await s.start();
    await s.settle();
    await s.runs.cancelMany({ schedule_id: "a" });
    await s.settle();
    await s.runs.retryMany({ schedule_id: "a", status: "cancelled" });
    await s.schedules.backfill("b", { from: START, to: after(4 * 3600) });
    await s.clock.advance("30s", HANGING);
    // Ticks wait for six of the catch-ups, of which five have a slot. None waits for the bulk retry.
    expect(s.engine.running).toBe(5 + 1);
    const ticks = await s.history({ schedule_id: "pulse" });
    expect(ticks.slice(-3).map((run) => [run.status, run.started_at])).toEqual(
      ticks.slice(-3).map((run) => ["success", run.due_at]),
    );
    expect(ticks.at(-1).due_at).toBe(after(2 * 86_400 + 30));
    const answers = await Promise.all(keys.map((key) => s.schedules.why(key)));
    expect(answers.filter(({ reasons }) => reasons.some((each) => each.code === "pool_full"))).toHaveLength(1);
  });

  test("ticks that hang, with more behind them, take no slot from jobs", async () => {
    const { s, order, job } = await recording({ mail: {} });
    s.script("slow", gate().run);
    await s.schedule(["a", "b"].map((key) => ({ key, script_id: "slow", every: "1m" })));
    await s.start();
    await s.clock.advance("61s", HANGING);
    await s.enqueue([job("mail", "first"), job("mail", "second")]);
    await expect.poll(() => s.settle().then(() => order)).toEqual(["first", "second"]);
    expect((await s.history({ script_id: "slow" })).map((run) => run.status)).toEqual(["running", "queued"]);
    await s.enqueue({ script_id: "slow" });
    expect((await s.instances.list()).items).toMatchObject([
      { concurrency: 1, busy: 1, busy_with: "ticks", running: 2 },
    ]);
  });

  test("a job's priority wins over its script's, and a run by hand over both", async () => {
    const { s, order, job } = await recording({ plain: {}, urgent: { priority: 50 } });
    await s.schedule({ key: "by-hand", script_id: "plain", every: "1d", priority: -100, params: { name: "by hand" } });
    await s.enqueue([job("plain", "plain"), job("urgent", "demoted", { priority: -1 }), job("urgent", "urgent")]);
    await s.enqueue(job("plain", "promoted", { priority: 100 }));
    await s.schedules.run("by-hand");
    await s.start();
    await s.clock.settle();
    expect(order).toEqual(["by hand", "promoted", "urgent", "plain", "demoted"]);
  });

  test("of the ticks of one moment, the highest priority starts first", async () => {
    const { s, order } = await recording({ tick: {} });
    await s.schedule(
      [0, 9, -3, 40, 1].map((priority) => ({
        key: `p${priority}`,
        script_id: "tick",
        every: "1m",
        priority,
        params: { name: priority },
      })),
    );
    await s.start();
    await s.clock.advance("61s");
    expect(order).toEqual(["40", "9", "1", "0", "-3"]);
  });

  test("scripts take turns, then a script's partitions, then the oldest goes first", async () => {
    const { s, order, job } = await recording({ mail: {}, sync: {} });
    const of = (partition: string, count: number) =>
      Array.from({ length: count }, (_, index) => job("mail", `${partition}${index + 1}`, { partition }));
    await s.enqueue([...of("a", 4), ...of("b", 2), job("sync", "s1"), job("sync", "s2")]);
    await s.start();
    await s.clock.settle();
    expect(order).toEqual(["a1", "s1", "b1", "s2", "a2", "b2", "a3", "a4"]);
  });

  test("teams take turns first, and a priority counts within its team", async () => {
    const { s, order, job } = await recording({ mail: { shared: true } });
    for (const name of ["a", "b"]) await s.teams.create({ name });
    const of = (team: string, name: string, priority = 0) => job("mail", name, { team, priority });
    await s.enqueue([
      of("a", "a3"),
      of("a", "a1", 1),
      of("a", "a2", 1),
      of("a", "a4"),
      of("b", "b1", -5),
      job("mail", "-"),
    ]);
    await s.schedule(
      [of("a", "a1", 9), of("a", "a2", 8), of("a", "a3", 7), of("b", "b1")].map((each) => ({
        ...each,
        key: each.params.name,
        every: "1m",
      })),
    );
    await s.start();
    await s.clock.advance("61s");
    expect(order).toEqual(["-", "a1", "b1", "a2", "a3", "a4", "a1", "b1", "a2", "a3"]);
  });

  test("jobs that are due much later are in no line until shortly before, and then start on time", async () => {
    const { s, order, job } = await recording({ mail: {} });
    await s.start();
    await s.enqueue([1, 3, 2].map((priority) => job("mail", `p${priority}`, { priority, start_at: after(3600) })));
    await s.enqueue(job("mail", "next day", { start_at: after(86_400) }));
    await s.clock.advance("59m");
    expect(await listLines(s.cluster.store)).toEqual([]);
    await s.clock.advance("59s");
    expect([order, (await listLines(s.cluster.store)).length]).toEqual([[], 3]);
    await s.clock.advance("1s");
    expect(order).toEqual(["p3", "p2", "p1"]);
    await s.clock.jump("2d");
    expect(order.at(-1)).toBe("next day");
  });

  test("delayed jobs start on time, and then take turns like any others", async () => {
    const { s, order, job } = await recording({ mail: {} });
    const names = ["a1", "a2", "a3", "b1"];
    await s.enqueue(names.map((name) => job("mail", name, { partition: name[0], start_at: after(60) })));
    await s.start();
    await s.clock.advance("59s");
    expect(order).toEqual([]);
    await s.clock.advance("1s");
    expect(order).toEqual(["a1", "b1", "a2", "a3"]);
  });

  test("a rate limit holds in every window, takes no slot, lets the urgent through first, and is named", async () => {
    const { s, order, job } = await recording({ call: { rate_limit: { max: 3, per_seconds: 10 } }, other: {} }, 2);
    await s.start();
    await s.enqueue(job("call", "first"));
    await s.clock.advance("4s");
    await s.enqueue([...many(6, { script_id: "call" }), job("other", "other")]);
    await s.schedule({ key: "tick", script_id: "call", kind: "once", preset: { at: after(5) } });
    await s.clock.advance("2s");
    await s.enqueue(job("call", "urgent", { priority: 1 }));
    expect(order).toContain("other");
    expect(await s.runs.get(5)).toMatchObject({
      waiting_for: "rate_limit",
      message: expect.stringContaining("3 in 10 s"),
    });
    expect((await s.schedules.why("tick")).reasons[0]).toMatchObject({ code: "rate_limit" });

    await s.clock.advance("1m");
    const runs = await s.history({ script_id: "call" });
    const seconds = runs.map((run) => (Date.parse(run.started_at) - Date.parse(START)) / 1000);
    expect(seconds.sort((a, b) => a - b)).toEqual([0, 4, 4, 10, 14, 14, 20, 24, 24]);
    expect(order.filter((name) => name !== "other")[4]).toBe("urgent");
  });

  test("a rate limit counts no run while the keeper is cold, and allows for a slow first start", async () => {
    const { s, order, job } = await recording({ other: {} }, 5);
    const warmUp = vi.spyOn(s.engine.worker, "warmUp").mockReturnValue(false);
    await s.scripts.create({ id: "call", type: "shell", command: "true", rate_limit: { max: 1, per_seconds: 1 } });
    await s.enqueue([...many(3, { script_id: "call" }), job("other", "other")]);
    await s.start();
    await s.clock.advance(100);
    expect([order, await s.history({ script_id: "call", status: "queued" })]).toMatchObject([["other"], { length: 3 }]);
    warmUp.mockReturnValue(true);
    await s.clock.advance("3s");
    const runs = await s.history({ script_id: "call" });
    expect(runs.map((run) => Date.parse(run.started_at) - Date.parse(START))).toEqual([100, 1600, 2600]);
  });

  test("partition_concurrency holds for each partition, and a full one keeps no other waiting", async () => {
    const s = await openScheduler(kind, { concurrency: 4 });
    const slow = gate();
    s.script("import", { partition_concurrency: 1, run: slow.run });
    await s.start();
    await s.enqueue(["a", "a", "a", "a", "a", "b", "b", "c"].map((partition) => ({ script_id: "import", partition })));
    const running = async () => (await s.history({ status: "running" })).map((run) => run.partition);
    await s.settle();
    expect(await running()).toEqual(["a", "b", "c"]);
    expect(await s.runs.get(2)).toMatchObject({
      message: expect.stringContaining('partition_concurrency of 1 for "a"'),
    });
    slow.open();
    await s.settle();
    expect(await running()).toEqual(["a", "b"]);
  });

  test("a retried job keeps its priority and partition", async () => {
    const { s, job } = await recording({ mail: {} });
    await s.start();
    await s.enqueue(job("mail", "one", { priority: 3, partition: "a" }));
    await s.clock.settle();
    expect(await s.runs.retry(1)).toMatchObject({ status: "retrying", priority: 3, partition: "a" });
  });

  test("a bad priority or limit is refused with its field", async () => {
    const { s } = await recording({ mail: {} });
    const refusal = (field: string) => ({ errors: [expect.objectContaining({ field })] });
    await expect(s.enqueue({ script_id: "mail", priority: 101 })).rejects.toMatchObject(refusal("priority"));
    await expect(s.enqueue({ script_id: "mail", partition: " " })).rejects.toMatchObject(refusal("partition"));
    await expect(s.enqueue({ script_id: "mail" }, { trx: {} })).rejects.toMatchObject(refusal("trx"));
    await expect(s.schedule({ key: "a", script_id: "mail", every: "1m", priority: 0.5 })).rejects.toMatchObject(
      refusal("priority"),
    );
    await expect(
      s.scripts.create({ id: "x", type: "shell", command: "true", rate_limit: { max: 0, per_seconds: 1 } }),
    ).rejects.toMatchObject(refusal("rate_limit.max"));
  });

  test("a tick reads neither the retries that wait nor a catch-up's tail", async () => {
    const s = await openScheduler(kind);
    s.script("fail", () => Promise.reject(new Error("no")));
    s.script("slow", gate().run);
    await s.schedule({ key: "failing", script_id: "fail", every: "1m", retry_limit: 10, retry_delay_seconds: 86_400 });
    await s.schedule({ key: "behind", script_id: "slow", every: "1d" });
    await s.start();
    await s.clock.advance("8m");
    await s.schedules.backfill("behind", { from: after(-30 * 86_400), to: after(-1) });
    await s.settle();
    const siblings = await siblingsOf(s.cluster.store, [1, 2], s.clock.now());
    expect(await s.history({ status: "retrying" })).toHaveLength(8);
    expect([siblings.get(1), siblings.get(2).map((run) => run.status)]).toEqual([undefined, ["running"]]);
  });

  test.each([{ overlap_policy: "skip" }, { group: "one at a time" }])("waiting retries obey %o", async (change) => {
    const s = await openScheduler(kind);
    const slow = gate();
    s.script("job", (context) => (context.attempt === 1 ? Promise.reject(new Error("no")) : slow.run(context)));
    await s.schedule({ key: "job", script_id: "job", every: "1d", overlap_policy: "allow", retry_limit: 1 });
    await s.start();
    for (let count = 0; count < 3; count++) await s.schedules.run("job").then(() => s.clock.settle());
    await s.schedules.update("job", change);
    await s.clock.advance("1m", HANGING);
    expect((await s.history()).map((run) => run.status)).toEqual(["running", "retrying", "retrying"]);
    slow.open();
    await s.settle();
    expect((await s.history()).map((run) => run.status)).toEqual(["success", "running", "retrying"]);
  });

  test("runs that were claimed ahead, and find no slot after all, go back unstarted", async () => {
    const s = await openScheduler(kind, { concurrency: 2 });
    const [slow, seen] = [gate(), []];
    s.script("mostly quick", (context) => (seen.push(context.params.index) > 20 ? slow.run(context) : undefined));
    await s.enqueue(many(60, { script_id: "mostly quick" }));
    await s.start();
    await expect.poll(async () => (await s.history({ status: "running" })).length).toBeGreaterThan(22);
    await s.runs.cancel(60);
    await s.clock.advance(100, HANGING);
    const count = async (status: string) => (await s.history({ status })).length;
    expect([await count("success"), await count("running"), await count("queued")]).toEqual([20, 2, 37]);
    expect(await s.runs.get(59)).toMatchObject({ attempt: 0, attempts: [], instance: null });
    expect(await s.runs.get(60)).toMatchObject({ status: "cancelled", attempt: 0 });
    expect(seen).toEqual(Array.from({ length: 22 }, (_, index) => index));
  });
});

test("three instances that race keep every limit", async () => {
  const a = await openScheduler("postgres", { concurrency: 6 });
  const instances = [a, await a.another({ instance_id: "b" }), await a.another({ instance_id: "c" })];
  const [now, most] = [new Map(), new Map()];
  const run = async ({ params }) => {
    const move = (by: number) => {
      for (const key of ["all", params.partition]) {
        now.set(key, (now.get(key) ?? 0) + by);
        most.set(key, Math.max(most.get(key) ?? 0, now.get(key)));
      }
    };
    move(1);
    await a.runs.list({ limit: 1 });
    move(-1);
  };
  for (const each of instances)
    each.script("call", { run, max_concurrency: 5, partition_concurrency: 2, rate_limit: { max: 20, per_seconds: 5 } });
  await a.enqueue(
    Array.from({ length: 60 }, (_, index) => `p${index % 4}`).map((partition) => ({
      script_id: "call",
      partition,
      params: { partition },
    })),
  );
  await Promise.all(instances.map((each) => each.start()));
  await a.clock.advance("10s");

  const runs = await a.history();
  const started = (seconds: number) => runs.filter((each) => each.started_at === after(seconds)).length;
  expect([0, 5, 10].map(started)).toEqual([20, 20, 20]);
  expect(most.get("all")).toBeLessThanOrEqual(5);
  expect(Math.max(...["p0", "p1", "p2", "p3"].map((key) => most.get(key)))).toBeLessThanOrEqual(2);
});
