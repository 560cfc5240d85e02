import { describe, expect, test } from "vitest";
import { LIBRARY } from "../../src/model/access/access.ts";
import { deadlineOf, latestTickPastDeadline } from "../../src/model/alerts/deadlines.ts";
import { readMetrics } from "../../src/service/cluster/metrics.ts";
import { compile } from "../../src/timing/index.ts";
import { ENGINES } from "../support/databases.ts";
import { HANGING } from "../support/scheduler.ts";
import { why } from "../why/asking.ts";
import { openAlerting } from "./support.ts";

const RULE = { on: ["late", "slow", "recovered"] };
const JOB = { key: "job", script_id: "job", cron: "0 12 * * *", succeed_by: "14:00" };
const totals = async (s) => (await s.overview()).attention.totals;

describe.each(ENGINES)("deadlines on %s", (kind) => {
  test("late: once in the cluster, at the deadline, until a real success", async () => {
    const s = await openAlerting(kind, RULE);
    await s.schedule(JOB);
    await s.start();
    if (kind === "postgres") await s.join();
    await s.clock.advance("1d");
    s.job.fails = true;
    await s.clock.advance("179m");
    await s.schedules.update("job", { comment: "An edit lets nothing off" });
    expect(s.told).toEqual([]);
    await s.clock.advance("2m");
    const said = "The tick at 2027-01-16 12:00 (UTC) had not succeeded by 2027-01-16 14:00 (UTC).";
    expect(s.told).toMatchObject([{ kind: "late", text: expect.stringContaining(said) }]);
    expect((await why(s))[0]).toBe(`late: ${said}`);

    s.job.fails = false;
    await s.schedules.run("job", { trial: true });
    await s.schedules.backfill("job", { from: "2027-01-14T12:00Z", to: "2027-01-14T12:00Z" });
    await s.clock.advance("1m");
    expect(await totals(s)).toMatchObject({ late: 1 });
    await s.schedules.run("job");
    await s.clock.advance("2d");
    expect([s.subjects(), (await totals(s)).late]).toEqual([["Late: job", "No longer late: job"], 0]);
  });

  test("whatever the cause, and with no rule; but not while paused, or after a retry in time", async () => {
    const s = await openAlerting(kind, { on: ["stuck"] });
    let calls = 0;
    s.script("flaky", () => (++calls === 1 ? Promise.reject(new Error("Once")) : null));
    await s.schedule([
      { ...JOB, key: "no-instance", instance: "nowhere" },
      { ...JOB, key: "hangs", succeed_by: null, succeed_within_seconds: 600 },
      { ...JOB, key: "paused", params: { fails: true } },
      { ...JOB, key: "retried", script_id: "flaky", retry_limit: 1 },
      { ...JOB, key: "often", script_id: "flaky", cron: "*/30 13-15 * * *" },
    ]);
    s.job.hangs = true;
    await s.start();
    await s.clock.advance("2h", HANGING);
    await s.schedules.pause("paused");
    await s.clock.advance("2h", HANGING);
    const late = (await s.overview()).attention.items.filter((item) => item.kind === "late");
    expect(late.map((item) => item.title)).toEqual(["no-instance", "hangs"]);
    await s.schedules.update("hangs", { succeed_within_seconds: null });
    await s.schedules.pause("no-instance");
    expect(await totals(s)).toMatchObject({ late: 0 });
  });

  test("deadlines that passed while every instance was down are told once, even if the catch-up succeeds", async () => {
    const s = await openAlerting(kind, RULE);
    await s.schedule({ ...JOB, missed_policy: "last" });
    await s.start();
    await s.stop();
    await s.clock.jump("78h");
    await s.join("a");
    await s.clock.advance("1m");
    expect(s.subjects()).toEqual(["Late: job", "No longer late: job"]);
    expect(s.told[0].text).toContain("The tick at 2027-01-18 12:00");
  });

  test("/metrics has each active schedule's last success and next tick, and forgets a success that is taken back", async () => {
    const s = await openAlerting(kind, RULE);
    await s.schedule([JOB, { ...JOB, key: "off", is_active: false }]);
    const times = async () =>
      (await readMetrics({ ...s, actor: LIBRARY }))
        .split("\n")
        .filter((line) => line.startsWith("scheduler_schedule_"));
    const noon = Date.parse("2027-01-15T12:00Z") / 1000;
    // Counting begins with the first scrape.
    await times();
    await s.start();
    await s.clock.advance("61m");
    expect(await times()).toEqual([
      `scheduler_schedule_last_success_timestamp_seconds{schedule="job"} ${noon}`,
      `scheduler_schedule_next_tick_timestamp_seconds{schedule="job"} ${noon + 86_400}`,
      'scheduler_schedule_runs_total{schedule="job",status="success"} 1',
      'scheduler_schedule_runs_total{schedule="job",status="error"} 0',
      'scheduler_schedule_runs_total{schedule="job",status="timeout"} 0',
      'scheduler_schedule_run_seconds_total{schedule="job"} 0',
    ]);
    s.job.fails = true;
    await s.runs.retry(1);
    await s.clock.advance("2h");
    expect([(await times())[0].split(" ")[1], s.subjects()]).toEqual(["0", ["Late: job"]]);
  });

  test("a follower's deadline counts from its first schedule's ticks, while there are any", async () => {
    const s = await openAlerting(kind, RULE);
    await s.schedule([
      { key: "summary", script_id: "job", after: ["upload"], succeed_by: "14:00" },
      { key: "upload", script_id: "job", after: ["job"] },
      { ...JOB, succeed_by: null },
    ]);
    await s.start();
    await s.clock.advance("1d");
    await s.schedules.pause("job");
    await s.clock.advance("2d");
    await s.schedules.resume("job");
    expect(s.told).toEqual([]);
    s.job.fails = true;
    await s.clock.advance("4h");
    expect(s.told).toMatchObject([
      { subject: "Late: summary", text: expect.stringContaining("tick at 2027-01-18 12:00") },
    ]);
    s.job.fails = false;
    await s.runs.retry((await s.schedules.get("job")).last_run.id);
    await s.clock.advance("1m");
    expect(s.subjects()).toEqual(["Late: summary", "No longer late: summary"]);
  });

  test("slow: told at its time, not stopped, and over when it ends", async () => {
    const s = await openAlerting(kind, RULE);
    await s.schedule({ ...JOB, succeed_by: null, slow_after_seconds: 300 });
    s.job.hangs = true;
    await s.start();
    await s.clock.advance("70m", HANGING);
    expect(s.told).toMatchObject([{ kind: "slow", at: "2027-01-15T12:05:00.000Z", run_id: 1 }]);
    expect([(await totals(s)).slow, (await why(s)).at(-1)]).toEqual([
      1,
      expect.stringMatching(/^slow: Run #1 .* 10 min/),
    ]);
    s.job.gate.open();
    await s.clock.advance("1m");
    expect([s.subjects(), await s.outline({ script_id: "job" })]).toEqual([
      ["Slow: job", "No longer slow: job"],
      ["12:00:00 success"],
    ]);
  });
});

test("an edit does not have a tick judged again that no instance has taken", async () => {
  const s = await openAlerting("sqlite", RULE);
  await s.schedules.create({ ...JOB, instance: "nowhere" });
  await s.start();
  await s.clock.advance("4h");
  await s.schedules.update("job", { comment: "Its host is away" });
  await s.clock.advance("1m");
  expect((await s.schedules.events("job", { type: "late" })).items).toMatchObject([{ count: 1 }]);
});

test("an edit or a new follower lets off none of several ticks that wait for their deadlines", async () => {
  const s = await openAlerting("sqlite", RULE);
  const job = { ...JOB, cron: "0 * * * *", succeed_by: null, succeed_within_seconds: 3 * 3600, instance: "nowhere" };
  await s.schedules.create(job);
  await s.start();
  await s.clock.advance("3h");
  await s.schedules.update("job", { comment: "Its host is away" });
  await s.schedules.create({ key: "follower", script_id: JOB.script_id, after: ["job"] });
  await s.clock.advance("181m");
  const { items } = await s.schedules.events("job", { type: "late" });
  expect(items.reduce((sum, { count }) => sum + count, 0)).toBe(3);
});

test("bad deadlines are refused at their field", async () => {
  const s = await openAlerting("sqlite");
  for (const [fields, field] of [
    [{ succeed_by: "25:00" }, "succeed_by"],
    [{ succeed_within_seconds: 60 }, "succeed_within_seconds"],
    [{ cron: undefined, kind: "on_start" }, "succeed_by"],
  ])
    await expect(s.schedules.create({ ...JOB, ...fields })).rejects.toMatchObject({ errors: [{ field }] });
  expect(await s.schedules.create({ ...JOB, succeed_by: "6:00" })).toMatchObject({ succeed_by: "06:00" });
});

test("across a clock change, a tick is judged exactly from its deadline on", () => {
  const timezone = "Europe/Berlin";
  const timing = compile({ kind: "cron", preset: { cron: "30 * * * *" }, timezone }, { anchor: null });
  for (const from of ["2027-03-27T00:00Z", "2027-10-30T00:00Z"].map(Date.parse))
    for (const succeed_by of ["02:30", "06:00"])
      for (let tick = timing.next(from); tick < from + 48 * 3_600_000; tick = timing.next(tick)) {
        const promised = { succeed_by, succeed_within_seconds: null, timezone };
        const deadline = deadlineOf(promised, tick);
        expect(latestTickPastDeadline(promised, timing, deadline)).toBeGreaterThanOrEqual(tick);
        expect(latestTickPastDeadline(promised, timing, deadline - 1)).toBeLessThan(tick);
      }
});

const ON_EACH = {
  key: "job",
  script_id: "job",
  cron: "1,4 11 * * *",
  run_on: "each",
  succeed_within_seconds: 60,
} as const;
const lateCount = async (s) => (await s.overview()).attention.totals.late;

test("with run_on: each, a tick is late until every instance has succeeded", async () => {
  const s = await openAlerting("postgres", RULE);
  const b = await s.another({ instance_id: "b" });
  let fails = true;
  b.script("job", () => (fails ? Promise.reject(new Error("The disk is full")) : null));
  await s.start();
  await b.start();
  await s.schedule(ON_EACH);
  await s.clock.advance("130s");
  expect([s.subjects(), await lateCount(s)]).toEqual([["Late: job"], 1]);
  expect(await why(s)).toContainEqual(expect.stringMatching(/^late: .* had not succeeded on every instance/));

  fails = false;
  await s.schedules.run("job", { trial: true });
  await s.settle();
  expect(await lateCount(s)).toBe(1);
  await s.runs.retry((await s.history({ status: "error" }))[0].id);
  await s.clock.advance("3m");
  expect([s.subjects(), await lateCount(s)]).toEqual([["Late: job", "No longer late: job"], 0]);
});

test("on SQLite, a failure on the only instance is late, and its next success ends that", async () => {
  const s = await openAlerting("sqlite", RULE);
  await s.start();
  await s.schedule(ON_EACH);
  s.job.fails = true;
  await s.clock.advance("3m");
  s.job.fails = false;
  await s.clock.advance("3m");
  expect(s.subjects()).toEqual(["Late: job", "No longer late: job"]);
});
