import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, onTestFinished, test } from "vitest";
import { ENGINES, scratch } from "../support/databases.ts";
import { freePort } from "../support/ports.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";
import { codes, why, withJob } from "./asking.ts";

describe.each(ENGINES)("why, for now, on %s", (kind) => {
  test("ok gives the next tick in the schedule's zone, and owns up to a failure", async () => {
    const run = () => Promise.reject(new Error("disk full"));
    const s = await withJob(kind, { timezone: "Europe/Berlin" }, { run });
    expect(await why(s)).toEqual(["ok: Nothing is in its way. The next tick is at 2027-01-15 12:05 (Europe/Berlin)."]);
    await s.clock.advance("5m");
    expect(await why(s)).toEqual([
      "ok: Run #1 failed: Error: disk full. The next tick is at 2027-01-15 12:10 (Europe/Berlin).",
    ]);
  });

  test("a schedule with no ticks owns up to a failure too, and to a run that was not approved", async () => {
    const s = await withJob(kind, { kind: "manual" }, { run: () => Promise.reject(new Error("disk full")) });
    await s.schedule({ key: "mend", script_id: "job", after: ["job"], when: "ended", approval: true });
    await s.schedules.run("job");
    await s.clock.settle();
    expect(await why(s)).toEqual(["manual: Run #1 failed: Error: disk full. It has no ticks, and runs only by hand."]);
    await s.runs.reject(2);
    expect(await why(s, undefined, "mend")).toEqual([
      expect.stringMatching(/^follower: Run #2, due at .* was skipped.* Rejected by .* It has no ticks/),
    ]);
  });

  test("a database that takes no writes is named while it lasts, and its error only to an admin", async () => {
    const s = await withJob(kind);
    const [breaking, mending] = {
      sqlite: ["pragma query_only = 1", "pragma query_only = 0"],
      postgres: [
        `create function full_disk() returns trigger language plpgsql as 'begin raise disk_full; end';
         create trigger full_disk before insert on tickwell.live_runs execute function full_disk()`,
        "drop function full_disk cascade",
      ],
    }[kind];
    await s.clock.advance("299s");
    await s.engine.cluster.store.connection.query(breaking, []);
    await s.clock.advance("1s");
    const effect =
      "database_unavailable: This instance can't write to its database, so it starts nothing. Check the disk and the database; scheduling resumes by itself.";
    expect(await why({ ...s, ...s.as("view") })).toEqual([effect]);
    expect(await why(s)).toEqual([expect.stringMatching(/by itself\. Can't use .*(readonly database|disk_full)$/)]);

    await s.engine.cluster.store.connection.query(mending, []);
    await s.clock.advance("3s");
    expect(await s.outline()).toEqual(["11:05:00 success"]);
    expect(await why(s)).toEqual([expect.stringMatching(/^ok: /)]);
    s.failures.length = 0;
  });

  test("a long error is never cut in the middle of a character", async () => {
    // After "Error: ", every even offset falls inside an emoji.
    const s = await withJob(kind, {}, { run: () => Promise.reject(new Error("🔥".repeat(300))) });
    await s.clock.advance("5m");
    expect((await why(s))[0]).toContain(`Error: ${"🔥".repeat(96)}…`);
    expect((await s.runs.get(1)).error).toBe(`Error: ${"🔥".repeat(246)}`);
  });

  test("switched off, paused and deleted say by whom and since when", async () => {
    const s = await withJob(kind);
    const other = s.as("toggle", "delete", "restore");
    await other.schedules.pause("job", { note: "migration", until: "2027-01-15T15:00:00Z" });
    expect(await why(s)).toEqual([
      "paused: It was paused by someone at 2027-01-15 11:00 (UTC) until 2027-01-15 15:00 (UTC): migration. It resumes by itself then, or you can resume it now.",
    ]);
    await s.clock.advance("1m");
    await other.schedules.update("job", { is_active: false });
    await s.clock.advance("1m");
    await s.schedules.update("job", { comment: "an edit that is not to blame" });
    expect(await why(s)).toEqual([
      "inactive: It was switched off by someone at 2027-01-15 11:01 (UTC). It has no ticks until you switch it on.",
    ]);
    await other.schedules.delete("job");
    expect(await why(s)).toEqual([
      "deleted: It was deleted by someone at 2027-01-15 11:02 (UTC). To bring it back, restore it and switch it on.",
    ]);
  });

  test("a missing script suggests the nearest, even while the schedule is off", async () => {
    const s = await withJob(kind, { script_id: "jbo" });
    expect(await why(s)).toEqual([
      'script_missing: No instance has the script "jbo". Did you mean "job"? Nothing runs until that is put right.',
    ]);
    await s.schedules.update("job", { is_active: false });
    expect(await codes(s)).toEqual(["inactive", "script_missing"]);
  });

  test("a mistyped pin or label", async () => {
    const s = await withJob(kind, { instance: "web-l" }, { instance_id: "web-1", labels: ["linux"] });
    expect(await why(s)).toEqual([
      'no_instance: It is pinned to the instance "web-l", which has never been seen. Did you mean "web-1"?',
    ]);
    await s.schedules.update("job", { instance: "mainframe" });
    expect((await why(s))[0]).toContain("Start it, or pin the schedule to one of: web-1.");
    await s.schedules.update("job", { instance: null, labels: ["linus"] });
    expect(await why(s)).toEqual([
      'no_instance: It needs the labels "linus", which no instance has. Did you mean "linux"?',
    ]);
  });

  test("a pinned instance that is down", async () => {
    const first = await withJob(kind, { instance: "a" });
    await first.clock.advance("2m");
    await first.stop();
    const s = await first.another({ instance_id: "b" });
    s.script("job", () => {});
    await s.start();
    expect(await why(s)).toEqual([
      'no_instance: The instance "a" has been down since 2027-01-15 11:02 (UTC), and no other can run it. Start it again.',
    ]);
  });

  test("scheduling off on the only instance, and no instance at all", async () => {
    const s = await openScheduler(kind, { scheduling: false });
    s.script("job", () => {});
    await s.schedule({ key: "job", script_id: "job", every: "5m" });
    expect((await why(s))[0]).toContain("no_instance: No instance has been started.");
    await s.start();
    expect(await why(s)).toEqual([
      'no_instance: Scheduling is off on "a", and no other instance that may run it is up. Turn the "scheduling" setting on, or start another instance.',
    ]);
  });

  test.each([
    ["skip", "Ticks are skipped until it ends"],
    ["queue", "New runs wait their turn"],
    ["cancel_previous", "The next tick will cancel it."],
  ])("the previous run is still going, under %s", async (overlap_policy, effect) => {
    const s = await withJob(kind, { overlap_policy }, { run: gate().run, concurrency: 1 });
    await s.clock.advance("7m", HANGING);
    expect(await why(s)).toEqual([
      expect.stringContaining(`previous_running: Run #1 has been running on "a" for 2 min. ${effect}`),
    ]);
  });

  test("a full pool, and a group that takes turns", async () => {
    const s = await withJob(kind, {}, { concurrency: 1 });
    s.script("slow", gate().run);
    await s.schedule({ key: "hog", script_id: "slow", cron: "1 11 * * *", group: "disk" });
    await s.clock.advance("6m", HANGING);
    expect(await why(s)).toEqual([
      'pool_full: Every slot is busy (1 of 1), so run #2 waits for one. Raise "concurrency", add an instance, or cancel a run that hangs.',
    ]);
    s.engine.cluster.settings.concurrency = 5;
    await s.schedule({ key: "mate", script_id: "job", cron: "7 11 * * *", group: "disk" });
    await s.clock.advance("2m", HANGING);
    expect((await why(s, undefined, "mate"))[0]).toMatch(/^pool_full: .* of the group "disk" runs/);
  });

  test("an open breaker, before and after a run meets it", async () => {
    const s = await withJob(kind);
    const origin = `http://127.0.0.1:${await freePort()}`;
    const breaker = { failures: 1, cooldown_seconds: 3600 };
    await s.scripts.create({ id: "call", type: "http", url: `${origin}/private`, breaker });
    await s.schedule({ key: "job", script_id: "call", every: "5m" });
    const answer = `breaker_open: ${origin} has been unavailable since 2027-01-15 11:05 (UTC), so a circuit breaker pauses the runs that call it. Bring it back, and they resume by themselves.`;
    await s.clock.advance("5m");
    expect(await why(s)).toEqual([answer]);
    await s.clock.advance("5m");
    expect(await why(s)).toEqual([answer]);
    expect(await codes(s, "2027-01-15 11:10")).toEqual(["pending", "breaker_open"]);
  });

  test("a query with no rows, and one that fails without showing itself to a viewer", async () => {
    const path = join(scratch(), "plan.db");
    const plan = new Database(path).exec("create table secret_plan (Hour int)");
    onTestFinished(() => void plan.close());
    const preset = { connection: "plan", sql: "select Hour from secret_plan" };
    const s = await withJob(kind, { kind: "query", preset }, { connections: { plan: `sqlite:${path}` } });
    expect(await why(s)).toEqual([
      "no_ticks: Its timing query returns no rows, so it has no ticks. Add rows: the query is repeated every 1 min.",
    ]);
    plan.exec("insert into secret_plan values (12)");
    await s.clock.advance("1m");
    plan.exec("update secret_plan set Hour = 13");
    await s.clock.advance("1m");
    expect((await why(s, "2027-01-15 11:01:30"))[0]).toContain("2027-01-15 12:00 (UTC).");

    plan.exec("drop table secret_plan");
    await s.clock.advance("1m");
    expect((await why(s))[0]).toMatch(/^bad_timing: .*secret_plan.* The last good result stays in force/);
    const viewer = s.as("view");
    const seen = [await viewer.schedules.why("job"), (await viewer.overview()).attention.items];
    expect(seen).toMatchObject([{ reasons: [{ code: "bad_timing" }] }, [{ kind: "bad_timing" }]]);
    expect(JSON.stringify(seen)).not.toContain("secret_plan");
    for (const read of ["get", "events"]) {
      expect(JSON.stringify(await s.schedules[read]("job"))).toMatch(/no such table: secret_plan/);
      expect(JSON.stringify(await viewer.schedules[read]("job"))).not.toContain("secret_plan");
    }
    expect(await viewer.schedules.list({ state: "broken" })).toMatchObject({
      items: [{ timing_error: 'Reading the error needs the permission "inspect".' }],
    });
  });

  test("a clock that jumped back, until its remedy is taken", async () => {
    const s = await withJob(kind);
    await s.clock.advance("20m");
    await s.clock.jump(-17 * 60_000);
    expect(await why(s)).toEqual([
      expect.stringContaining("clock_jumped_back: The clock has jumped back: it had already reached 2027-01-15 11:20"),
    ]);
    await s.schedules.update("job", { cron: "*/5 * * * *" });
    expect(await codes(s)).toEqual(["ok"]);
  });

  test("a once that is done, and on_start", async () => {
    const s = await withJob(kind, { kind: "once", preset: { at: "2027-01-15T11:03:00Z" } });
    await s.clock.advance("5m");
    expect((await why(s))[0]).toContain("finished: Its only tick, at 2027-01-15 11:03 (UTC), has passed.");
    await s.schedules.update("job", { kind: "on_start", preset: {} });
    await s.clock.advance("5m");
    expect([await codes(s), await codes(s, "2027-01-15 11:08")]).toEqual([["on_start"], ["on_start"]]);
  });

  test("it needs `view`, a schedule and a real instant", async () => {
    const s = await withJob(kind);
    await expect(s.as("run").schedules.why("job")).rejects.toMatchObject({ kind: "forbidden" });
    await expect(s.schedules.why("jbo")).rejects.toThrow('Did you mean "job"?');
    for (const at of ["", "last night", "2027-02-30 10:00", "2027-01-15 25:00", new Date(Number.NaN)])
      await expect(s.schedules.why("job", { at })).rejects.toMatchObject({ errors: [{ field: "at" }] });
  });
});

test("in a cluster: an instance that lacks the script, and one that has gone silent", async () => {
  const a = await withJob("postgres", { instance: "b" });
  const b = await a.another({ instance_id: "b" });
  await b.start();
  expect((await why(a))[0]).toContain('no_instance: The instance "b" may run it, but lacks the script "job"');
  b.script("job", () => {});
  await a.clock.settle();
  expect(await codes(a)).toEqual(["ok"]);
  await Promise.all(b.engine.loops.map((loop) => loop.stop()));
  await a.clock.advance("1m");
  expect((await why(a))[0]).toContain('no_instance: The instance "b" has not been heard from since 2027-01-15 11:00');
});
