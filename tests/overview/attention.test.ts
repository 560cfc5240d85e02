import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";
import { why } from "../why/asking.ts";

const troubles = async (s) => (await s.overview()).attention.items.map((item) => `${item.kind}: ${item.message}`);

/** The schedule "job", daily at noon. It fails for the due times in `failing`. */
async function daily(kind, fields = {}, options = {}) {
  const s = await openScheduler(kind, options);
  const failing = new Set<string>();
  s.script("job", ({ due_at }) => (failing.has(due_at.slice(0, 10)) ? Promise.reject(new Error("No disk")) : null));
  await s.schedule({ key: "job", script_id: "job", cron: "0 12 * * *", grace_seconds: 60, ...fields });
  await s.start();
  return { ...s, failing };
}

describe.each(ENGINES)("what needs attention on %s", (kind) => {
  test("a missed tick, until it is run, dismissed or followed by a success", async () => {
    const s = await daily(kind);
    await s.clock.jump("2h");
    expect(await troubles(s)).toEqual([
      expect.stringMatching(/^missed: The tick at 2027-01-15 12:00 \(UTC\) was missed/),
    ]);
    expect((await why(s))[0]).toMatch(/^missed: .*Run it now, or dismiss it\.$/);
    expect((await s.schedules.events("job", { type: "missed" })).items).toMatchObject([{ count: 1 }]);
    await expect(s.as("view").schedules.dismissMissed("job")).rejects.toMatchObject({ kind: "forbidden" });

    await s.schedules.runMissed("job");
    await expect(s.schedules.runMissed("job")).rejects.toMatchObject({ code: "nothing_missed" });
    // The refused call may have held the schedule's lock against the start, which is then tried again a moment later.
    await s.clock.advance("1s");
    expect([await s.outline(), await troubles(s)]).toEqual([["12:00:00 success"], []]);
    expect((await why(s, "2027-01-15 12:00")).join()).not.toMatch(/with backfill|use backfill/);

    await s.clock.jump("1d");
    await s.schedules.dismissMissed("job");
    expect(await troubles(s)).toEqual([]);
    expect((await s.schedules.changes("job")).items[0]).toMatchObject({ action: "dismiss" });

    await s.clock.jump("1d");
    await s.schedules.backfill("job", { from: "2027-01-16T00:00Z", to: "2027-01-16T23:00Z" });
    s.failing.add("2027-01-18");
    await s.clock.advance("1d");
    expect((await troubles(s)).map((line) => line.split(":")[0])).toEqual(["failed", "missed"]);
    await s.clock.advance("1d");
    expect(await troubles(s)).toEqual([]);
  });

  test("a tick that waited past its start deadline counts as missed", async () => {
    const s = await daily(kind, { start_deadline_seconds: 60 }, { concurrency: 1 });
    s.script("hog", gate().run);
    await s.schedule({ key: "hog", script_id: "hog", cron: "59 11 * * *" });
    await s.clock.advance("62m", HANGING);
    expect(await troubles(s)).toContainEqual(expect.stringMatching(/^missed: .*had not started by its deadline/));
  });

  test("a run that waits for its first retry, once for each schedule or script", async () => {
    const s = await daily(kind, { every: "1m", cron: undefined, retry_limit: 3, retry_delay_seconds: 3600 });
    s.failing.add("2027-01-15");
    s.script("mail", { retry_limit: 1, retry_delay_seconds: 3600, run: () => Promise.reject(new Error("No mail")) });
    await s.enqueue([{ script_id: "mail" }, { script_id: "mail" }]);
    await s.clock.advance("3m");
    expect(await troubles(s)).toEqual([
      "retrying: Run #5 failed: Error: No disk. The next attempt is at 2027-01-15 12:03 (UTC).",
      expect.stringContaining("retrying: Run #2 failed: Error: No mail."),
    ]);
  });

  test("the last result is that of the latest due time, and failed backfills are listed beside it", async () => {
    const s = await daily(kind);
    const told = [];
    s.script("tell", ({ params }) => void told.push(params.subject));
    await s.alerts.create({ on: ["failed", "recovered"], run: "tell" });
    const backfill = async () => {
      await s.schedules.backfill("job", { from: "2027-01-01T00:00Z", to: "2027-01-03T23:00Z" });
      await s.clock.advance("1m");
    };
    for (const day of ["15", "01", "02"]) s.failing.add(`2027-01-${day}`);
    await s.clock.advance("2h");
    await backfill();
    expect((await s.schedules.get("job")).last_run).toMatchObject({ id: 1, status: "error" });
    expect(await troubles(s)).toEqual([
      expect.stringContaining("failed: Run #1 failed"),
      expect.stringMatching(/^backfill_failed: .*backfill of 2027-01-02 12:00.*2 backfilled ticks have failed\.$/),
    ]);
    s.failing.clear();
    await backfill();
    expect([(await troubles(s)).length, told]).toEqual([1, ["Failed: job"]]);
  });

  test("the overview's counts and bars lead to exactly the runs that they count", async () => {
    const s = await daily(kind);
    for (const day of ["15", "17", "01"]) s.failing.add(`2027-01-${day}`);
    await s.clock.advance("50h");
    await s.schedules.backfill("job", { from: "2027-01-01T00:00Z", to: "2027-01-03T23:00Z" });
    await s.clock.settle();
    const { counts, timeline } = await s.overview();
    const failed = await s.history({ status: "error,timeout", ended_since: timeline.buckets[0].at });
    expect([counts.last_24_hours.error, failed.length]).toEqual([2, 2]);
    const bar = timeline.buckets[96];
    const query = { ended_since: bar.at, ended_until: timeline.buckets[97].at, limit: 2 };
    const first = await s.runs.list(query);
    const rest = await s.runs.list({ ...query, cursor: first.next_cursor });
    expect([bar.success + bar.error, first.items.length, rest.items.length]).toEqual([3, 2, 1]);
  });
});
