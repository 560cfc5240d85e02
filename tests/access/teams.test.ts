import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { reading } from "../support/http-api.ts";
import { gate } from "../support/scheduler.ts";
import { openCompany } from "./support.ts";

const YEARLY = { cron: "@yearly", script_id: "job" };
const CALL = { type: "http", url: "http://127.0.0.1:1/" };

describe.each(ENGINES)("on %s", (kind) => {
  test("a new team gets nothing of a deleted one of the same name", async () => {
    const api = await openCompany(kind);
    const { scheduler: s } = api;
    await s.start();
    const { id } = await api.ok("POST /schedules", { key: "payroll", ...YEARLY, team: "sales" });
    const run = await s.schedules.run("payroll");
    await s.enqueue({ team: "sales", script_id: "call" });
    await s.freezes.create({ name: "audit", team: "sales", from: "2098-01-01T00:00:00Z", to: "2099-01-01T00:00:00Z" });
    await s.clock.advance("2s");
    await s.runs.cancel((await s.runs.list({ script_id: "call" })).items[0].id).catch(() => {});
    await s.freezes.delete("audit");
    await s.schedules.delete("payroll");
    await s.teams.delete("sales");
    await s.teams.create({ name: "sales" });

    const sales = await api.tokenOf("sales");
    for (const path of [`/runs/${run.id}`, `/schedules/${id}`])
      expect(await sales.outcome(`GET ${path}`)).toBe("404 not_found");
    for (const path of ["/runs", "/changes", "/report", "/overview", "/freezes", "/breakers"])
      expect(JSON.stringify(await sales.ok(`GET ${path}`)), path).not.toMatch(/payroll|audit|crm|"call"/);
    expect(await s.runs.get(run.id)).toMatchObject({ team: "sales (deleted)", status: "success" });
    expect((await s.schedules.get(id)).team).toBe("sales (deleted)");
  });

  test("a new thing goes to its maker's only team, or to its script's, and runs only what that team may", async () => {
    const api = await openCompany(kind);
    const sales = await api.tokenOf("sales");
    await api.ok("POST /scripts", { id: "invoice", team: "billing", ...CALL });
    expect((await sales.ok("POST /schedules", { key: "a", ...YEARLY })).team).toBe("sales");
    expect((await sales.ok("POST /schedules", { key: "e", cron: "@daily", external: true })).team).toBe("sales");
    expect((await sales.ok("POST /runs", { script_id: "job" })).team).toBe("sales");
    expect((await api.ok("POST /schedules", { key: "b", ...YEARLY, script_id: "invoice" })).team).toBe("billing");
    expect((await api.ok("POST /runs", { script_id: "invoice" })).team).toBe("billing");

    for (const script_id of ["invoice", "private", "absent"]) {
      const unknown = `There is no script "${script_id}".`;
      const refusals = [
        await sales.send("POST /schedules", { key: "c", ...YEARLY, script_id }),
        await sales.send("POST /runs", { script_id }),
        await sales.send("POST /scripts", { id: "s", type: "steps", steps: [{ run: script_id }] }),
        await sales.send("POST /alerts", { on: ["failed"], run: script_id }),
      ];
      for (const { body } of refusals) expect(body.errors).toMatchObject([{ message: unknown }]);
    }
    expect(await api.outcome("PATCH /schedules/b", { team: "sales" })).toBe("422 script_id");
    expect(await api.outcome("POST /schedules", { key: "d", ...YEARLY, team: "biling" })).toBe("422 team");
    expect((await sales.send("POST /schedules", { key: "b", ...YEARLY })).body.detail).toBe('The key "b" is taken.');
    await api.ok("DELETE /schedules/b");
    expect(await sales.outcome("POST /schedules", { key: "b", ...YEARLY })).toBe("409 key_taken");
    expect(await sales.outcome("PATCH /schedules/a", { team: null })).toBe("403 forbidden");
  });

  test("what a team writes is confined to its agents, and stays so until someone trusted lifts that", async () => {
    const api = await openCompany(kind);
    const { scheduler: s } = api;
    const sales = await api.tokenOf("sales");
    const command = "echo ran";
    await s.start();
    await api.ok("POST /schedules", { key: "trusted", team: "sales", cron: "@yearly", command });
    expect((await sales.ok("PATCH /schedules/trusted", { comment: "harmless" })).confined).toBeUndefined();
    expect((await sales.ok("PATCH /schedules/trusted", { env: { PATH: "/tmp" } })).confined).toBe(true);
    const own = await sales.ok("POST /schedules", { key: "own", cron: "@yearly", command, confined: false });
    await sales.ok("POST /scripts", { id: "mine", type: "shell", command, confined: false });
    const named = await sales.ok("POST /schedules", { key: "named", ...YEARLY, script_id: "mine" });
    for (const { key, warnings } of [own, named]) {
      expect(warnings.join()).toContain('only on agents of the team "sales"');
      expect(JSON.stringify(await sales.ok(`GET /schedules/${key}/why`))).toContain("only on agents of the team");
      await sales.ok(`POST /schedules/${key}/run`);
    }
    const query = { kind: "query", timezone: "UTC", preset: { connection: "db", sql: "select 1 as Hour" } };
    expect(await sales.outcome("POST /schedules", { key: "q", script_id: "job", ...query })).toBe("403 forbidden");
    expect(await sales.outcome("POST /schedules/preview", query)).toBe("403 forbidden");

    expect((await api.ok("PUT /scripts/mine", { type: "shell", command, title: "Mine" })).confined).toBe(true);
    expect(await api.outcome("PATCH /scripts/mine", { team: null })).toBe("422 confined");
    expect((await sales.ok("PATCH /schedules/own", { confined: false })).confined).toBe(true);
    await s.clock.advance("10s");
    expect((await s.history()).map((run) => run.status)).toEqual(["queued", "queued"]);
    await api.ok("PATCH /scripts/mine", { confined: false });
    await api.ok("PATCH /schedules/own", { confined: false });
    await s.clock.advance("2s");
    expect((await s.history()).map((run) => run.status)).toEqual(["success", "success"]);
  });

  test("a script that has changed hands no longer runs for its old team", async () => {
    const { scheduler: s } = await openCompany(kind);
    s.script("lent", { shared: true, run() {} });
    await s.schedule({ key: "a", team: "sales", ...YEARLY, script_id: "lent" });
    await s.start();
    await s.schedules.run("a");
    await s.clock.settle();
    // A stored script can't be taken from its users, but a program's own can change with any release of it.
    s.cluster.catalog.local.delete("lent");
    s.script("lent", () => {});
    await s.schedules.run("a");
    await s.clock.settle();
    const refused = { status: "error", error: expect.stringContaining("marked as shared") };
    expect(await s.history()).toMatchObject([{ status: "success" }, refused]);
  });

  test("groups, partitions, dedupe keys, breakers and alerts are each team's own", async () => {
    const { scheduler: s } = await openCompany(kind);
    const teams = ["billing", "sales"];
    const busy = gate();
    s.script("busy", { shared: true, partition_concurrency: 1, run: busy.run });
    await s.schedule(
      teams.map((team) => ({ key: team, team, ...YEARLY, script_id: "busy", group: "db", partition: "42" })),
    );
    for (const team of [...teams, null]) await s.alerts.create({ team, on: ["failed"], run: "job" });
    await s.start();
    const later = { script_id: "job", dedupe_key: "k", start_at: "2030-01-01T00:00:00Z" };
    const twins = await s.enqueue([...teams, null, "sales"].map((team) => ({ team, ...later })));
    expect(twins.map((run) => run.status)).toEqual(["queued", "queued", "queued", "skipped"]);
    for (const team of teams) await s.schedules.run(team);
    await s.settle();
    expect(await s.history({ status: "running" })).toMatchObject([{ partition: "42" }, { partition: "42" }]);
    busy.open();

    await s.enqueue({ team: "billing", script_id: "call" });
    await s.clock.settle();
    for (const team of teams) await s.enqueue({ team, script_id: "call", params: { fine: true } });
    await s.clock.settle();
    expect((await s.history({ script_id: "call" })).map((run) => run.status)).toEqual(["error", "paused", "success"]);
    const alerts = (await s.history({ script_id: "job" })).filter((run) => run.trigger === "alert");
    expect(alerts.map((run) => run.team)).toEqual(["billing", null]);
  });

  test("a schedule takes its history, its changes and its running run to another team", async () => {
    const api = await openCompany(kind);
    const { scheduler: s } = api;
    const [billing, sales, busy] = [await api.tokenOf("billing"), await api.tokenOf("sales"), gate()];
    s.script("busy", { shared: true, run: busy.run });
    await s.schedule({ key: "a", team: "billing", every: "1m", script_id: "busy" });
    await s.start();
    await s.clock.advance("130s", { wait: false });
    await s.schedules.update("a", { team: "sales" });
    busy.open();
    await s.clock.settle();
    expect((await sales.ok("GET /runs")).items.map((run) => run.status)).toEqual(["skipped", "success"]);
    expect((await sales.ok("GET /schedules/a/changes")).items).toHaveLength(2);
    expect((await billing.ok("GET /runs")).items).toEqual([]);
    expect((await billing.ok("GET /changes?entity=schedule")).items).toEqual([]);
  });
});

test("a team's admin manages its members and tokens, and no account, role or other team", async () => {
  const api = await openCompany("sqlite");
  const head = await api.tokenOf("sales", ["view", "admin"]);
  const password = "long enough";
  const { id } = await api.ok("POST /users", { name: "ann", password, teams: { billing: "admin" } });
  expect(await head.outcome("GET /users/ann")).toBe("404 not_found");
  expect(await head.outcome(`PATCH /users/${id}`, { teams: { sales: "viewer" } })).toBe("404 not_found");
  expect((await head.ok("PATCH /users/ann", { teams: { sales: "viewer" } })).teams).toEqual({ sales: "viewer" });
  for (const patch of [{ teams: { sales: "operator" } }, { password }, { role: "viewer" }, { name: "bob" }])
    expect(await head.outcome("PATCH /users/ann", patch)).toBe("403 forbidden");
  expect(await head.outcome("PATCH /users/ann", { teams: { billing: "admin" } })).toBe("422 teams");
  expect(await head.outcome("POST /users", { name: "bob", password, role: "viewer" })).toBe("403 forbidden");
  expect(JSON.stringify(await head.ok("GET /changes?entity=user"))).not.toContain("billing");
  await head.ok("PATCH /users/ann", { teams: {} });
  expect(await api.ok("GET /users/ann")).toMatchObject({ role: null, teams: { billing: "admin" } });

  const token = await head.ok("POST /tokens", { name: "ci", permissions: ["view"] });
  expect(await api.bearing(token.token).ok("GET /session")).toMatchObject({
    permissions: [],
    teams: { sales: ["view"] },
  });
  expect(await head.outcome("POST /tokens", { name: "ci", permissions: ["run"] })).toBe("403 forbidden");
  expect(await api.outcome("POST /teams", { name: "Sales" })).toBe("409 name_taken");
  for (const team of ["sales", "billing"]) expect(await api.outcome(`DELETE /teams/${team}`)).toBe("409 team_in_use");
});

test("a stream tells a team only of its own changes, and a followed log ends when its reader leaves the team", async () => {
  const api = await openCompany("sqlite");
  const { scheduler: s } = api;
  const user = await api.signedIn({ billing: "viewer", sales: "viewer" });
  const seen = reading(await (await api.tokenOf("sales")).open("GET /stream"));
  const witness = reading(await api.open("GET /stream"));
  const messages = ({ text }) => text.match(/^data: .*/gm) ?? [];
  await expect.poll(() => messages(seen).length * messages(witness).length).toBe(1);
  await s.scripts.create({ id: "invoice", team: "billing", ...CALL });
  const { id } = await s.enqueue({ script_id: "invoice" });
  await expect.poll(() => witness.text).toMatch(/\n.*"runs"/);
  await s.enqueue({ team: "sales", script_id: "job" });
  await expect.poll(() => messages(seen).length).toBe(2);
  expect(messages(seen)[1]).toBe('data: {"changed":["runs","instances"]}');

  const log = reading(await user.open(`GET /runs/${id}/log?follow`));
  await s.users.update("user-1", { teams: { sales: "viewer" } });
  await expect.poll(() => log.state).toBe("broken");
});

test("a job that is added in SQL has its script's team, or the one that it names, and that team's dedupe keys", async () => {
  const { scheduler: s } = await openCompany("postgres");
  await s.scripts.create({ id: "invoice", team: "billing", ...CALL });
  await s.enqueue({ team: "sales", script_id: "job", dedupe_key: "k" });
  const enqueue = (given: string) => s.cluster.store.connection.query(`select tickwell.enqueue(${given})`, []);
  await enqueue("'invoice', dedupe_key => 'k', partition => '42'");
  await enqueue("'job', dedupe_key => 'k', team => 'sales'");
  await expect(enqueue("'job', team => 'absent'")).rejects.toThrow("no such team");
  expect([await s.runs.get(2), await s.runs.get(3)]).toMatchObject([
    { team: "billing", status: "queued", dedupe_key: "k", partition: "42" },
    { team: "sales", status: "skipped" },
  ]);
});
