import { describe, expect, test } from "vitest";
import { TestClock } from "../../src/library/test-clock.ts";
import { copyDatabase } from "../../src/store/copy.ts";
import { ENGINES, freshDatabase } from "../support/databases.ts";
import { openScheduler, START } from "../support/scheduler.ts";

const NONE = { succeeded: 0, failed: 0, skipped: 0, cancelled: 0, missed: 0, unfinished: 0, late: 0 };
const JANUARY = { month: "2027-01" };
const at = (day: number, time = "02:00") => `2027-01-${day}T${time}:00.000Z`;

describe.each(ENGINES)("the report on %s", (kind) => {
  /** A nightly job at 02:00 that takes as many minutes as the day's number, and fails on the days in `failing`. */
  async function nightly(fields = {}, now = START) {
    const s = await openScheduler(kind, { clock: new TestClock(now, { check_every: "1d" }) });
    const failing = new Set<number>();
    async function run({ due_at }) {
      const day = new Date(due_at).getUTCDate();
      if (failing.has(day)) throw new Error("No rows");
      await s.clock.sleep(day * 60_000);
    }
    s.script("load", { shared: true, run });
    await s.schedules.create({ key: "load", script_id: "load", cron: "0 2 * * *", ...fields });
    await s.start();
    const row = async (query: object = JANUARY) => (await s.report(query)).items.find(({ key }) => key === "load");
    const until = (time: string) => s.clock.advance(Date.parse(time) - s.clock.now());
    const downUntil = async (time: string) => {
      await s.clock.jump(Date.parse(time) - s.clock.now());
      await s.clock.settle();
    };
    const cleanUp = async () => {
      const { id } = await s.enqueue({ script_id: "tickwell/cleanup", params: { days: "1d" } });
      await s.clock.settle();
      expect((await s.runs.get(id)).status).toBe("success");
    };
    return { s, failing, row, until, downUntil, cleanUp };
  }

  test("counts each tick once by its final outcome, also once its runs are gone", async () => {
    const { s, failing, row, until, downUntil, cleanUp } = await nightly({ succeed_by: "06:00" });
    failing.add(17).add(18);
    await until(at(18, "12:00"));
    await downUntil(at(21, "12:00"));
    await s.schedules.run("load");
    await s.settle();
    await s.schedules.run("load", { trial: true });
    await until(at(22, "12:00"));
    const [first, failure] = await s.history();
    expect(await row()).toMatchObject({
      ...{ ...NONE, due: 7, succeeded: 2, failed: 2, missed: 3, late: 5, success_rate: 0.2857, other_runs: 1 },
      ...{ median_ms: 21 * 60_000, longest_ms: 22 * 60_000, previous: null },
    });
    expect((await s.schedules.why("load", { at: at(20) })).reasons.map(({ code }) => code)).toEqual(["missed", "late"]);
    const late = await s.schedules.events("load", { type: "late", since: at(17), until: at(18) });
    expect(late.items).toMatchObject([{ message: expect.stringContaining("its deadline, 2027-01-17 06:00 (UTC)") }]);

    // Days that have been counted change with a retry and a backfill.
    failing.clear();
    await s.runs.retry(failure.id);
    expect(await row()).toMatchObject({ due: 7, failed: 1, unfinished: 1 });
    await s.clock.advance("1h");
    await s.schedules.backfill("load", { from: at(19), to: at(19) });
    await s.clock.advance("1h");
    expect(await row()).toMatchObject({ ...NONE, due: 7, succeeded: 4, failed: 1, missed: 2, late: 5 });

    await s.schedules.update("load", { cron: "0 2 * 1 *" });
    await until("2027-02-03T12:00:00Z");
    const before = await row();
    await cleanUp();
    await expect(s.runs.get(first.id)).rejects.toMatchObject({ code: "not_found" });
    expect(await row()).toEqual(before);
    expect(await row({ since: at(17, "02:01"), until: at(20, "02:01") })).toMatchObject({
      due: 3,
      failed: 1,
      missed: 1,
    });

    // One of these had succeeded, one had failed, and one was missed.
    failing.add(16);
    for (const day of [16, 18, 20]) await s.schedules.backfill("load", { from: at(day), to: at(day) });
    await s.clock.advance("1h");
    expect(await row()).toMatchObject({ ...NONE, due: 16, succeeded: 15, missed: 1, late: 5 });
    expect((await row({ month: "2027-02" })).previous).toMatchObject({ due: 16, succeeded: 15 });
  });

  test.runIf(kind === "sqlite")("a copy of the database has the totals", async () => {
    const { s, row, until } = await nightly();
    await until(at(17, "12:00"));
    const before = await row();
    await s.stop();
    const database = await freshDatabase("postgres");
    expect(await copyDatabase(s.database, database, () => {})).toMatchObject({ day_totals: 1 });
    const copy = await openScheduler("postgres", { database, clock: s.clock });
    expect((await copy.report(JANUARY)).items).toEqual([before]);
  });

  test("keeps the totals for 13 months, and says so when they are gone", async () => {
    const { s, row, until, downUntil, cleanUp } = await nightly({ cron: "0 2 16 1 *" });
    await until(at(17));
    await s.schedules.update("load", { is_active: false });
    await cleanUp();
    await downUntil("2028-02-28T12:00:00Z");
    await cleanUp();
    expect(await row()).toMatchObject({ due: 1 });
    await downUntil("2028-03-01T12:00:00Z");
    await cleanUp();
    expect((await s.report(JANUARY)).known_since).toBe("2027-02-01T00:00:00.000Z");
    expect(await s.cluster.store.all(s.cluster.store.q.selectFrom("day_totals").selectAll())).toEqual([]);
  });

  test("counts the ticks that wait in a range, and missed ones by the timing of their time", async () => {
    const { s, row, downUntil } = await nightly({ cron: "0 2 * * 1-5" });
    await s.schedules.create({ key: "orphan", script_id: "absent", cron: "0 2 * * *" });
    await downUntil(at(26, "12:00"));
    expect((await s.report()).items[1]).toMatchObject({ key: "orphan", due: 11, missed: 11 });
    await s.schedules.update("load", { cron: "0 2 * * *" });
    expect(await row({ since: at(23, "00:00"), until: at(25, "00:00") })).toMatchObject({ due: 0 });
    expect(await row()).toMatchObject({ ...NONE, due: 7, missed: 7 });
    await s.schedules.backfill("load", { from: at(18), to: at(22) });
    await s.clock.advance("1s");
    expect(await row()).toMatchObject({ ...NONE, due: 7, missed: 2, unfinished: 5 });
    await s.runs.cancelMany({ schedule_id: "load", status: "queued" });
    await s.clock.advance("1h");
    expect(await row()).toMatchObject({ ...NONE, due: 7, missed: 6, succeeded: 1 });
  });

  test("a month begins in the zone that is asked for, and totals follow their schedule to another team or out of the database", async () => {
    const { s, row, until } = await nightly({ tags: ["etl"] }, "2027-01-30T12:00:00Z");
    await until("2027-02-03T12:00:00Z");
    expect([(await row()).due, (await row({ ...JANUARY, timezone: "America/New_York" })).due]).toEqual([1, 2]);
    expect([(await row({ tag: "etl" })).due, await row({ tag: "other" })]).toEqual([3, undefined]);
    await s.teams.create({ name: "data" });
    expect(await row({ ...JANUARY, team: "data" })).toBeUndefined();
    await s.schedules.update("load", { team: "data" });
    expect(await row({ ...JANUARY, team: "data" })).toMatchObject({ team: "data", due: 1 });
    for (const query of [{ month: "2027-13" }, { ...JANUARY, since: at(20) }, { since: "2020-01-01T00:00:00Z" }])
      await expect(s.report(query)).rejects.toMatchObject({ kind: "invalid" });

    await s.schedules.update("load", { partition: "acme" });
    await s.erase({ team: "data", partition: "acme" });
    expect(await s.cluster.store.all(s.cluster.store.q.selectFrom("day_totals").selectAll())).toEqual([]);
  });
});
