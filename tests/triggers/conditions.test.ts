import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test } from "vitest";
import { CHECK_SLOTS } from "../../src/model/triggers/check.ts";
import { ENGINES, scratch } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";
import { codes, why } from "../why/asking.ts";

/** The schedule "job", whose check gives `world.answer`, or throws it if it is an error. */
async function waiting(kind, fields, wait_for = {}) {
  const s = await openScheduler(kind);
  const world = { answer: false, fails: false, checks: [], events: [] };
  const equip = (instance) => {
    instance.script("check", () => {
      world.checks.push(new Date(s.clock.now()).toISOString().slice(11, 16));
      if (world.answer instanceof Error) throw world.answer;
      return world.answer;
    });
    instance.script("job", ({ event }) => {
      world.events.push(event);
      if (world.fails) throw new Error("No luck");
    });
    return instance;
  };
  equip(s).script("first", () => {});
  await s.schedule({ key: "first", cron: "0 12 * * *", script_id: "first", is_active: "after" in fields });
  await s.schedule({ key: "job", script_id: "job", ...fields, wait_for: { script_id: "check", ...wait_for } });
  await s.start();
  if (kind === "postgres") await equip(await s.another({ instance_id: "b" })).start();
  const attention = async () => (await s.overview()).attention.items.map((item) => item.kind);
  return { ...s, world, attention };
}

describe.each(ENGINES)("conditions on %s", (kind) => {
  test("a tick waits until its check passes, or gives up at its next tick and is missed", async () => {
    const s = await waiting(kind, { cron: "0 * * * *" }, { every_seconds: "25m" });
    await s.clock.advance("70m");
    expect(await s.runs.get(1)).toMatchObject({
      waiting_for: "condition",
      last_check: { status: "not_yet", said: "false" },
    });
    expect(await why(s)).toEqual([
      expect.stringMatching(
        /^condition: Run #1 waits for its condition until 2027-01-15 13:00 .* at 2027-01-15 12:00 .* said "not yet": false\./,
      ),
    ]);
    await s.clock.advance("55m");
    expect([await s.outline(), await s.attention()]).toEqual([
      ["12:00:00 skipped unmet", "13:00:00 queued"],
      ["missed"],
    ]);
    expect((await why(s, "2027-01-15 12:00"))[0]).toMatch(/not met in time.*The last check, at 2027-01-15 12:50/);

    s.world.answer = new Error("No such table");
    await s.clock.advance("25m");
    expect(await s.attention()).toContain("check_broken");
    expect(await codes(s)).toContain("check_broken");
    s.world.answer = { rows: 7 };
    await s.clock.advance("25m");
    expect(s.world.checks).toEqual(["12:00", "12:25", "12:50", "13:00", "13:25", "13:50"]);
    expect(s.world.events).toEqual([{ result: { rows: 7 }, output: "" }]);
    expect(await s.attention()).not.toContain("check_broken");

    await s.schedules.run("job");
    await s.clock.settle();
    expect([s.world.checks.length, s.world.events[1]]).toEqual([6, {}]);
  });

  test("a check that is broken twice raises an alert, and unmet ticks in a row are missed together", async () => {
    const s = await waiting(kind, { cron: "*/2 * * * *" }, { every_seconds: 50 });
    await s.scripts.create({ id: "tell", type: "steps", steps: [{ run: "first" }] });
    await s.alerts.create({ on: ["failed", "recovered"], run: "tell" });
    const told = async () => (await s.history({ script_id: "tell" })).map((run) => run.params.subject);
    s.world.answer = new Error("No such table");
    await s.clock.advance("160s");
    expect(await told()).toEqual([]);
    await s.clock.advance("330s");
    expect(await told()).toEqual(["Check broken: job"]);
    expect((await s.overview()).attention.items.find((item) => item.kind === "missed").message).toMatch(
      /^Each of the 3 ticks from 2027-01-15 11:02 .* to 2027-01-15 11:06 .* its condition was not met/,
    );
    s.world.answer = false;
    await s.clock.advance("1m");
    expect(await told()).toEqual(["Check broken: job", "Check works again: job"]);
    expect(await s.schedules.runMissed("job", { ticks: "all" })).toMatchObject({ missed_ticks: { run: 3 } });
  });

  test("a follower whose check passed but which never started is checked anew when its flow runs again", async () => {
    const s = await waiting(kind, { after: "first", approval: true }, { within_seconds: "1h" });
    const last = async (key) => (await s.history({ schedule_id: key })).at(-1);
    s.world.answer = "old";
    await s.clock.advance("61m");
    await s.runs.reject((await last("job")).id, {});
    s.world.answer = "new";
    await s.runs.retry((await last("first")).id, { downstream: true });
    await s.clock.advance("1m");
    expect(await s.runs.get((await last("job")).id)).toMatchObject({
      waiting_for: "approval",
      event: { result: "new" },
    });
  });

  test("a follower waits too, and taking the check away lets it go", async () => {
    const s = await waiting(kind, { after: "first" }, { within_seconds: "1h", every_seconds: "40m" });
    await s.clock.advance("3h");
    expect([await s.outline({ schedule_id: "job" }), await s.attention()]).toEqual([
      ["12:00:00 skipped unmet"],
      ["missed"],
    ]);
    await s.schedules.run("first");
    await s.clock.settle();
    expect([s.world.checks, s.world.events]).toEqual([["12:00", "12:40", "14:00"], []]);
    await s.schedules.update("job", { wait_for: null });
    await s.clock.settle();
    expect(s.world.events).toEqual([{}]);
  });

  test("a watch stores nothing for empty checks, gives one run for each pass, and backs off after failures", async () => {
    const s = await waiting(kind, { kind: "watch" }, { every_seconds: "5m" });
    await s.clock.advance("21m");
    expect([s.world.checks.length, await s.history(), (await s.schedules.events("job")).items]).toEqual([5, [], []]);
    expect((await why(s))[0]).toMatch(/^watch: .* The next is not before 2027-01-15 11:25/);

    Object.assign(s.world, { answer: "a.csv", fails: true, checks: [] });
    await s.clock.advance("35m");
    s.world.fails = false;
    await s.clock.advance("45m");
    expect(s.world.checks).toEqual(["11:25", "11:35", "11:55", "12:35", "12:40"]);
    expect((await s.history()).map((run) => `${run.trigger} ${run.status}`)).toEqual([
      ...Array(3).fill("watch error"),
      ...Array(2).fill("watch success"),
    ]);
    await s.schedules.pause("job");
    await s.clock.advance("20m");
    expect(s.world.checks).toHaveLength(5);
  });
});

test("a load waits for rows in a database until 06:00", async () => {
  const path = join(scratch(), "source.db");
  const source = new Database(path).exec("create table arrivals (name text)");
  const s = await openScheduler("sqlite", { connections: { source: path } });
  const events = [];
  s.script("load", ({ event }) => void events.push(event));
  await s.scripts.create({ id: "rows", type: "sql", connection: "source", sql: "select count(*) as n from arrivals" });
  const wait_for = { script_id: "rows", every_seconds: "90m", until: "06:00" };
  await s.schedule({ key: "load", cron: "0 2 * * *", script_id: "load", wait_for });
  await s.start();
  await s.clock.advance("40h");
  expect(await s.history()).toMatchObject([
    { reason: "unmet", ended_at: "2027-01-16T06:00:00.000Z", last_check: { said: '[{"n":0}]' } },
    { waiting_for: "condition" },
  ]);
  source.exec("insert into arrivals values ('a')").close();
  await s.clock.advance("1h");
  expect([await s.outline(), events[0].result.rows]).toEqual([
    ["02:00:00 skipped unmet", "02:00:00 success"],
    [{ n: 1 }],
  ]);
});

test("a command's exit code says not yet, one that isn't found is broken, and only `scripts` sees or writes it", async () => {
  const [s, cwd] = [await openScheduler("sqlite"), scratch()];
  const fields = { kind: "watch", cwd, env: { KIND: "csv" }, command: 'cat "$TICKWELL_EVENT"; rm a.csv' };
  await s.schedule({ key: "job", ...fields, wait_for: { command: "ls *.$KIND" } });
  await s.start();
  await s.clock.settle();
  expect((await s.schedules.get("job")).last_check.status).toBe("not_yet");
  writeFileSync(join(cwd, "a.csv"), "");
  await s.clock.advance("3m");
  expect([await s.outline(), await s.log(1)]).toEqual([["11:01:00 success"], '{"result":null,"output":"a.csv\\n"}']);

  const wait_for = { command: "no-such-program" };
  await expect(s.as("edit", "view").schedules.update("job", { wait_for })).rejects.toThrow("scripts");
  await s.schedules.update("job", { wait_for });
  await s.clock.settle();
  expect((await s.overview()).attention.items).toMatchObject([
    { kind: "check_broken", message: expect.stringContaining("127") },
  ]);
  const viewer = s.as("view").schedules;
  expect(JSON.stringify([(await viewer.get("job")).wait_for, await viewer.changes("job")])).not.toMatch(/no-such|KIND/);
});

test("a 404 says not yet, a missing script needs attention, and a mended check is made at once", async () => {
  const s = await waiting("sqlite", { cron: "0 12 * * *" }, { script_id: "probe", every_seconds: "1h" });
  await s.clock.advance("65m");
  expect([await s.attention(), await codes(s)]).toEqual([["check_broken"], ["check_broken", "condition"]]);
  const site = await startHttp((response) => response.writeHead(404).end());
  await s.scripts.create({ id: "probe", type: "http", method: "GET", url: site.url });
  await s.clock.settle();
  expect([(await s.runs.get(1)).last_check.status, await s.attention()]).toEqual(["not_yet", []]);
  s.world.answer = true;
  await s.schedules.update("job", { wait_for: { script_id: "check" } });
  await s.clock.settle();
  expect(await s.outline()).toEqual(["12:00:00 success"]);
});

test("a watch whose check no instance can make raises an alert after a minute", async () => {
  const s = await waiting("sqlite", { kind: "watch" }, { script_id: "probe" });
  const told = [];
  s.script("tell", ({ params }) => void told.push(params.subject));
  await s.alerts.create({ on: ["failed", "recovered"], run: "tell" });
  await s.clock.advance("50s");
  expect(told).toEqual([]);
  await s.clock.advance("30s");
  s.script("probe", () => false);
  await s.clock.advance("20s");
  expect(told).toEqual(["Check broken: job", "Check works again: job"]);
});

test("checks that hang take no tick's slot, time out, and are made again if their instance dies", async () => {
  const s = await openScheduler("sqlite", { concurrency: 1 });
  const equip = (instance, check) => {
    instance.script("check", check);
    instance.script("job", () => {});
  };
  equip(s, gate().run);
  const held = { cron: "1 11 * * *", script_id: "job", wait_for: { script_id: "check" } };
  await s.schedule(Array.from({ length: 40 }, (_, index) => ({ key: `held-${index}`, ...held })));
  await s.schedule({ key: "tick", cron: "30 1 11 * * *", script_id: "job" });
  await s.start();
  await s.clock.advance("125s", HANGING);
  expect((await s.history({ schedule_id: "tick" }))[0]).toMatchObject({
    status: "success",
    started_at: "2027-01-15T11:01:30.000Z",
  });
  expect([s.engine.worker.checks.attempts.size, (await s.overview()).attention.totals.check_broken]).toEqual([
    CHECK_SLOTS,
    CHECK_SLOTS,
  ]);

  await s.crash();
  const next = await s.another();
  equip(next, () => true);
  await next.start();
  await next.clock.advance("2m");
  expect((await next.history({ status: "success" })).length).toBe(41);
});
