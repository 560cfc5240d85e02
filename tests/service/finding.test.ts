import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { openApi } from "../support/http-api.ts";

const DAILY = { cron: "@daily", timezone: "UTC" };

describe.each(ENGINES)("on %s", (kind) => {
  test("a search looks into commands only for those who may read them, and tags can be listed", async () => {
    const api = await openApi(kind);
    await api.ok("POST /schedules", { ...DAILY, key: "a", command: "PG_DUMP shop", tags: ["Staging", "x\ny"] });
    await api.ok("POST /schedules", { ...DAILY, key: "b", command: ["pg_dump", "shop"], tags: ["Staging", "db"] });
    await api.ok("POST /schedules", { ...DAILY, key: "c", command: "true" });
    const found = async (...permissions) =>
      (await api.scheduler.as(...permissions).schedules.list({ q: "pg_dump sh" })).items.map(({ key }) => key);
    expect(await found("view", "scripts")).toEqual(["a", "b"]);
    expect(await found("view")).toEqual([]);
    expect(await api.ok("POST /schedules/pause", { q: "pg_dump" })).toMatchObject({ count: 2 });
    expect((await api.ok("GET /tags")).items).toEqual(["Staging", "db", "x\ny"]);
  });

  test("a script is refused for its id or its syntax, and names the alert rules that need it", async () => {
    const api = await openApi(kind);
    const module = { id: "m", type: "module", source: "export default (n: number) => n;" };
    const broken = "export default () => {\n  log(;\n};";
    expect(await api.outcome("POST /scripts", { ...module, id: ".." })).toBe("422 id");
    await expect(api.ok("POST /scripts", { ...module, source: broken })).rejects.toThrow("line 2, column 7");
    await api.ok("POST /scripts", module);
    expect(await api.outcome("PATCH /scripts/m", { source: broken })).toBe("422 source");

    await api.ok("POST /scripts", { id: "both", type: "steps", steps: [{ run: "m" }] });
    for (const run of ["m", "job", "both"]) await api.ok("POST /alerts", { on: ["failed"], run });
    expect((await api.ok("GET /scripts/m")).alert_rules).toEqual([1, 3]);
  });

  test("the preview of an edit gives the ticks that saving it would", async () => {
    const api = await openApi(kind);
    const timing = { kind: "mask", preset: { minutes: "/7" }, timezone: "UTC" };
    const { id } = await api.ok("POST /schedules", { ...timing, key: "a", script_id: "job" });
    await api.scheduler.clock.advance("3m");
    for (const edit of [timing, { ...timing, preset: { minutes: "/8" } }]) {
      const { preview } = await api.ok("POST /schedules/preview", { ...edit, schedule_id: id });
      expect(preview).toEqual((await api.ok("PATCH /schedules/a", edit)).preview);
    }
  });

  test("a backfill shows its progress until its last run ends", async () => {
    const api = await openApi(kind);
    await api.ok("POST /schedules", { ...DAILY, key: "a", script_id: "job", instance: "elsewhere" });
    const range = { from: "2027-01-01T00:00:00.000Z", to: "2027-01-03T00:00:00.000Z" };
    const { id, runs } = await api.ok("POST /schedules/a/backfill", range);
    await api.ok(`POST /runs/${runs[2].id}/cancel`);
    expect((await api.ok("GET /schedules/a/backfills")).items).toEqual([
      { id, ...range, runs: 3, ended: 1, failed: 0 },
    ]);
    await api.ok("POST /runs/cancel", { backfill_id: id });
    expect((await api.ok("GET /schedules/a/backfills")).items).toEqual([]);
  });
});
