import { expect, test } from "vitest";
import { apiFor } from "../../src/library/api.ts";
import { PERMISSIONS } from "../../src/model/access/access.ts";
import { withJob } from "../why/asking.ts";

test("a team's calendars and freezes are its own, and those with no team concern everyone", async () => {
  const s = await withJob("sqlite", {});
  await s.scripts.create({ id: "call", type: "http", url: "http://127.0.0.1:1/", shared: true });
  for (const name of ["a", "b"]) await s.teams.create({ name });
  const [a, b] = ["a", "b"].map((team) =>
    apiFor({
      cluster: s.cluster,
      local: s.local,
      language: "en",
      actor: { kind: "user", name: team, permissions: [], teams: new Map([[team, PERMISSIONS]]) },
    }),
  );
  await s.calendars.create({ id: "common" });
  await a.calendars.create({ id: "private" });
  const schedule = (key, calendar) => ({ key, calendar, cron: "0 9 * * *", script_id: "call" });
  await a.schedules.create(schedule("of-a", "private"));
  await b.schedules.create(schedule("of-b", "common"));
  await expect(b.schedules.create(schedule("x", "private"))).rejects.toThrow(/no calendar "private"\.$/);
  await expect(b.calendars.get("privat")).rejects.toThrow(/no calendar "privat"\.$/);
  await expect(s.schedules.update("of-a", { team: "b" })).rejects.toThrow("no calendar");
  await expect(a.calendars.update("common", {})).rejects.toMatchObject({ kind: "forbidden" });
  expect((await a.calendars.list()).items).toMatchObject([
    { id: "common", schedules: 0 },
    { id: "private", schedules: 1 },
  ]);

  const now = { from: "2027-01-15T00:00:00Z", to: "2027-01-16T00:00:00Z" };
  const frozen = () =>
    Promise.all(["of-a", "of-b", "job"].map(async (key) => (await s.schedules.why(key)).reasons[0].code === "frozen"));
  await a.freezes.create({ name: "own", ...now });
  expect(await frozen()).toEqual([true, false, false]);
  await s.freezes.create({ name: "all", ...now });
  expect(await frozen()).toEqual([true, true, true]);
  expect((await b.freezes.list()).items).toMatchObject([{ name: "all" }]);
  await expect(b.freezes.delete("all")).rejects.toMatchObject({ kind: "forbidden" });
  await expect(b.freezes.delete("own")).rejects.toMatchObject({ kind: "not_found" });
});
