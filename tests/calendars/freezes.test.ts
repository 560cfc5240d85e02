import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LIBRARY } from "../../src/model/access/access.ts";
import { parseSchedule } from "../../src/model/schedules/input.ts";
import { plan } from "../../src/model/ticks/plan.ts";
import { readMetrics } from "../../src/service/cluster/metrics.ts";
import { ENGINES } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";
import { why, withJob } from "../why/asking.ts";

const at = (time: string) => `2027-01-15T${time}:00.000Z`;
const freeze = (from: string, to: string, more = {}) => ({ name: "audit", from: at(from), to: at(to), ...more });

describe.each(ENGINES)("on %s", (kind) => {
  test("its ticks don't run and are never caught up, and others go on", async () => {
    const s = await withJob(kind, { tags: ["deploy"], missed_policy: "all" });
    await s.schedule({ key: "free", every: "5m", script_id: "job" });
    await s.freezes.create(freeze("11:10", "11:20", { tags: ["deploy"], note: "Books are open" }));
    const { timeline } = await s.overview();
    expect(timeline.freezes).toMatchObject([{ name: "audit", from: at("11:10"), to: at("11:20") }]);
    expect(timeline.buckets.slice(96, 99).map((each) => each.upcoming)).toEqual([3, 5, 6]);

    await s.clock.advance("12m");
    expect(await why(s)).toEqual([expect.stringMatching(/^frozen: .*"audit".*Books are open/)]);
    expect(await why(s, at("11:15"))).toEqual([expect.stringMatching(/^frozen/)]);
    await s.clock.advance("9m");
    expect(await s.outline({ schedule_id: "job" })).toEqual(["11:05:00 success", "11:20:00 success"]);
    expect(await s.outline({ schedule_id: "free" })).toHaveLength(4);
    await s.freezes.delete("audit");
    expect(await why(s, at("11:10"))).toEqual([expect.stringMatching(/^frozen: .*"audit".*Books are open/)]);
  });

  test("a downtime across it counts only the ticks outside", async () => {
    const s = await withJob(kind);
    await s.freezes.create(freeze("11:10", "11:30"));
    await s.stop();
    await s.clock.advance("39m");
    const again = await s.another();
    again.script("job", () => {});
    await again.start();
    await again.settle();
    expect((await again.schedules.events("job")).items).toMatchObject([{ type: "missed", count: 3 }]);
    expect(await why(again, at("11:15"))).toEqual([expect.stringMatching(/^frozen/)]);
    expect(await why(again, at("11:30"))).toEqual([expect.stringMatching(/^missed/)]);
  });

  test("a retry waits for its end, however that comes, and a manual run needs force", async () => {
    const run = ({ due_at }) => {
      if (due_at === at("11:05")) throw new Error("no");
    };
    const s = await withJob(
      kind,
      { cron: "5 11 * * *", tags: ["a"], retry_limit: 5, retry_delay_seconds: 120, retry_backoff: 1 },
      { run },
    );
    const first = async () => (await s.history())[0];
    await s.freezes.create(freeze("11:06", "11:30"));
    await s.clock.advance("20m");
    expect(await first()).toMatchObject({ attempt: 1, waiting_for: "freeze" });
    expect((await s.overview()).attention.totals.overdue).toBe(0);
    await expect(s.schedules.run("job")).rejects.toMatchObject({ code: "frozen" });
    const { id } = await s.schedules.run("job", { force: true });
    await s.clock.advance("1s");
    expect(await s.runs.get(id)).toMatchObject({ status: "success" });
    await expect(s.runs.retry(id)).rejects.toMatchObject({ code: "frozen" });
    await s.runs.retry(id, { force: true });
    await s.clock.advance("10m");
    expect(await s.runs.get(id)).toMatchObject({ status: "success", attempt: 2 });
    expect(await first()).toMatchObject({ attempt: 2 });

    await s.freezes.update("audit", { to: at("13:00"), tags: ["a"] });
    await s.clock.advance("10m");
    expect(await first()).toMatchObject({ attempt: 2 });
    await s.schedules.update("job", { tags: [] });
    await s.clock.advance("2s");
    expect(await first()).toMatchObject({ attempt: 3 });

    await s.freezes.update("audit", { tags: [] });
    await s.clock.advance("10m");
    await s.freezes.delete("audit");
    await s.clock.advance("2s");
    expect(await first()).toMatchObject({ attempt: 4 });
  });

  test("one that is added or ended a moment before a tick decides that tick", async () => {
    const s = await withJob(kind);
    await s.clock.advance("299s");
    await s.freezes.create(freeze("10:00", "12:00"));
    await s.clock.advance("5m");
    await s.freezes.delete("audit");
    await s.clock.advance("2s");
    expect(await s.outline()).toEqual(["11:10:00 success"]);
    expect(await why(s, at("11:05"))).toEqual([expect.stringMatching(/^frozen/)]);
  });
});

test("with no tags it spares the cleanup; it needs toggle, and checks its input", async () => {
  const s = await openScheduler("sqlite", { cleanup: true });
  await s.start();
  await expect(s.as("view", "edit").freezes.create(freeze("11:00", "12:00"))).rejects.toMatchObject({
    kind: "forbidden",
  });
  await s.as("toggle").freezes.create(freeze("11:00", "12:00"));
  expect((await s.schedules.why("cleanup")).reasons[0].code).toBe("ok");
  await expect(s.freezes.create(freeze("11:00", "12:00"))).rejects.toMatchObject({ code: "freeze_exists" });
  await expect(s.freezes.create(freeze("09:00", "10:00"))).rejects.toThrow("to: Must be in the future");
  await expect(s.freezes.update("audit", { from: at("13:00") })).rejects.toThrow("to: Must be after");
  expect((await s.freezes.update("audit", { tags: ["deplyo"] })).warnings).toEqual([
    'No schedule has the tag "deplyo".',
  ]);
});

test("a plan accounts once for every tick outside freezes, and for none inside", () => {
  const minute = fc.integer({ min: 0, max: 60 }).map((count) => count * 60_000);
  fc.assert(
    fc.property(
      fc.array(fc.tuple(minute, minute), { maxLength: 4 }),
      minute,
      fc.constantFrom("skip", "last", "all"),
      (spans, late, missed_policy) => {
        const definition = parseSchedule(
          { key: "a", script_id: "a", cron: "* * * * *", missed_policy },
          { now: 0, timezone: "UTC", max_jitter_seconds: 0 },
        );
        const freezes = spans.map(([from_at, to_at]) => ({
          from_at,
          to_at,
          tags: [],
          team: null,
          written_at: 0,
          replaced_at: null,
        }));
        const all = Array.from({ length: late / 60_000 + 1 }, (_, index) => index * 60_000);
        const free = all.filter((tick) => !spans.some(([from, to]) => tick >= from && tick < to));
        const { runs, further, missed, next_at } = plan({ id: 1, definition, state: {} }, 0, late + 1000, freezes);
        expect(runs.map((run) => run.due_at).toSpliced(2, 0, ...(further?.due_ats ?? []))).toEqual(
          free.slice(missed?.count ?? 0),
        );
        expect(next_at).toBe(late + 60_000);
      },
    ),
    { seed: 19, numRuns: 300 },
  );
});

test("a frozen tick misses no deadline", async () => {
  const s = await withJob("sqlite", { succeed_within_seconds: 60 });
  await s.freezes.create(freeze("11:08", "11:30"));
  await s.clock.advance("25m");
  expect((await s.overview()).attention.items).toEqual([]);
});

const HOURLY = { cron: "0 * * * *", timezone: "UTC" };
const NOTE = 'No ticks from 2027-01-15 12:00 (UTC) until 2027-01-15 13:30 (UTC): the freeze "audit".';

test.each(ENGINES)("next_at and previews leave out frozen ticks and name the freeze, on %s", async (kind) => {
  const s = await openScheduler(kind);
  s.script("job", () => {});
  await s.schedule([
    { key: "deploy", script_id: "job", tags: ["deploy"], ...HOURLY },
    { key: "free", script_id: "job", ...HOURLY },
    { key: "once", script_id: "job", tags: ["deploy"], kind: "once", preset: { at: at("12:00") }, timezone: "UTC" },
  ]);
  await s.freezes.create({ name: "audit", from: at("12:00"), to: at("13:30"), tags: ["deploy"] });
  await s.freezes.create({ name: "between ticks", from: at("14:10"), to: at("14:20") });
  await s.freezes.create({ name: "far off", from: at("22:00"), to: at("23:00") });
  const nextOfAll = async () => (await s.schedules.list()).items.map((each) => each.next_at);
  expect(await nextOfAll()).toEqual([at("14:00"), at("12:00"), null]);
  const { preview, warnings } = await s.schedules.get("deploy");
  expect([preview[0], warnings]).toEqual([at("14:00"), [NOTE]]);
  expect(await s.schedules.get("once")).toMatchObject({ preview: [], warnings: [NOTE] });

  const frozen = { preview: [at("14:00"), at("15:00")], notes: [{ at: at("12:00"), message: NOTE }] };
  const free = { preview: [at("12:00"), at("13:00")], notes: [] };
  const shown = (more) => s.schedules.preview({ ...HOURLY, count: 2, ...more });
  expect(await shown({ schedule_id: "deploy" })).toMatchObject(frozen);
  expect(await shown({ tags: ["deploy"] })).toMatchObject(frozen);
  expect(await shown({ schedule_id: "deploy", tags: [] })).toMatchObject(free);
  expect(await shown({})).toMatchObject(free);

  await s.freezes.delete("audit");
  expect(await nextOfAll()).toEqual([at("12:00"), at("12:00"), at("12:00")]);
});

test.each(ENGINES)("sorting, the metric and apply agree with next_at, on %s", async (kind) => {
  const s = await withJob(kind, { tags: ["deploy"] });
  const schedules = {
    b: { every: "10m" },
    c: { every: "2h" },
    d: { kind: "once", preset: { at: at("11:07") }, tags: ["deploy"] },
  };
  await s.schedule(Object.entries(schedules).map(([key, fields]) => ({ key, script_id: "job", ...fields })));
  await s.freezes.create(freeze("11:01", "11:30", { tags: ["deploy"] }));
  const sorted = async (sort, cursor?) => {
    const { items, next_cursor } = await s.schedules.list({ sort, limit: 1, cursor });
    return [items[0].key, ...(next_cursor ? await sorted(sort, next_cursor) : [])];
  };
  expect(await sorted("next_at")).toEqual(["b", "job", "c", "d"]);
  expect(await sorted("-next_at")).toEqual(["d", "c", "job", "b"]);
  const scrape = await readMetrics({ cluster: s.cluster, local: s.local, actor: LIBRARY, language: "en" });
  const ticks = [...scrape.matchAll(/^\w+next_tick\w*\{.*\} (\d+)$/gm)].map((line) => Number(line[1]) * 1000);
  expect(ticks).toEqual(["11:30", "11:10", "12:00"].map((time) => Date.parse(at(time))));

  const content = `name: set
schedules: { e: { every: 5m, timezone: UTC, script_id: job, tags: [deploy] } }
freezes: { more: { from: "${at("11:30")}", to: "${at("11:40")}" } }`;
  const { differences } = await s.schedules.apply({ content, dry_run: true });
  expect(differences.find(({ id }) => id === "e").next.new.at).toBe(at("11:40"));
});
