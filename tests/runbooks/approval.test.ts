import { describe, expect, test } from "vitest";
import { apiFor } from "../../src/library/api.ts";
import { bearerOf } from "../../src/service/access/sessions.ts";
import { insertUser } from "../../src/store/access/accounts.ts";
import { dumpOf } from "../http/things.ts";
import { ENGINES } from "../support/databases.ts";
import { desk, REFUND, refusal, SECRET } from "./support.ts";

const HOUR = 3_600_000;
const waiting = async (s) => (await s.history()).filter((run) => run.waiting_for === "approval");

describe.each(ENGINES)("%s", (kind) => {
  test("a lead is alerted and approves, and the job runs once with the secret", async () => {
    const { s, calls, alerts, clerk, lead, person } = await desk(kind, { public_url: "https://jobs.example" });
    await s.alerts.create({ on: ["approval", "recovered"], run: "tell" });
    await s.schedules.create({ ...REFUND, approval: { if: 'params.site == "production"' } });
    const ask = (site) => clerk.schedules.run("refund", { params: { site, api_key: SECRET } });
    await ask("staging");
    const [first, second] = [await ask("production"), await ask("production")];
    await s.clock.settle();
    expect(calls).toHaveLength(1);
    expect(first).toMatchObject({ waiting_for: "approval", approval: { expires_at: "2027-01-16T11:00:00.000Z" } });
    expect(alerts.map(({ run_id }) => run_id)).toEqual([first.id, second.id]);
    expect(alerts[0].text).toBe(
      `Approval needed: refund\nRun #${first.id}, which clerk asks for, waits for approval until 2027-01-16 11:00 (UTC).
amount: 10\nsite: "production"\napi_key: "***"\nhttps://jobs.example/runs/${first.id}`,
    );
    expect((await s.overview()).attention.totals.approval).toBe(2);
    expect((await s.schedules.why("refund")).reasons[0]).toMatchObject({ code: "approval", run_id: first.id });

    expect(await refusal(clerk.runs.approve(first.id))).toContain('needs the "approve" permission');
    expect(await refusal(person("clerk", "admin").runs.approve(first.id))).toContain("own_run");
    const both = [lead.runs.approve(first.id, { note: "ticket 7" }), lead.runs.approve(first.id, { note: "ticket 7" })];
    expect((await Promise.all(both.map(refusal))).sort()).toEqual([
      "it was allowed",
      expect.stringMatching(/^not_waiting: .* Approved by lead at /),
    ]);
    expect(await lead.runs.reject(second.id)).toMatchObject({ status: "skipped", reason: "rejected" });
    await s.clock.advance(20_000);
    expect(calls.slice(1)).toEqual([{ site: "production", amount: 10, api_key: SECRET }]);
    expect((await s.runs.get(first.id)).approval.answer).toMatchObject({ by: "lead", note: "ticket 7" });
    const { reasons } = await s.schedules.why("refund", { at: first.due_at });
    expect(JSON.stringify(reasons)).toContain('Approved by lead at 2027-01-15 11:00 (UTC): \\"ticket 7\\"');
    expect((await s.schedules.changes("refund")).items.slice(0, 2)).toMatchObject([
      { action: "reject", actor: "lead", run_id: second.id },
      { action: "approve", fields: [{ field: "note", new: "ticket 7" }] },
    ]);
    expect(alerts.slice(2).map(({ kind }) => kind)).toEqual(["recovered", "recovered"]);
    expect((await dumpOf(s)) + JSON.stringify(alerts)).not.toContain(SECRET);
  });

  test("no way of starting a run gets round it", async () => {
    const { s, calls, alerts, clerk, lead, person } = await desk(kind);
    await s.alerts.create({ on: ["approval"], run: "tell", summarise: false });
    const gated = { script_id: "refund", approval: true, params: { amount: 13 } };
    const retries = { retry_limit: 1, retry_delay_seconds: 1 };
    await s.schedules.create({ key: "pay", cron: "0 * * * *", missed_policy: "all", ...gated, ...retries });
    /** Nothing has started by itself, and the one run that waits has been announced. Approves that run. */
    const approveNext = async (trigger: string, attempts = 2) => {
      await s.clock.advance(5000);
      const runs = await waiting(s);
      expect([calls.length, runs.map((run) => run.trigger)]).toEqual([0, [trigger]]);
      expect(alerts.at(-1).run_id).toBe(runs[0].id);
      await lead.runs.approve(runs[0].id);
      await s.clock.advance(5000);
      // The automatic retry asks nobody.
      expect(calls.splice(0)).toHaveLength(attempts);
      return runs[0].id;
    };

    await s.clock.advance(HOUR);
    const tick = await approveNext("schedule");
    expect(await clerk.runs.retry(tick)).toMatchObject({
      waiting_for: "approval",
      approval: { answer: null },
      next_attempt_at: null,
    });
    expect((await s.overview()).attention.totals).toMatchObject({ approval: 1, retrying: 0 });
    await approveNext("schedule");
    await clerk.runs.retryMany({ ids: [tick] });
    await approveNext("schedule");
    await clerk.schedules.run("pay", { trial: true });
    await approveNext("manual", 1);

    await s.schedules.update("pay", { retry_policy: "never" });
    await clerk.schedules.backfill("pay", { from: "2027-01-14T01:00:00Z", to: "2027-01-14T03:00:00Z" });
    for (let left = 3; left > 0; left--) await approveNext("backfill", 1);

    await s.schedules.create({ key: "build", kind: "manual", script_id: "tell" });
    await s.schedules.create({ key: "deploy", after: ["build"], ...gated });
    await clerk.schedules.run("build");
    await s.clock.advance(1000);
    const [follower] = await waiting(s);
    expect(await refusal(person("clerk", "approve").runs.approve(follower.id))).toContain("own_run");
    await approveNext("after", 1);

    const { database, clock } = s;
    await s.stop();
    await clock.advance(3.5 * HOUR);
    const next = await desk(kind, { database, clock });
    for (let left = 3; left > 0; left--) {
      await clock.advance(1000);
      expect(await waiting(next.s)).toMatchObject([{ trigger: "catch_up" }]);
      expect(next.calls).toHaveLength(3 - left);
      await next.lead.runs.approve((await waiting(next.s))[0].id);
    }
  });

  test("with no answer a run is skipped, and its tick is missed", async () => {
    const { s, calls, lead } = await desk(kind);
    await s.schedules.create({
      key: "soon",
      cron: "10 * * * *",
      script_id: "refund",
      approval: { within_seconds: 60 },
    });
    await s.schedules.create({ key: "next", cron: "*/5 * * * *", script_id: "refund", approval: true });
    await s.clock.advance(11 * 60_000);
    expect(await s.outline({ schedule_id: "soon" })).toEqual(["11:10:00 skipped unapproved"]);
    expect(await s.outline({ schedule_id: "next" })).toEqual(["11:05:00 skipped unapproved", "11:10:00 queued"]);
    expect((await s.overview()).attention.totals).toMatchObject({ missed: 2, approval: 1 });
    expect(await refusal(lead.runs.approve((await s.history({ schedule_id: "soon" }))[0].id))).toContain("not_waiting");
    expect(calls).toEqual([]);
  });

  test("an edit to what would execute asks again, and only an admin changes the approval", async () => {
    const { s, clerk, lead, person } = await desk(kind);
    await s.instances.drain("a");
    await s.scripts.create({ id: "inner", type: "shell", command: "true" });
    await s.scripts.create({ id: "outer", type: "steps", steps: [{ run: "inner" }] });
    await s.schedules.create({ key: "pay", kind: "manual", script_id: "outer", approval: true });
    const { id, approval } = await clerk.schedules.run("pay");
    await s.schedules.update("pay", { labels: ["elsewhere"] });
    expect(await refusal(lead.runs.approve(id, { version: approval.version }))).toContain("changed:");
    await s.schedules.update("pay", { labels: [] });
    await lead.runs.approve(id);
    await s.schedules.update("pay", { comment: "This executes nothing." });
    expect((await s.runs.get(id)).approval.answer.approved).toBe(true);

    await s.scripts.update("inner", { command: "false" });
    await s.instances.undrain("a");
    await s.clock.advance(20_000);
    expect(await s.runs.get(id)).toMatchObject({ attempt: 0, waiting_for: "approval", approval: { answer: null } });

    const editor = person("editor", "view", "create", "edit", "delete", "scripts");
    const content = "name: shop\nschedules: { pay: { kind: manual, script_id: outer, timezone: UTC } }";
    for (const change of [
      () => editor.schedules.update("pay", { approval: null }),
      () => editor.schedules.update("pay", { approval: { if: "false" } }),
      () => editor.schedules.apply({ content, take_over: true }),
    ])
      expect(await refusal(change())).toContain('needs the "admin" permission');
    await s.schedules.update("pay", { approval: false });
    await s.clock.settle();
    expect(await s.runs.get(id)).toMatchObject({ attempt: 1, approval: null });
  });
});

test("a webhook's run waits too, and a run asks only once its condition is met", async () => {
  const { s, calls, lead } = await desk("sqlite");
  const checks = [];
  const params = { properties: { token: { writeOnly: true } } };
  s.script("ready", { params, run: ({ params }) => checks.push(params) > 1 });
  const gated = { script_id: "refund", approval: true };
  const wait_for = { script_id: "ready", every_seconds: 30, params: { token: SECRET } };
  await s.schedules.create({ key: "hook", kind: "webhook", ...gated });
  const made = await s.schedules.create({ key: "load", cron: "1 * * * *", wait_for, ...gated });
  await s.schedules.deliver("hook", { body: "{}" });
  await s.clock.advance(65_000);
  expect((await s.history()).map((run) => run.waiting_for)).toEqual(["approval", "condition"]);
  await s.clock.advance(30_000);
  expect([calls, checks]).toEqual([[], [{ token: SECRET }, { token: SECRET }]]);
  for (const { id } of await waiting(s)) await lead.runs.approve(id);
  await s.clock.settle();
  expect(calls).toHaveLength(2);
  expect(made.wait_for.params).toEqual({ token: "***" });
  expect(await dumpOf(s)).not.toContain(SECRET);
  // A check runs with no approval.
  const asCheck = s.as("edit").schedules.update("load", { wait_for: { script_id: "refund" } });
  expect(await refusal(asCheck)).toContain('needs the "create" permission');
});

test("with run_on: each, one alert and one answer serve every host", async () => {
  const { s, calls, alerts, clerk, lead } = await desk("postgres");
  const other = await desk("postgres", { database: s.database, clock: s.clock, instance_id: "b" });
  await s.alerts.create({ on: ["approval"], run: "tell" });
  await s.schedules.create({ ...REFUND, run_on: "each", approval: true });
  const { id } = await clerk.schedules.run("refund", { params: { site: "staging", api_key: SECRET } });
  await s.clock.advance(15_000);
  expect([(await waiting(s)).length, alerts.length + other.alerts.length]).toEqual([2, 1]);
  await lead.runs.approve(id);
  await s.clock.advance(2000);
  expect([calls, other.calls]).toMatchObject([[{ api_key: SECRET }], [{ api_key: SECRET }]]);
});

test("a follower that is retried along with its upstream asks again, and has its own secret again", async () => {
  const { s, calls, clerk, lead } = await desk("sqlite");
  const secret = { inputs: { api_key: { writeOnly: true } }, params: { api_key: SECRET } };
  await s.schedules.create({ key: "build", kind: "manual", script_id: "tell" });
  await s.schedules.create({ key: "deploy", after: ["build"], script_id: "refund", approval: true, ...secret });
  const { id } = await clerk.schedules.run("build");
  for (const round of [0, 1]) {
    if (round > 0) await clerk.runs.retry(id, { downstream: true, again: true });
    await s.clock.advance(3000);
    expect(calls).toHaveLength(round);
    await lead.runs.approve((await waiting(s))[0].id);
    await s.clock.advance(1000);
  }
  expect(calls).toEqual([{ api_key: SECRET }, { api_key: SECRET }]);
});

test("an approved repeat of a success is not said to have failed while it waits", async () => {
  const { s, clerk, lead } = await desk("sqlite");
  await s.schedules.create({ key: "pay", kind: "manual", script_id: "tell", approval: true });
  const { id } = await clerk.schedules.run("pay");
  await lead.runs.approve(id);
  await s.clock.advance(1000);
  await s.instances.drain(String((await s.runs.get(id)).instance));
  await s.clock.advance(15_000);
  await clerk.runs.retry(id, { again: true });
  await lead.runs.approve(id);
  await s.clock.advance(1000);
  expect((await s.overview()).attention.items.filter(({ kind }) => kind === "retrying")).toMatchObject([
    { message: `Run #${id} has succeeded, and waits to run again.` },
  ]);
});

test("a success whose retry never starts stays as it was, and so do the followers that waited for it", async () => {
  const { s, clerk, lead } = await desk("sqlite");
  const ran: string[] = [];
  s.script("work", ({ schedule_key, step }) => step("only", () => ran.push(schedule_key)));
  await s.schedules.create({ key: "pay", kind: "manual", script_id: "work", approval: { within_seconds: 60 } });
  await s.schedules.create({ key: "post", after: ["pay"], script_id: "work" });
  await s.schedules.create({ key: "mail", after: ["post"], when: "ended", script_id: "work" });
  const { id, due_at } = await clerk.schedules.run("pay");
  await lead.runs.approve(id);
  await s.clock.advance(3000);
  const records = async () =>
    (await s.history()).map(({ status, ended_at, result, attempts, steps }) => [
      status,
      ended_at,
      result,
      attempts,
      steps,
    ]);
  const before = await records();
  const stops = {
    lead: () => lead.runs.reject(id),
    clerk: () => clerk.runs.cancel(id),
    tickwell: () => s.clock.advance(61_000),
  };
  for (const [by, stop] of Object.entries(stops)) {
    await clerk.runs.retry(id, { downstream: true });
    await stop();
    await s.clock.advance(3000);
    expect([ran, await records()]).toEqual([["pay", "post", "mail"], before]);
    const message = `Its retry was stopped by ${by}.`;
    expect(await s.history()).toMatchObject(Array(3).fill({ status: "success", retry_stopped: true, message }));
    const [reason] = (await s.schedules.why("pay", { at: due_at })).reasons;
    expect(reason).toMatchObject({ code: "ran", message: expect.stringContaining(message) });
  }

  // A retry that was stopped earlier is in the way of no later one.
  await clerk.runs.retry((await s.history()).find((run) => run.schedule_key === "post").id, { downstream: true });
  await s.clock.advance(3000);
  expect(ran.slice(3)).toEqual(["post", "mail"]);
  expect((await s.history()).map((run) => run.retry_stopped)).toEqual([true, false, false]);
});

test("a retry that is called off starts no follower that was added since the run ended", async () => {
  const { s, clerk, lead } = await desk("sqlite");
  const ran: string[] = [];
  s.script("work", ({ schedule_key }) => void ran.push(schedule_key));
  await s.schedules.create({ key: "pay", kind: "manual", script_id: "work", approval: true });
  const { id } = await clerk.schedules.run("pay");
  await lead.runs.approve(id);
  await s.clock.advance(3000);
  await s.schedules.create({ key: "post", after: ["pay"], script_id: "work" });
  for (const [answer, expected] of [
    [lead.runs.reject, ["pay"]],
    [lead.runs.approve, ["pay", "pay", "post"]],
  ] as const) {
    await clerk.runs.retry(id);
    await answer(id);
    await s.clock.advance(3000);
    expect(ran).toEqual(expected);
  }
});

test("a failure stays one if its automatic retry needs a new approval and gets none", async () => {
  const { s, clerk, lead } = await desk("sqlite");
  const retries = { retry_limit: 1, retry_delay_seconds: 30, params: { amount: 13 } };
  await s.schedules.create({ key: "pay", kind: "manual", script_id: "refund", approval: true, ...retries });
  const { id } = await clerk.schedules.run("pay");
  await lead.runs.approve(id);
  await s.clock.advance(1000);
  await s.schedules.update("pay", { instance: (await s.runs.get(id)).instance });
  await s.clock.advance(31_000);
  expect(await lead.runs.reject(id)).toMatchObject({ status: "error", attempt: 1, retry_stopped: false });
  expect((await s.overview()).attention.items).toMatchObject([{ kind: "failed", run_id: id }]);
});

test("a token stands for whoever made it, and a role that is named is needed", async () => {
  const { s, person } = await desk("sqlite");
  const { cluster, engine } = s;
  await s.roles.create({ name: "lead", permissions: ["view", "approve"] });
  for (const [name, role] of Object.entries({ owner: "admin", lead: "lead" }))
    await cluster.store.transaction((tx) => insertUser(tx, { name, role, teams: {}, password_hash: "" }));
  const tokenOf = async (maker, name: string) => {
    const { token } = await maker.tokens.create({ name, permissions: ["run", "admin"] });
    return apiFor({ cluster, local: engine, actor: await bearerOf({ cluster }, token), language: "en" });
  };
  const owner = person("owner", "run", "admin");
  const first = await tokenOf(owner, "first");
  const [second, grandchild] = [await tokenOf(owner, "second"), await tokenOf(first, "third")];
  await s.schedules.create({ key: "pay", kind: "manual", script_id: "refund", approval: { role: "lead" } });
  for (const asker of [owner, first, grandchild]) {
    const { id } = await asker.schedules.run("pay");
    for (const same of [owner, first, second, grandchild])
      expect(await refusal(same.runs.approve(id))).toContain("own_run");
    expect(await refusal(person("other", "admin").runs.approve(id))).toContain("role_needed");
    await person("lead", "approve").runs.reject(id);
  }
});

test("inspect reads commands, scripts, an export and a diff, and changes nothing", async () => {
  const { s } = await desk("sqlite");
  const file = (word) => `name: shop\nsettings: { timezone: UTC }
scripts: { mail: { type: shell, command: "mail ${word}" } }
schedules: { backup: { cron: "@daily", command: "backup ${word}", approval: ${word === "old"} } }
alerts: [{ on: [failed], run: mail, params: { to: ${word}-address } }]`;
  await s.schedules.apply({ content: file("old") });
  const reader = s.as("view", "inspect");
  expect((await reader.schedules.get("backup")).command).toBe("backup old");
  expect((await reader.scripts.get("mail")).definition.command).toBe("mail old");
  expect(await reader.schedules.export()).toContain("backup old");

  const before = await dumpOf(s);
  const diff = JSON.stringify(await s.as("inspect").schedules.apply({ content: file("new"), dry_run: true }));
  expect(diff).toContain("backup new");
  expect(diff).not.toContain("old-address");
  expect(await refusal(reader.schedules.apply({ content: file("new") }))).toContain('needs the "scripts" permission');
  expect(await refusal(s.as("view").schedules.apply({ content: file("new"), dry_run: true }))).toContain('"inspect"');
  expect(await dumpOf(s)).toBe(before);
});
