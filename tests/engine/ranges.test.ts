import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LIBRARY } from "../../src/model/access/access.ts";
import { advance, dealt, fold, placesIn, type Range } from "../../src/model/runs/range.ts";
import { newRun } from "../../src/model/runs/run.ts";
import { listBackfills } from "../../src/service/runs/backfill-progress.ts";
import { withFlow } from "../flows/support.ts";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, type Opened, openScheduler, START } from "../support/scheduler.ts";

const HOURLY = { cron: "0 * * * *" };
/** Six ticks. The clock starts at 11:00. */
const MORNING = { from: "2027-01-15T01:00:00Z", to: "2027-01-15T06:00:00Z" };
const HOURS = ["01", "02", "03", "04", "05", "06"];
const hourOf = ({ due_at }: { due_at: string }) => due_at.slice(11, 13);
const times = (count: number, state: string) => Array(count).fill(state).join(", ");
const contextOf = ({ cluster, local }: Opened) => ({ cluster, local, actor: LIBRARY, language: "en" }) as const;

async function rows({ cluster: { store } }: Opened) {
  const count = async (table: "live_runs" | "ranges") =>
    (await store.all(store.q.selectFrom(table).selectAll())).length;
  return { live_runs: await count("live_runs"), ranges: await count("ranges") };
}

test("a range gives back the ids and due times that it was made of, however they are spaced", () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 2 }), fc.integer({ min: 1, max: 2 })), { minLength: 2 });
  const check = (spacing: [number, number][]) => {
    let [id, due_at] = [0, 0];
    const places = spacing.map(([ids, time]) => {
      [id, due_at] = [id + ids, due_at + time];
      return { id, due_at };
    });
    const request = { script_id: "job", trigger: "backfill", due_at: 0, params: null } as const;
    const { rows, ranges } = fold(places.map((place) => ({ ...newRun(request, 0), schedule_id: 1, ...place })));
    expect([rows.length, ranges.length]).toEqual([1, 1]);
    let range: Range | null = ranges[0];
    for (let index = 1; index < places.length; index++) {
      expect(range?.run_id).toBe(places[index - 1].id);
      expect(placesIn(range as Range)).toEqual(places.slice(index));
      range = advance(range as Range).rest;
    }
    expect(range).toBeNull();
  };
  fc.assert(fc.property(steps, check), { seed: 1 });
});

test("catch-ups that are stored together get their ids in turns", () => {
  expect(dealt([1, 2, 3, 4, 5, 6, 7, 8], [3, 1, 4])).toEqual([1, 4, 6, 2, 3, 5, 7, 8]);
});

describe.each(ENGINES)("ranges on %s", (kind) => {
  /** A backfill whose first run hangs. */
  async function underWay(fields = {}, others = {}) {
    const flow = await withFlow(kind, { job: { ...HOURLY, ...fields }, ...others }, { lease_seconds: 30 });
    flow.slow.add("job");
    const backfill = await flow.s.schedules.backfill("job", MORNING);
    await flow.s.settle();
    const finish = async () => {
      flow.slow.clear();
      flow.held.open();
      await flow.s.clock.settle();
    };
    return { ...flow, backfill, finish };
  }

  test("a month's catch-up stores two rows for each schedule, and every tick is counted, listed and explained", async () => {
    const fields = { ...HOURLY, missed_policy: "all", missed_limit: 1000 } as const;
    const { s, slow, why } = await withFlow(kind, { a: fields, b: fields, c: fields });
    slow.add("a").add("b").add("c");
    await s.clock.jump("30d", HANGING);
    await s.settle();
    // The newest tick is on time, and waits in a row of its own.
    expect(await rows(s)).toEqual({ live_runs: 6, ranges: 3 });
    expect(JSON.stringify(await s.overview())).toContain(`"queued":${3 * 719},`);

    const listed = [];
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await s.runs.list({ schedule_id: "a", limit: 300, cursor });
      listed.push(...page.items);
      cursor = page.next_cursor;
    }
    expect(listed.map((run) => Date.parse(run.due_at))).toEqual(
      Array.from({ length: 720 }, (_, index) => s.clock.now() - index * 3_600_000),
    );
    const waiting = listed[100];
    expect(await s.runs.get(waiting.uuid)).toMatchObject({ id: waiting.id, trigger: "catch_up", waiting_for: "turn" });
    expect((await why("a", waiting.due_at))[0]).toMatch(new RegExp(`^pending: Run #${waiting.id},`));
    const again = await s.schedules.backfill("a", { from: listed[9].due_at, to: listed[0].due_at, only_missing: true });
    expect(again).toMatchObject({ unfinished: 10, missing: 0, id: null });
    expect(await s.runs.cancelMany({ status: "queued", dry_run: true })).toMatchObject({ count: 3 * 719 });
    const late = { schedule_id: "b", since: listed[9].due_at };
    expect(await s.runs.cancelMany(late)).toMatchObject({ count: 10 });
    expect(await rows(s)).toEqual({ live_runs: 4 + 710, ranges: 2 });
  });

  test("its runs keep their ids, order and params through edits, a failure and a crash, and a new tick goes last", async () => {
    const { s, backfill, calls, slow, broken, held, join } = await underWay({
      params: { n: 1 },
      retry_limit: 1,
      retry_delay_seconds: 86_400,
    });
    await s.schedules.update("job", { cron: "30 11 * * *", calendar: { weekend: [6, 7] }, params: { n: 2 } });
    await s.clock.advance("30m", HANGING);
    broken.add("job");
    held.open();
    await expect.poll(() => s.settle().then(() => calls.length)).toBe(2);
    const [progress] = (await listBackfills(contextOf(s), "job")).items;
    expect(progress).toMatchObject({ runs: 6, ended: 0 });

    await s.crash();
    slow.clear();
    broken.clear();
    const next = await join(await s.another());
    await expect.poll(() => next.clock.advance("20s").then(() => calls.length)).toBe(7);
    expect(calls.map((call) => `${hourOf(call)} ${call.params.n}`)).toEqual([
      ...HOURS.map((hour) => `${hour} 1`),
      "11 2",
    ]);
    const stored = await next.history({ backfill_id: backfill.id });
    expect(stored.map((run) => run.uuid)).toEqual(backfill.runs.map((run) => run.uuid));
    expect(await rows(next)).toMatchObject({ ranges: 0 });
  });

  test("its runs follow their schedule to another team and script, and one of them can be cancelled alone", async () => {
    const { s, backfill, finish, runsOf } = await underWay();
    s.script("other", { shared: true, run() {} });
    await s.teams.create({ name: "ops" });
    await s.schedule({ key: "job", script_id: "other", team: "ops", ...HOURLY });
    expect(await rows(s)).toEqual({ live_runs: 1, ranges: 1 });
    expect((await s.history({ schedule_id: "job", team: "ops" })).length).toBe(6);
    await s.runs.withdraw(backfill.runs[3].id);
    await finish();
    expect((await runsOf("job")).map((run) => `${run.script_id} ${run.team} ${run.status}`)).toEqual([
      "job ops success",
      ...["success", "success", "cancelled", "success", "success"].map((status) => `other ops ${status}`),
    ]);
  });

  test("switching off holds a backfill, a freeze holds it too, and a deletion cancels each of its runs", async () => {
    const { s, finish, states, slow, held } = await underWay();
    await s.schedules.update("job", { is_active: false });
    await finish();
    expect(await states()).toEqual({ job: `success, ${times(5, "queued")}` });
    await s.schedules.update("job", { is_active: true });
    await s.clock.settle();
    expect(await states()).toEqual({ job: times(6, "success") });

    slow.add("job");
    const { id: backfill_id } = await s.schedules.backfill("job", MORNING);
    await s.settle();
    await s.freezes.create({ name: "release", from: START, to: "2027-01-15T11:30:00Z" });
    held.open();
    await s.clock.advance("1m");
    expect(await states({ backfill_id })).toEqual({ job: `success, ${times(5, "queued")}` });
    await s.schedules.delete("job");
    expect(await states({ backfill_id })).toEqual({ job: `success, ${times(5, "cancelled")}` });
    expect(await rows(s)).toEqual({ live_runs: 0, ranges: 0 });
  });

  test("a tick that needs one in a range names its run, and goes when that has succeeded", async () => {
    const { s, backfill, finish, reaches, lastOf } = await underWay(
      {},
      { billing: { cron: "30 * * * *", needs: ["job"] } },
    );
    await s.schedules.backfill("billing", { from: "2027-01-15T04:00:00Z", to: "2027-01-15T05:00:00Z" });
    expect(await lastOf("billing")).toMatchObject({ waiting_for: "upstream", blocked_by: backfill.runs[3].id });
    await finish();
    await reaches({ job: times(6, "success"), billing: "success" });
  });

  test("its next run asks for approval when its turn comes, although no slot is free", async () => {
    const { s, slow, held, runsOf, states } = await withFlow(kind, { job: HOURLY, other: HOURLY }, { concurrency: 1 });
    slow.add("job").add("other");
    await s.schedules.backfill("other", MORNING);
    await s.settle();
    await s.schedules.backfill("job", MORNING);
    await s.schedules.update("job", { priority: 1 });
    held.open();
    await expect.poll(() => s.settle().then(() => states())).toMatchObject({ job: `running, ${times(5, "queued")}` });
    await s.schedules.update("job", { approval: true, priority: -1 });
    held.open();
    await expect
      .poll(() => s.settle().then(() => states()))
      .toMatchObject({ other: expect.stringContaining("running") });
    expect((await runsOf("job")).slice(0, 3).map((run) => run.waiting_for)).toEqual([null, "approval", "turn"]);
  });

  test("a retry that has come due goes before its next run, and the report needs no note of each run", async () => {
    const { s, calls, broken, held, finish } = await underWay({ retry_limit: 1, retry_delay_seconds: 1 });
    broken.add("job");
    held.open();
    await expect.poll(() => s.settle().then(() => calls.length)).toBe(2);
    broken.clear();
    await s.clock.advance("3s", HANGING);
    await finish();
    expect(calls.map(hourOf)).toEqual(["01", "02", "01", ...HOURS.slice(2)]);
    const { store } = s.cluster;
    const notes = await store.all(store.q.selectFrom("recounts").select(["first", "last"]).orderBy("id"));
    const hours = notes.map(({ first, last }) => [first, last].map((at) => new Date(at).getUTCHours()).join("-"));
    expect(hours).toEqual(["1-1", "1-6", "6-6"]);
  });

  test("a catch-up's ticks expire by their own due times", async () => {
    const { s, states } = await withFlow(kind, {
      job: { ...HOURLY, missed_policy: "all", start_deadline_seconds: 9000 },
    });
    await s.clock.jump("6h");
    await expect
      .poll(() => s.clock.settle().then(() => states()))
      .toEqual({ job: `${times(3, "skipped expired")}, ${times(3, "success")}` });
  });

  test("a range that is past its start deadline is skipped in a few commits", async () => {
    const { s, slow, held, reaches } = await withFlow(kind, { job: { cron: "* 1 * * *", start_deadline_seconds: 5 } });
    slow.add("job");
    await s.schedules.backfill("job", MORNING);
    await s.clock.advance("6s", HANGING);
    let commits = 0;
    s.cluster.signals.on("runs_ended", () => commits++);
    held.open();
    await s.clock.advance("3s", HANGING);
    await reaches({ job: `success, ${times(59, "skipped expired")}` });
    expect([commits <= 2, await rows(s)]).toEqual([true, { live_runs: 0, ranges: 0 }]);
  });

  test("Stop cancels a backfill's flows: those to come, and those of runs that have ended", async () => {
    const followers = { load: { after: ["job"] }, tidy: { after: ["job"], when: "ended" } };
    const { s, backfill, slow, held, reaches, started } = await underWay({}, followers);
    slow.add("load");
    for (const loaded of [1, 2]) {
      held.open(1);
      await expect.poll(() => s.settle().then(() => started().filter((key) => key === "tidy").length)).toBe(loaded);
      // The next run of `job` was started before `load`, so it is the one that `open` lets go.
    }
    const stop = { backfill_id: Number(backfill.id) };
    const count = 4 + 2 + 4 * 2;
    expect(await s.runs.cancelMany({ ...stop, dry_run: true })).toMatchObject({ count });
    expect(await s.runs.cancelMany(stop)).toMatchObject({ count });
    await s.clock.advance("3s", HANGING);
    const cut = `success, success, ${times(4, "cancelled")}`;
    await reaches({ job: cut, load: times(6, "cancelled"), tidy: cut });
    expect((await listBackfills(contextOf(s), "job")).items).toEqual([]);
  });
});

test.each(ENGINES)("a backfill's runs can be listed as started, and in a pause as held, on %s", async (kind) => {
  const s = await openScheduler(kind);
  s.script("job", gate().run);
  await s.schedule({ key: "job", script_id: "job", cron: "0 * * * *", timezone: "UTC" });
  await s.start();
  await s.schedules.backfill("job", { from: "2027-01-14T01:00:00Z", to: "2027-01-14T04:30:00Z" });
  await s.settle();
  expect([await s.outline({ only: "started" }), await s.outline({ only: "held" })]).toEqual([["01:00:00 running"], []]);
  await s.schedules.pause("job");
  expect(await s.outline({ only: "held" })).toEqual(["02:00:00 queued", "03:00:00 queued", "04:00:00 queued"]);
});

test("after an outage, a tick of the present doesn't wait until all the old cursors are planned", async () => {
  const s = await openScheduler("sqlite");
  s.script("job", () => {});
  const old = Array.from({ length: 1100 }, (_, index) => ({ key: `old${index}`, cron: "30 11 * * *" }));
  const schedules = [...old, { key: "present", cron: "0 14 * * *" }];
  await s.schedule(schedules.map((each) => ({ ...each, script_id: "job", timezone: "UTC", missed_policy: "last" })));
  await s.clock.jump("3h");
  await s.start();
  await s.clock.settle();
  const runs = async (schedule_id: string) =>
    (await s.history({ schedule_id })).map(({ id, status }) => [id <= 500, status]);
  expect(await runs("present")).toEqual([[true, "success"]]);
  for (const key of ["old0", "old600", "old1099"]) expect(await runs(key)).toEqual([[expect.anything(), "success"]]);
});
