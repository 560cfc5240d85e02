import { rmSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { ENGINES, scratch } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { type Opened, openScheduler } from "../support/scheduler.ts";
import { writeFiles } from "../support/server.ts";

const attention = async (s: Opened) =>
  (await s.overview()).attention.items.filter(({ kind }) => kind === "script_missing");
const why = async (s: Opened, key: string) => JSON.stringify(await s.schedules.why(key));

test("work and alerts that name a secret go to the one instance of four that has it", async () => {
  const hook = await startHttp();
  const data = join(scratch(), "data.db");
  new Database(data).exec("create table ticks (minute)").close();
  const connections = { default: "${{ secrets.DB }}" };
  const a = await openScheduler("postgres", { connections });
  const others = [await a.another({ instance_id: "b" }), await a.another({ instance_id: "c" })];
  const secrets_dir = writeFiles(scratch(), { HOOK: hook.url, DB: data });
  const all = [a, ...others, await a.another({ instance_id: "d", secrets_dir })];
  for (const each of all) each.script("noop", () => {});
  a.script("broken", () => Promise.reject(new Error("broken")));

  await a.scripts.create({ id: "page", type: "http", url: "${{ secrets.HOOK }}" });
  await a.scripts.create({ id: "query", type: "sql", sql: "select 1" });
  await a.scripts.create({ id: "nested", type: "steps", steps: [{ steps: [{ run: "page" }] }] });
  await a.scripts.create({
    id: "passed",
    type: "steps",
    steps: [{ run: "noop", params: { a: "${{ secrets['HOOK'] }}" } }],
  });
  await a.scripts.create({ id: "branch", type: "steps", steps: [{ if: "false", else: [{ run: "page" }] }] });
  await a.alerts.create({ on: ["failed"], run: "page" });
  const ids = ["page", "query", "nested", "passed", "branch"];
  await a.schedule([
    ...ids.map((id) => ({ key: id, script_id: id, cron: "* * * * *" })),
    { key: "inline", command: 'test -n "$K"', env: { K: "${{ secrets.HOOK }}" }, cron: "* * * * *" },
    { key: "broken", script_id: "broken", cron: "1 * * * *" },
    { key: "timed", script_id: "noop", kind: "query", preset: { connection: "default", sql: "select 59 as minute" } },
  ]);
  for (const each of all) await each.start();
  await a.clock.settle();
  await a.enqueue(ids.map((script_id) => ({ script_id })));
  await a.clock.advance("2m");

  const runs = (await a.history()).filter((run) => run.script_id !== "broken");
  expect(new Set(runs.map((run) => `${run.status} ${run.instance}`))).toEqual(new Set(["success d"]));
  expect(runs).toHaveLength(5 + 2 * 6 + 1);
  expect(await a.schedules.get("timed")).toMatchObject({ timing_error: null, next_at: "2027-01-15T11:59:00.000Z" });
  expect(await attention(a)).toEqual([]);

  await a.schedules.update("page", { instance: "b" });
  expect(await why(a, "page")).toContain('\\"b\\" may run it, but lacks the secret \\"HOOK\\"');
});

test.each(ENGINES)("on %s, work waits and needs attention while no instance has its secret", async (kind) => {
  const hook = await startHttp();
  const secrets_dir = scratch();
  const s = await openScheduler(kind, { secrets_dir });
  for (const id of ["ticked", "alerting", "enqueued"])
    await s.scripts.create({ id, type: "http", url: "${{ secrets.HOOK }}" });
  await s.alerts.create({ on: ["failed"], run: "alerting" });
  await s.schedule([
    { key: "ticked", script_id: "ticked", cron: "* * * * *" },
    { key: "inline", command: "true", env: { K: "${{ secrets.HOOK }}" }, cron: "* * * * *" },
  ]);
  await s.start();
  const job = await s.enqueue({ script_id: "enqueued" });
  await s.clock.advance("70s");

  const LACK = 'No instance has the secret "HOOK"';
  expect(await s.outline()).toEqual(["11:00:00 queued"]);
  expect(JSON.stringify(await s.runs.get(job.id))).toContain("HOOK");
  const items = await attention(s);
  expect(items.map((item) => item.title).sort()).toEqual(["alerting", "enqueued", "inline", "ticked"]);
  for (const item of items) expect(item.message).toContain(LACK);
  for (const key of ["ticked", "inline"]) {
    expect(await s.schedules.get(key)).toMatchObject({
      script_missing: true,
      warnings: [expect.stringContaining(LACK)],
    });
    expect(await why(s, key)).toContain("tickwell secret set HOOK");
    expect(JSON.stringify(await s.schedules.events(key))).toContain("secrets.HOOK");
  }

  writeFiles(secrets_dir, { HOOK: hook.url });
  await s.clock.advance("1s");
  expect(await s.outline()).toEqual(["11:00:00 success", "11:01:00 success", "11:01:00 success"]);
  expect(await attention(s)).toEqual([]);

  rmSync(join(secrets_dir, "HOOK"));
  await s.clock.advance("1s");
  await s.clock.advance("1m");
  expect(await s.history()).toHaveLength(3);
  expect(await attention(s)).toHaveLength(3);
});

test("what only looks like a secret, or lies in a branch that is not taken, holds nothing back", async () => {
  const s = await openScheduler("sqlite");
  s.script("noop", () => {});
  await s.scripts.create({ id: "page", type: "http", url: "${{ secrets.HOOK }}" });
  await s.scripts.create({ id: "branch", type: "steps", steps: [{ if: "true", else: [{ run: "page" }] }] });
  await s.scripts.create({
    id: "words",
    type: "shell",
    command: "true secrets.yaml",
    env: { A: "${{ 'secrets.A' }}" },
  });
  await s.scripts.create({
    id: "cron",
    type: "shell",
    command: "true",
    clean_env: true,
    env: { A: "${{ secrets.A }}" },
  });
  await s.start();
  await s.enqueue(["branch", "words", "cron"].map((script_id) => ({ script_id })));
  await s.clock.settle();
  expect((await s.history()).map((run) => run.status)).toEqual(["success", "success", "success"]);
});

test("two secrets that are on different instances are not said to be on none", async () => {
  const a = await openScheduler("postgres", { secrets_dir: writeFiles(scratch(), { A: "first" }) });
  const b = await a.another({ instance_id: "b", secrets_dir: writeFiles(scratch(), { B: "second" }) });
  await Promise.all([a.start(), b.start()]);
  await a.schedule({ key: "both", command: "true", env: { K: "${{ secrets.A }}${{ secrets.B }}" }, cron: "@daily" });
  expect((await attention(a))[0]?.message).toContain("No one instance has all that it needs");
});

test("a schedule that 0.1.0 stored is placed by its secrets at the first start", async () => {
  const s = await openScheduler("sqlite");
  const { store } = s.cluster;
  await s.schedule({ key: "old", command: "true", env: { K: "${{ secrets.K }}" }, cron: "* * * * *" });
  await s.schedules.run("old");
  for (const table of ["cursors", "live_runs"] as const)
    await store.run(store.q.updateTable(table).set({ placement: null }));
  await s.start();
  await s.clock.advance("2m");
  expect(await s.outline()).toEqual(["11:00:00 queued"]);
  expect(await attention(s)).toHaveLength(1);
});
