import { sql } from "kysely";
import { describe, expect, test, vi } from "vitest";
import { getLiveRuns } from "../../src/store/runs/live.ts";
import { fileDueRuns, listLines, listPartitions, lockQueued } from "../../src/store/runs/queue.ts";
import { usageOf } from "../../src/store/runs/usage.ts";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";

test.each(ENGINES)("no more jobs are taken while too many results wait to be stored, on %s", async (kind) => {
  const COUNT = 6000;
  const s = await openScheduler(kind);
  let started = 0;
  s.script("job", () => void started++);
  await s.enqueue(Array.from({ length: COUNT }, () => ({ script_id: "job" })));
  const { link, worker } = s.engine;
  const finish = link.finish.bind(link);
  let resume = () => {};
  const resumed = new Promise<void>((resolve) => {
    resume = resolve;
  });
  link.finish = (results) => resumed.then(() => finish(results));
  await s.start();
  await expect.poll(() => worker.outbox.full && worker.slots.runs.length === 0 && !worker.claiming.turning).toBe(true);
  const meanwhile = started;
  resume();
  expect(meanwhile).toBeLessThan(COUNT);
  await expect.poll(() => started).toBe(COUNT);
});

describe.each(ENGINES)("behind jobs that hang, on %s", (kind) => {
  async function behindJobs() {
    const s = await openScheduler(kind, { concurrency: 2 });
    s.script("slow", gate().run);
    s.script("tick", () => {});
    await s.schedule({ key: "job", script_id: "tick", every: "1m", missed_policy: "all", grace_seconds: 5 });
    await s.enqueue([{ script_id: "slow" }, { script_id: "slow" }]);
    await s.start();
    await s.settle();
    return { s, statuses: async () => (await s.history({ schedule_id: "job" })).map((run) => run.status) };
  }

  test("catch-ups run, and then the tick behind them", async () => {
    const { s, statuses } = await behindJobs();
    await s.clock.jump("230s", HANGING);
    await expect.poll(() => s.settle().then(statuses)).toEqual(Array(3).fill("success"));
    await s.clock.advance("10s", HANGING);
    await expect.poll(() => s.settle().then(statuses)).toEqual(Array(4).fill("success"));
  });

  test("so does a tick that was made together with them", async () => {
    const { s, statuses } = await behindJobs();
    await s.clock.jump("4m", HANGING);
    await s.clock.advance("2s", HANGING);
    await expect.poll(() => s.settle().then(statuses)).toEqual(Array(4).fill("success"));
  });
});

describe.each(ENGINES)("behind other schedules' backfills, on %s", (kind) => {
  async function behindBackfill(cron: string) {
    const s = await openScheduler(kind, { concurrency: 1 });
    const slow = gate();
    s.script("slow", slow.run);
    s.script("quick", () => {});
    await s.schedule({ key: "long", script_id: "slow", cron });
    await s.schedules.backfill("long", { from: "2027-01-05T00:00:00Z", to: "2027-01-15T00:00:00Z" });
    await s.schedule({ key: "job", script_id: "quick", cron: "1,5 11 * * *", missed_policy: "last", grace_seconds: 5 });
    await s.start();
    await s.settle();
    await s.clock.jump("4m", HANGING);
    return { s, slow, outline: (schedule_id: string) => s.settle().then(() => s.outline({ schedule_id })) };
  }

  test("a catch-up starts once a tick waits for it, and a delivery starts at once", async () => {
    const { s, outline } = await behindBackfill("0 3 * * *");
    await s.clock.advance("5s", HANGING);
    expect(await outline("job")).toEqual(["11:01:00 queued"]);
    await s.clock.advance("57s", HANGING);
    await expect.poll(() => outline("job")).toEqual(["11:01:00 success", "11:05:00 success"]);

    await s.schedule({ key: "hook", kind: "webhook", script_id: "quick" });
    await s.schedules.deliver("hook", { body: "{}" });
    await expect.poll(() => outline("hook")).toEqual(["11:05:02 success"]);
  });

  test("catch-ups that ticks wait for take turns, and take no slot from ticks", async () => {
    const { s, slow, outline } = await behindBackfill("4 11 * * *");
    await s.clock.advance("5s", HANGING);
    slow.open();
    await expect.poll(async () => (await outline("long"))[1]).toBe("11:04:00 running");
    await s.schedule({ key: "plain", script_id: "quick", cron: "5 11 * * *" });
    await s.clock.advance("57s", HANGING);
    await expect.poll(() => outline("plain")).toEqual(["11:05:00 success"]);
    slow.open();
    // The backfill's next run has joined the back of the line.
    await expect.poll(async () => (await outline("long"))[2]).toBe("11:04:00 running");
    const [next] = await getLiveRuns(s.cluster.store, [(await s.history({ schedule_id: "long" }))[2].id]);
    expect(next.detail.before_tick_since).toBe(s.clock.now());
    await expect.poll(() => outline("job")).toEqual(["11:01:00 success", "11:05:00 success"]);
    expect((await outline("long")).filter((line) => line.endsWith("success"))).toHaveLength(2);
  });
});

/** A third of the jobs have no partition, a third have one each, and a third are not filed under theirs yet. */
async function withQueue(kind, length: number) {
  const s = await openScheduler(kind);
  const { store } = s.cluster;
  const [table, now] = [sql.raw(`${store.dialect.ddl.schema}live_runs`), sql.lit(store.clock.now())];
  await s.enqueue({ script_id: "job" });
  const [{ key }] = await listLines(store);
  await store.run(sql`
    with recursive ids (id) as (select 100 union all select id + 1 from ids where id < ${sql.lit(length)})
    insert into ${table} (id, salt, due_at, created_at, attempt, start_at, ready_at, serial, script_id, trigger, status,
      line, partition_key, bucket)
    select id, 0, ${now}, ${now}, 0, ${now}, ${now}, 0, 'job', 'enqueue', 'queued', ${sql.lit(key)},
      case when id % 3 > 0 then 'p' || id end, case id % 3 when 0 then '' when 1 then 'p' || id end from ids`);
  return store;
}

/** All that a claim of ten runs asks of the queue. */
async function claim(tx) {
  const [line] = await listLines(tx);
  await fileDueRuns(tx, line.key, 5);
  const partitions = await listPartitions(tx, line.key, "p5", 5);
  await usageOf(tx, [{ id: "job", partition_concurrency: 1 }], tx.now);
  const shares = [{ bucket: "", count: 5 }, ...partitions.map((bucket) => ({ bucket, count: 1 }))];
  expect(await lockQueued(tx, line, shares)).toHaveLength(10);
}

test("on PostgreSQL a claim reads a few rows, however many runs and partitions wait", async () => {
  const store = await withQueue("postgres", 6000);
  const rowsRead = async (tx) => {
    const counts = sql`select seq_tup_read + idx_tup_fetch as count from pg_stat_xact_user_tables where relname = 'live_runs'`;
    return Number((await tx.all(counts))[0].count);
  };
  const cost = () =>
    store.transaction(async (tx) => {
      const before = await rowsRead(tx);
      await claim(tx);
      return (await rowsRead(tx)) - before;
    });
  // A flood is claimed from both before and after the planner has heard of it.
  const unheard = await cost();
  await store.run(sql`analyze ${sql.raw(store.dialect.ddl.schema)}live_runs`);
  for (const rows of [unheard, await cost()]) {
    expect(rows).toBeGreaterThanOrEqual(10);
    expect(rows).toBeLessThan(100);
  }
});

test("on SQLite a claim neither walks nor sorts the queue", async () => {
  const store = await withQueue("sqlite", 1000);
  const asked = await store.transaction(async (tx) => {
    const { mock } = vi.spyOn(tx.connection, "query");
    await claim(tx);
    return mock.calls;
  });
  const steps = new Set<string>();
  for (const [query, values] of asked)
    for (const { detail } of (await store.connection.query(`explain query plan ${query}`, values)).rows)
      if (/live_runs|FOR ORDER BY/.test(detail)) steps.add(detail.replace("COVERING ", ""));
  // Executing runs are not the queue.
  const bounded = /INDEX live_runs_executing|^SEARCH live_runs USING (INDEX live_runs_lines|INTEGER PRIMARY KEY)/;
  expect([...steps].filter((step) => !bounded.test(step))).toEqual([]);
  expect(steps).toContain("SEARCH live_runs USING INDEX live_runs_lines (line=? AND bucket>?)");
});
