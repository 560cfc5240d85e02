import { describe, expect, test } from "vitest";
import { createScheduler } from "../../src/index.ts";
import { healthy } from "../../src/model/runs/breaker.ts";
import { newRun } from "../../src/model/runs/run.ts";
import { insertEndedRuns } from "../../src/store/runs/history.ts";
import { ENGINES, freshDatabase } from "../support/databases.ts";
import { gate, openScheduler } from "../support/scheduler.ts";

const CLEANUP = "tickwell/cleanup";

const rows = (
  {
    engine: {
      cluster: { store },
    },
  },
  table,
) => store.all(store.q.selectFrom(table).selectAll());

async function clean(s, params = {}) {
  const { id } = await s.enqueue({ script_id: CLEANUP, params });
  await s.clock.settle();
  return s.runs.get(id);
}

/** Ended runs of no schedule, from long ago. The first has a log of many chunks. */
function addOldRuns(
  {
    engine: {
      cluster: { store },
    },
  },
  count: number,
) {
  return store.transaction(async (tx) => {
    const ids = await tx.dialect.nextIds(tx, "run", count);
    const old = newRun({ script_id: "old", trigger: "enqueue", due_at: 1000, params: null }, 1000);
    await insertEndedRuns(
      tx,
      ids.map((id) => ({ ...old, id, status: "success", ended_at: 2000 })),
    );
    const chunk = { run_id: ids[0], attempt: 1, started_at: 1000, size: 1, text: "x" };
    await tx.insertMany(
      "logs",
      ids.map((_, position) => ({ ...chunk, position })),
    );
  });
}

describe.each(ENGINES)("cleanup on %s", (kind) => {
  test("old runs go with their logs and events; the last ten, the recent and all changes stay", async () => {
    const s = await openScheduler(kind);
    s.script("job", ({ log }) => log("hello"));
    await s.schedule({ key: "job", script_id: "job", every: "1m" });
    await s.enqueue({ script_id: "job" });
    await s.start();
    await s.clock.jump("5m");
    await s.clock.advance("12m");
    await s.schedules.pause("job");
    const before = await s.history({ schedule_id: "job" });
    await s.clock.jump("89d");
    expect((await clean(s)).result).toEqual({ runs: 0, events: 0 });

    const recent = await s.enqueue({ script_id: "job" });
    await s.clock.settle();
    await s.clock.jump("2d");
    expect((await clean(s)).result).toEqual({ runs: 4, events: 1 });
    const kept = [...before.slice(-10), recent].map((run) => run.id);
    expect((await s.history({ script_id: "job" })).map((run) => run.id)).toEqual(kept);
    const logged = (await rows(s, "logs")).filter((row) => row.text === "hello\n").map((row) => row.run_id);
    expect(logged.sort((a, b) => a - b)).toEqual(kept);
    expect((await s.schedules.changes("job")).items).toHaveLength(2);
    expect((await clean(s, { days: 1 })).result.runs).toBe(2);
  });

  test("a last result behind ten skipped ticks stays, and so does an old run that ended lately", async () => {
    const s = await openScheduler(kind);
    const slow = gate();
    s.script("slow", slow.run);
    await s.schedule({ key: "job", script_id: "slow", every: "1m" });
    await s.start();
    await s.clock.advance("12m", { wait: false });
    await s.schedules.pause("job");
    const lasting = await s.enqueue({ script_id: "slow" });
    slow.open(1);
    await s.clock.settle({ wait: false });
    await s.clock.jump("20h", { wait: false });
    slow.open();
    await s.clock.settle();
    await s.clock.jump("10h");
    expect((await clean(s, { days: 1 })).result.runs).toBe(1);
    expect((await s.schedules.get("job")).last_run).toMatchObject({ id: 1, status: "success" });
    expect((await s.runs.get(lasting.id)).status).toBe("success");
  });

  test("it works through many batches, and stops when cancelled", async () => {
    const s = await openScheduler(kind);
    await addOldRuns(s, 700);
    const stop = new AbortController();
    const context = { params: { days: 90 }, signal: stop.signal, log: () => {} };
    const running = s.engine.cluster.catalog.script(CLEANUP).run(context);
    stop.abort();
    await expect(running).rejects.toMatchObject({ name: "AbortError" });
    expect(await rows(s, "runs")).toHaveLength(700);

    await s.start();
    const run = await clean(s);
    expect(run.result.runs).toBe(700);
    expect((await rows(s, "logs")).map((row) => row.run_id)).toEqual([run.id]);
  });

  test("long-gone instances, old totals, expired sessions and forgotten breakers go", async () => {
    const first = await openScheduler(kind, { instance_id: "gone" });
    await addOldRuns(first, 1);
    await first.start();
    await first.stop();
    await first.clock.jump("31d");
    const s = await first.another({ instance_id: "here" });
    const [{ store }, now] = [s.cluster, s.clock.now()];
    const session = (hash, expires_at) => ({ hash, is_link: 0, expires_at });
    await store.insertMany("sessions", [session("expired", now - 1), session("valid", now + 1)]);
    const breaker = (target, failed_at) => ({ ...healthy(target), failures: 1, failed_at });
    await store.insertMany("breakers", [breaker("forgotten", 0), breaker("failing", now)]);
    await s.start();
    await clean(s);
    expect(await rows(s, "leases")).toMatchObject([{ name: "here" }]);
    expect(await rows(s, "sessions")).toMatchObject([{ hash: "valid" }]);
    expect(await rows(s, "breakers")).toMatchObject([{ target: "failing" }]);
    expect(await rows(s, "run_stats")).toMatchObject([{ bucket: now }]);
  });

  test("bad params, and anyone but an admin, are refused", async () => {
    const s = await openScheduler(kind, { cleanup: true });
    for (const params of [{ days: 0 }, { days: 1.5 }, { days: "soon" }, { day: 30 }])
      await expect(s.enqueue({ script_id: CLEANUP, params })).rejects.toMatchObject({ kind: "invalid" });
    await expect(s.as("run").schedules.run("cleanup")).rejects.toMatchObject({ kind: "forbidden" });
  });

  test("a real scheduler has the schedule, and a test's has it only on request", async () => {
    const real = await createScheduler({ database: await freshDatabase(kind) });
    const { items } = await real.schedules.list().finally(real.stop);
    expect(items).toMatchObject([{ key: "cleanup", script_id: CLEANUP, state: "active", script_missing: false }]);
    expect((await (await openScheduler(kind)).schedules.list()).items).toEqual([]);

    const s = await openScheduler(kind, { cleanup: true, now: "2027-01-15T04:00Z" });
    await s.start();
    await s.clock.advance("1h");
    expect(await s.outline()).toEqual(["04:17:00 success"]);
  });

  test.each([
    ["renamed", (s) => s.schedules.update("cleanup", { key: "tidy", params: { days: 7 } })],
    ["switched off", (s) => s.schedules.update("cleanup", { is_active: false })],
    ["deleted", (s) => s.schedules.delete("cleanup")],
  ])("once %s, it stays so", async (_, change) => {
    const first = await openScheduler(kind, { cleanup: true });
    await change(first);
    const before = await rows(first, "schedules");
    await first.stop();
    expect(await rows(await first.another(), "schedules")).toEqual(before);
  });

  test("it leaves the key to a job that had it first", async () => {
    const first = await openScheduler(kind);
    await first.schedule({ key: "cleanup", script_id: "mine", every: "1h" });
    await first.stop();
    const { items } = await (await first.another({ cleanup: true })).schedules.list({ sort: "id" });
    expect(items.map(({ key, script_id }) => [key, script_id])).toEqual([
      ["cleanup", "mine"],
      ["tickwell-cleanup", CLEANUP],
    ]);
  });
});

test("instances that race create one schedule", async () => {
  const first = await openScheduler("postgres");
  await Promise.all([1, 2, 3].map(() => first.another({ cleanup: true })));
  expect(await rows(first, "schedules")).toMatchObject([{ key: "cleanup", version: 1 }]);
});
