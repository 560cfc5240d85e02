import { expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

const at = (time: string) => `2027-01-15T${time}:00.000Z`;
const HOURLY = { cron: "0 * * * *", timezone: "UTC" };
const NOTE = 'No ticks from 2027-01-15 12:00 until 2027-01-15 13:30: the freeze "audit".';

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
