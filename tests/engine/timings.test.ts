import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { addOnStartRuns } from "../../src/engine/ticks/on-start.ts";
import { listLeases } from "../../src/store/cluster/leases.ts";
import { setMeta } from "../../src/store/cluster/meta.ts";
import { ENGINES, freshDatabase, queryPostgres, scratch } from "../support/databases.ts";
import { gate, type Opened, openScheduler } from "../support/scheduler.ts";

describe.each(ENGINES)("timings on %s", (kind) => {
  async function started(fields, options = {}) {
    const s = await openScheduler(kind, options);
    s.script("job", () => {});
    await s.schedule({ key: "job", script_id: "job", ...fields });
    await s.start();
    return s;
  }

  test("a night with a clock change loses no run and doubles none", async () => {
    const s = await started({ cron: "30 2 * * *", timezone: "Europe/Berlin" }, { now: "2027-03-27T00:00:00Z" });
    await s.clock.advance("3d");
    expect(await s.outline()).toEqual(["01:30:00 success", "01:00:00 success", "00:30:00 success"]);
  });

  test("jitter delays the start, and due_at stays the tick", async () => {
    const s = await started({ every: "5m", jitter_seconds: 200 });
    await s.clock.advance("54m");
    const delays = (await s.history()).map((run) => Date.parse(run.started_at) - Date.parse(run.due_at));
    expect(delays).toHaveLength(10);
    expect(delays.every((delay) => delay >= 0 && delay <= 200_000)).toBe(true);
    expect(new Set(delays).size).toBeGreaterThan(1);
    expect((await s.outline())[0]).toBe("11:05:00 success");
  });

  test("once runs once, and run_on_create only at creation", async () => {
    const fields = { kind: "once", preset: { at: "2027-01-15T11:30:00Z" }, run_on_create: true } as const;
    const s = await started(fields);
    await s.clock.advance("1d");
    await s.schedule({ key: "job", script_id: "job", ...fields, comment: "edited" });
    await s.clock.advance("1d");
    expect(await s.outline()).toEqual(["11:00:00 success", "11:30:00 success"]);
    expect((await s.schedules.get("job")).next_at).toBeNull();
  });

  test("a pause ends by itself, in time for a tick at that very moment", async () => {
    const s = await started({ every: "5m" });
    await s.schedules.pause("job", { until: "2027-01-15T11:20:00Z", note: "maintenance" });
    await s.schedule({ key: "job", script_id: "job", every: "5m", comment: "an upsert keeps the pause" });
    await s.clock.advance("25m");
    expect(await s.outline()).toEqual(["11:20:00 success", "11:25:00 success"]);
  });

  test("an edit a moment before the tick wins over the plan made ahead", async () => {
    const s = await started({ every: "5m", params: { version: 1 } });
    await s.clock.advance(5 * 60_000 - 100);
    await s.schedules.update("job", { params: { version: 2 } });
    await s.clock.advance(100);
    expect(await s.history()).toMatchObject([{ params: { version: 2 }, status: "success" }]);
  });

  test("new zone rules recompute the stored next tick", async () => {
    const first = await started({ cron: "0 9 * * *" });
    const { store } = first.engine.cluster;
    await store.run(store.q.updateTable("cursors").set({ next_at: Date.parse("2027-01-16T08:00:00Z") }));
    await setMeta(store, "zone_rules", "2020a");
    await first.stop();
    const s = await first.another();
    await s.start();
    expect((await s.schedules.get("job")).next_at).toBe("2027-01-16T09:00:00.000Z");
  });

  test.each([
    [{}, ["error", "success", "success"]],
    [{ once_per_boot: true }, ["error", "success"]],
  ])("on_start %j through three starts, the first cut short", async (preset, statuses) => {
    let s: Opened = await openScheduler(kind);
    await s.schedule({ key: "job", script_id: "job", kind: "on_start", preset });
    for (const run of [gate().run, () => {}, () => {}]) {
      s.script("job", run);
      await s.start();
      await s.settle();
      await s.stop();
      s = await s.another();
    }
    expect((await s.history()).map((run) => run.status)).toEqual(statuses);
  });

  test("a line that is taken over from cron waits for the next boot, unless the host is booting or has no cron", async () => {
    const s = await started({ kind: "manual" });
    const { cluster } = s;
    const [lease] = await listLeases(cluster.store);
    const preset = { once_per_boot: true, unless_cron_ran: true };
    await s.schedule({ key: "reboot", script_id: "job", kind: "on_start", preset });
    const runsAfter = async (host, id, cron_minutes_ago?) => {
      const boot = { host, id, cron_at: cron_minutes_ago && s.clock.now() - cron_minutes_ago * 60_000 };
      const offer = cluster.catalog.offer();
      await cluster.store.transaction((tx) => addOnStartRuns(cluster, tx, lease, { offer, boot }));
      await s.clock.settle();
      return (await s.history()).length;
    };
    expect([await runsAfter("a", "1", 60), await runsAfter("a", "1", 60)]).toEqual([0, 0]);
    expect(JSON.stringify(await s.schedules.why("reboot"))).toContain("taken over from cron");
    expect([await runsAfter("a", "2", 60), await runsAfter("b", "1", 1), await runsAfter("c", "1")]).toEqual([1, 2, 3]);
  });

  test("a query gives the ticks, a changed result acts like an edit, and a failure keeps the last good timing", async () => {
    const url = kind === "postgres" ? await freshDatabase(kind) : join(scratch(), "times.db");
    const execute = async (sql) =>
      kind === "postgres" ? queryPostgres(url, sql) : new Database(url).exec(sql).close();
    await execute("create table times (m integer); insert into times values (10), (20)");
    const preset = { connection: "db", sql: 'select m as "Minute" from times', refresh_seconds: 300 };
    const s = await started(
      { kind: "query", preset },
      { connections: { db: kind === "postgres" ? url : `sqlite:${url}` } },
    );
    await s.clock.advance("12m");
    await execute("update times set m = 25 where m = 20");
    await s.clock.advance("10m");
    await execute("drop table times");
    await s.clock.advance("10m");

    expect(await s.outline()).toEqual(["11:10:00 success", "11:25:00 success"]);
    expect(await s.schedules.get("job")).toMatchObject({
      timing_error: expect.stringContaining("times"),
      next_at: "2027-01-15T12:10:00.000Z",
    });
    const events = (await s.schedules.events("job")).items.filter((event) => event.type === "refused");
    expect(events).toMatchObject([{ reason: "bad_timing" }]);
    const changed = (await s.schedules.changes("job")).items.map((change) => change.fields[0].field);
    expect(changed.filter((field) => field === "query_result")).toHaveLength(2);
  });

  test("a run or a pause of a schedule whose timing this version can't compute holds up no other", async () => {
    const s = await openScheduler(kind);
    s.script("job", () => {});
    const common = { script_id: "job", every: "1m", timezone: "Europe/Paris" };
    await s.schedule([
      { ...common, key: "good", timezone: "UTC" },
      { ...common, key: "bad", window_start: "01:00", window_end: "23:00" },
    ]);
    await s.schedules.backfill("bad", { from: "2027-01-15T10:00:00Z", to: "2027-01-15T10:00:00Z" });
    for (const key of ["good", "bad"]) await s.schedules.pause(key, { until: "2027-01-15T11:00:30Z" });
    const { connection, dialect } = s.engine.cluster.store;
    await connection.query(
      `update ${dialect.ddl.schema}schedules set definition = replace(definition, 'Paris', 'Newer')`,
      [],
    );
    await s.start();
    await s.clock.advance("2m");
    expect(await s.outline({ schedule_id: "good" })).toEqual(["11:01:00 success", "11:02:00 success"]);
  });

  test("a schedule whose timing can't be computed harms no other", async () => {
    const s = await openScheduler(kind);
    s.script("job", () => {});
    await s.schedule(["bad", "good"].map((key) => ({ key, script_id: "job", cron: "*/5 * * * *" })));
    const { store } = s.engine.cluster;
    const definition = JSON.stringify({
      name: "bad",
      script_id: "job",
      kind: "cron",
      preset: { cron: "*/5 * * * *" },
      timezone: "Gone/Zone",
    });
    await store.run(store.q.updateTable("schedules").set({ definition }).where("key", "=", "bad"));
    await s.start();
    await s.clock.advance("10m");
    expect((await s.history()).map((run) => run.schedule_key)).toEqual(["good", "good"]);
    expect(s.failures.splice(0)).toHaveLength(1);
    await s.schedules.update(1, { timezone: "UTC" });
    await s.clock.advance("5m");
    expect(await s.outline({ schedule_id: 1 })).toEqual(["11:15:00 success"]);
  });
});
