import { describe, expect, test, vi } from "vitest";
import { getSchedules, updateSchedules } from "../../src/store/schedules/schedules.ts";
import { ENGINES } from "../support/databases.ts";
import { type Opened, openScheduler } from "../support/scheduler.ts";
import { many } from "./support.ts";

const JOB = { key: "job", script_id: "job", every: "5m" };

const refusals = async (s: Opened, key = "job") =>
  (await s.schedules.events(key)).items
    .filter((event) => event.type === "refused")
    .map((event) => `${event.due_at?.slice(11, 16)} ${event.reason}`)
    .reverse();

describe.each(ENGINES)("refused on %s", (kind) => {
  test("a missing script and a wrong pin are recorded once for each spell in the cluster", async () => {
    const s = await openScheduler(kind);
    s.script("other", () => {});
    await s.schedule([JOB, { key: "pinned", script_id: "other", every: "5m", instance: "nowhere" }]);
    await s.schedule({ key: "fine", script_id: "other", every: "5m" });
    await s.start();
    if (kind === "postgres") await (await s.another({ instance_id: "b" })).start();
    await s.clock.advance("4m");
    expect(await refusals(s)).toEqual([]);
    await s.clock.advance("30m");
    expect(await refusals(s)).toEqual(["11:05 script_missing"]);
    expect(await refusals(s, "pinned")).toEqual(["11:05 no_instance"]);
    expect(await refusals(s, "fine")).toEqual([]);

    await s.scripts.create({ id: "job", type: "shell", command: "true" });
    await s.clock.advance("2m");
    await s.scripts.delete("job");
    await s.clock.advance("10m");
    expect(await refusals(s)).toEqual(["11:05 script_missing", "11:40 script_missing"]);
  });

  test("an instance that doesn't schedule records it, and a restart does not repeat it", async () => {
    const s = await openScheduler(kind, { scheduling: false });
    await s.schedule({ key: "job", command: "true", every: "5m" });
    await s.start();
    await s.clock.advance("6m");
    await s.stop();
    const again = await s.another();
    await again.start();
    await s.clock.advance("6m");
    expect(await refusals(again)).toEqual(["11:05 no_instance"]);
  });

  test("a timing that can't be worked out is named, and harms no other", async () => {
    const s = await openScheduler(kind);
    s.script("job", () => {});
    const [{ id }] = await s.schedule([
      { key: "job", script_id: "job", cron: "*/5 * * * *" },
      { ...JOB, key: "fine" },
    ]);
    await s.engine.cluster.store.transaction(async (tx) => {
      const schedule = (await getSchedules(tx, [id])).get(id);
      await updateSchedules(tx, [{ ...schedule, definition: { ...schedule.definition, timezone: "Mars/Olympus" } }]);
    });
    await s.start();
    await s.clock.advance("11m");
    expect(await refusals(s)).toEqual(["11:05 bad_timing"]);
    expect(await s.outline()).toEqual(["11:05:00 success", "11:10:00 success"]);
    s.failures.length = 0;
  });

  test("thousands are recorded, and then cost no more reading than none", async () => {
    const s = await openScheduler(kind, { scheduling: false });
    let events = 0;
    s.engine.cluster.signals.on("events", (all) => {
      events += all.length;
    });
    await s.schedule(many(2000));
    await s.start();
    await s.clock.advance("61m");
    expect(events).toBe(2000);
    const query = vi.spyOn(s.engine.cluster.store.connection, "query");
    await s.clock.advance("1m");
    const rows = query.mock.settledResults.reduce((sum, { value }) => sum + (value?.rows.length ?? 0), 0);
    expect(rows).toBeLessThan(100);
    expect(events).toBe(2000);
  });
});
