import { describe, expect, test } from "vitest";
import { insertAlertRule } from "../../src/store/alerts/rules.ts";
import { ENGINES } from "../support/databases.ts";
import { openApi, serve } from "../support/http-api.ts";
import { openAlerting } from "./support.ts";

const RULE = { on: ["failed"], run: "job" };

describe.each(ENGINES)("alert rules on %s", (kind) => {
  test("are created, changed and deleted, with an audit trail", async () => {
    const api = await openApi(kind);
    const rule = await api.ok("POST /alerts", { ...RULE, tags: ["db"] });
    expect(rule).toEqual({
      ...RULE,
      id: 1,
      summarise: true,
      team: null,
      version: expect.any(Number),
      params: {},
      after_failures: 1,
      tags: ["db"],
      language: "en",
      origin: null,
      editable: true,
      script_missing: false,
    });
    const changed = { ...rule, after_failures: 3, tags: [], version: expect.any(Number) };
    expect(await api.ok("PATCH /alerts/1", { after_failures: 3, tags: null })).toEqual(changed);
    expect((await api.ok("GET /alerts")).items).toEqual([changed]);
    expect(await api.outcome("DELETE /alerts/1")).toBe("204");
    expect(await api.outcome("GET /alerts/1")).toBe("404 not_found");
    const trail = (await api.ok("GET /changes")).items.filter((change) => change.entity === "alert");
    expect(trail.map((change) => change.action)).toEqual(["delete", "edit", "create"]);
    expect(trail[1].fields).toContainEqual({ field: "after_failures", old: null, new: 3 });
  });

  test("bad input, a file's rule and anyone but an admin are refused", async () => {
    const api = await openApi(kind);
    const { engine } = api.scheduler;
    expect(await api.outcome("POST /alerts/test")).toBe("409 no_alert_rules");
    expect(await api.outcome("POST /alerts", { ...RULE, on: [] })).toBe("422 on");
    await expect(api.ok("POST /alerts", { ...RULE, run: "jobb" })).rejects.toThrow(/Did you mean/);
    expect(await api.outcome("PATCH /alerts/first", {})).toBe("404 not_found");

    const owned = { rule: { ...RULE, run: "gone" }, owner: "billing", source: "/etc/tickwell.yaml" };
    await engine.cluster.store.transaction((tx) =>
      insertAlertRule(tx, owned).then(() => engine.cluster.catalog.touch(tx)),
    );
    expect(await api.ok("GET /alerts/1")).toMatchObject({
      origin: owned.source,
      editable: false,
      script_missing: true,
    });
    expect(await api.outcome("PATCH /alerts/1", { tags: [] })).toBe("409 owned_by_file");
    expect(await api.outcome("DELETE /alerts/1")).toBe("409 owned_by_file");
    expect((await (await api.holding("view", "edit", "scripts")).send("GET /alerts")).status).toBe(403);
  });

  test("a test goes through one rule or all, with the params of a real alert", async () => {
    const s = await openAlerting(kind);
    const second = await s.alerts.create({ on: ["stuck"], run: "tell", language: "ru" });
    await s.start();
    const api = await serve(s);
    expect((await api.ok("POST /alerts/test")).items).toMatchObject([
      { rule_id: 1, run: { trigger: "alert", requested_by: "admin" } },
      { rule_id: second.id },
    ]);
    await api.ok("POST /alerts/test", { rule_id: second.id });
    expect(await api.outcome("POST /alerts/test", { rule_id: 99 })).toBe("404 not_found");
    await s.enqueue({ script_id: "job", params: { fails: true } });
    await s.clock.advance("1s");
    const russian = "Проверочное оповещение Tickwell";
    expect(s.subjects()).toEqual(["A test alert from Tickwell", russian, russian, "Failed: job"]);
    expect(Object.keys(s.told[0]).sort()).toEqual(Object.keys(s.told[3]).sort());
  });
});
