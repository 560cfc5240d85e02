import { describe, expect, test } from "vitest";
import { storeCalendar } from "../../src/engine/calendars/dates.ts";
import { findCalendar, putCalendar } from "../../src/store/calendars/calendars.ts";
import { ENGINES } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { why } from "../why/asking.ts";

/** It is Friday 15 January, 11:00. "job" ticks at noon on the working days of "office". */
async function office(kind, fields = {}, calendar = {}) {
  const s = await openScheduler(kind, { lease_seconds: 400 * 86_400 });
  s.script("job", () => {});
  await s.calendars.create({ id: "office", ...calendar });
  await s.schedule({ key: "job", script_id: "job", cron: "0 12 * * *", calendar: "office", ...fields });
  await s.start();
  const next = async (key = "job") => (await s.schedules.get(key)).next_at?.slice(5, 10);
  return { ...s, next, dates: async () => (await s.history()).map((run) => run.due_at.slice(5, 10)) };
}

describe.each(ENGINES)("on %s", (kind) => {
  test("a change acts at once, is never caught up, and leaves why true about the past", async () => {
    const s = await office(kind, { missed_policy: "all" }, { days_off: ["2027-01-18"] });
    await s.clock.advance("4d");
    await s.calendars.update("office", { days_off: ["2027-01-15", "2027-01-19"] });
    expect(await s.next()).toBe("01-20");
    await s.clock.advance("2d");
    expect(await s.dates()).toEqual(["01-15", "01-20"]);
    expect(await why(s, "2027-01-18 12:00")).toEqual([expect.stringMatching(/^day_off: .*"office" \(a day off\)/)]);
    expect(await why(s, "2027-01-16 12:00")).toEqual([expect.stringMatching(/^day_off: .*the weekend/)]);
    expect(await why(s, "2027-01-15 12:00")).toEqual([expect.stringMatching(/^ran/)]);
    expect(await why(s, "2027-01-18 13:00")).toEqual([expect.stringMatching(/^not_a_tick/)]);
    const backfill = await s.schedules.backfill("job", {
      from: "2027-01-14T00:00Z",
      to: "2027-01-20T00:00Z",
      dry_run: true,
    });
    expect(backfill.ticks.map((at) => at.slice(5, 10))).toEqual(["01-14", "01-18"]);
    expect((await s.changes.list({ entity: "calendar" })).items.map(({ action }) => action)).toEqual([
      "edit",
      "create",
    ]);
  });

  test("a tick that was due before a change is still run, and the change then follows", async () => {
    const s = await office(kind, { missed_policy: "all" });
    await s.stop();
    await s.clock.advance("2d");
    const again = await s.another();
    again.script("job", () => {});
    await again.calendars.update("office", { weekend: [1] });
    await again.start();
    await again.clock.advance("5s");
    expect((await again.history()).map((run) => run.due_at.slice(5, 10))).toEqual(["01-15"]);
    expect((await again.schedules.get("job")).next_at).toBe("2027-01-17T12:00:00.000Z");
  });

  test("a day that is made a day off during a downtime is not caught up", async () => {
    const s = await office(kind, { missed_policy: "all" });
    await s.stop();
    await s.clock.advance("2d");
    const again = await s.another();
    again.script("job", () => {});
    await again.calendars.setDay("office", "2027-01-18", { working: false });
    await again.clock.advance("60h");
    await again.start();
    await again.clock.advance("5s");
    expect((await again.history()).map((run) => run.due_at.slice(5, 10))).toEqual(["01-15", "01-19"]);
  });

  test("a change that its author left half done is finished, for many schedules", async () => {
    const s = await office(kind);
    const keys = Array.from({ length: 120 }, (_, index) => `s${index}`);
    await s.schedule(keys.map((key) => ({ key, script_id: "job", cron: "0 12 * * *", calendar: "office" })));
    await s.cluster.store.transaction(async (tx) => {
      await storeCalendar(tx, "ann", { ...(await findCalendar(tx, "office")), definition: { weekend: [5, 6, 7] } });
      s.cluster.catalog.touch(tx);
    });
    await s.settle();
    const { items } = await s.schedules.list({ limit: 1000 });
    expect(new Set(items.map((each) => each.next_at))).toEqual(new Set(["2027-01-18T12:00:00.000Z"]));
    expect((await s.schedules.changes("job")).items[0]).toMatchObject({
      actor: "ann",
      fields: [{ field: "calendar_dates" }],
    });
  });

  test("newer holiday data acts like a change, and older data changes nothing", async () => {
    const s = await office(kind, {}, { days_off: ["2027-01-15"] });
    const pretend = (holiday_data) =>
      s.cluster.store.transaction(async (tx) => {
        await putCalendar(tx, { ...(await findCalendar(tx, "office")), definition: { holidays: "FR" }, holiday_data });
        s.cluster.catalog.touch(tx);
      });
    await pretend("999.0.0");
    await s.settle();
    expect(await s.next()).toBe("01-18");
    await s.clock.advance("2h");
    await pretend("1.0.0");
    await s.settle();
    expect((await s.schedules.changes("job")).items[0]).toMatchObject({ actor: "tickwell" });
    expect(await why(s, "2027-01-15 12:00")).toEqual([expect.stringMatching(/^day_off/)]);
  });

  test("bad input changes nothing, and a calendar in use stays", async () => {
    const s = await office(kind);
    await expect(s.calendars.update("office", { weekend: [1, 2, 3, 4, 5, 6, 7] })).rejects.toThrow("no working day");
    await expect(s.calendars.update("office", { days_off: ["02-30"] })).rejects.toThrow("days_off.0");
    await expect(s.calendars.update("office", { version: 7 })).rejects.toMatchObject({ code: "stale_version" });
    await expect(s.calendars.create({ id: "office" })).rejects.toMatchObject({ code: "calendar_exists" });
    await expect(s.schedules.update("job", { calendar: "ofice" })).rejects.toThrow('Did you mean "office"');
    await expect(s.schedules.update("job", { cron: "0 12 * * 6" })).rejects.toThrow("never ticks on a working day");
    await expect(s.schedules.update("job", { calendar: { holidays: "XX" } })).rejects.toThrow("calendar.holidays");
    await expect(s.as("view", "edit").calendars.update("office", {})).rejects.toMatchObject({ kind: "forbidden" });
    await expect(s.calendars.delete("office")).rejects.toMatchObject({ code: "in_use" });
    expect((await s.calendars.list()).items).toMatchObject([{ id: "office", version: 1, schedules: 1 }]);

    await s.schedules.delete("job");
    await s.calendars.delete("office");
    await s.schedules.restore("job");
    await s.schedules.update("job", { is_active: true, calendar: { weekend: [5] } });
    expect(await s.next()).toBe("01-16");
    expect((await s.calendars.list()).items).toEqual([]);
    await s.schedules.update("job", { calendar: null });
    expect(await s.next()).toBe("01-15");
  });

  test("turning a day twice leaves no entry", async () => {
    const s = await office(kind, { cron: "0 12 15 * *", on_day_off: "next" });
    expect(await s.calendars.setDay("office", "2027-01-15", { working: false })).toMatchObject({
      days_off: ["2027-01-15"],
    });
    expect(await why(s, "2027-01-15 12:00")).toEqual([expect.stringMatching(/moved to 2027-01-18 12:00/)]);
    await s.calendars.setDay("office", "2027-01-16", { working: true });
    expect(await s.next()).toBe("01-16");
    expect((await s.calendars.days("office")).days[15]).toEqual({
      date: "2027-01-16",
      working: true,
      name: null,
      usual: false,
    });
    expect(await s.calendars.setDay("office", "2027-01-15", { working: true })).toMatchObject({
      days_off: [],
      working_days: ["2027-01-16"],
    });
  });
});

test("the preview notes dropped, moved and guessed ticks", async () => {
  const s = await office("sqlite", {}, { holidays: "DE-BE" });
  const notes = async (fields) =>
    (await s.schedules.preview({ cron: "0 9 * * 5", from: "2027-03-20T00:00Z", count: 1, ...fields })).notes.map(
      (note) => note.message,
    );
  expect(await notes({ calendar: "office" })).toEqual(["No tick on 2027-03-26: Good Friday."]);
  expect(await notes({ calendar: "office", on_day_off: "next" })).toEqual(["Moved from 2027-03-26: Good Friday."]);
  expect(await notes({ calendar: { holidays: "RU" } })).toEqual([expect.stringContaining("A guess")]);
});

test("a rule that has run out is finished", async () => {
  const s = await office("sqlite", { cron: undefined, rrule: "FREQ=DAILY;BYHOUR=12;COUNT=2" });
  await s.clock.advance("4d");
  expect(await s.dates()).toEqual(["01-15"]);
  expect(await why(s)).toEqual([expect.stringMatching(/^finished/)]);
});

test("a calendar in use needs attention once it can only guess", async () => {
  const s = await office("sqlite", {}, { holidays: "RU" });
  await s.calendars.create({ id: "unused", holidays: "RU" });
  expect((await s.overview()).attention.items).toMatchObject([{ kind: "calendar_ending", title: "office" }]);
  await s.calendars.setDay("office", "2027-02-22", { working: false });
  expect((await s.overview()).attention.items).toEqual([]);
});
