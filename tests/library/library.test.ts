import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { createTestScheduler } from "../../src/testing.ts";
import { ENGINES, freshDatabase } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

describe.each(ENGINES)("the library on %s", (kind) => {
  test("an array is upserted whole or not at all, and the error names the item", async () => {
    const s = await openScheduler(kind);
    const good = { key: "good", script_id: "job", every: "1m" };
    await expect(s.schedule([good, { ...good, key: "bad", every: "soon" }])).rejects.toMatchObject({
      errors: [{ field: "1.every" }],
    });
    await expect(s.schedule([good, good])).rejects.toMatchObject({ errors: [{ field: "1.key" }] });
    expect((await s.schedules.list()).items).toEqual([]);
    expect([await s.schedule([]), await s.enqueue([])]).toEqual([[], []]);
  });

  test("an upsert leaves an unchanged schedule alone, may change its script, and restores a deleted key", async () => {
    const s = await openScheduler(kind);
    const input = { key: "job", script_id: "job", every: "7m", params: { a: 1, b: 2 } };
    const first = await s.schedule(input);
    await s.clock.advance("1d");
    expect(await s.schedule({ ...input, params: { b: 2, a: 1 } })).toMatchObject({
      version: 1,
      anchor: first.anchor,
      next_at: first.next_at,
    });
    await s.schedules.delete("job");
    expect(await s.schedule({ ...input, script_id: "other" })).toMatchObject({
      id: first.id,
      state: "active",
      script_id: "other",
    });
  });

  test("adding to a schedule that was read changes no other", async () => {
    const s = await openScheduler(kind);
    await s.schedule(["a", "b"].map((key) => ({ key, script_id: "job", every: "1m" })));
    const { tags, params } = await s.schedules.get("a");
    tags.push("mine");
    params.n = 1;
    await s.schedules.update("a", { tags, params });
    const [a, b] = await Promise.all(["a", "b"].map((key) => s.schedules.get(key)));
    expect([a.tags, a.params, a.labels, b.tags, b.params]).toEqual([["mine"], { n: 1 }, [], [], {}]);
  });

  test("a zod schema checks params when they are given, and fills in defaults when they are used", async () => {
    const s = await openScheduler(kind);
    s.script("remind", {
      params: z.object({ user: z.number(), days: z.number().default(3) }),
      run: ({ params }) => params,
    });
    await expect(s.enqueue({ script_id: "remind", params: { user: "7" } })).rejects.toMatchObject({
      errors: [{ field: "params.user" }],
    });
    await s.enqueue({ script_id: "remind", params: { user: 7 } });
    await s.start();
    await s.clock.settle();
    expect((await s.runs.get(1)).result).toEqual({ user: 7, days: 3 });
  });

  test("a start that failed halfway can be tried again", async () => {
    const s = await openScheduler(kind);
    s.script("job", () => {});
    await s.schedule([
      { key: "tick", script_id: "job", every: "5m" },
      { key: "boot", script_id: "job", kind: "on_start", preset: {} },
    ]);
    const { connection, dialect } = s.engine.cluster.store;
    await connection.query(`alter table ${dialect.ddl.schema}live_runs rename to away`, []);
    await expect(s.start()).rejects.toThrow("live_runs");
    await connection.query(`alter table ${dialect.ddl.schema}away rename to live_runs`, []);

    await Promise.all([s.start(), s.start()]);
    await s.clock.advance("5m");
    expect(await s.outline()).toEqual(["11:00:00 success", "11:05:00 success"]);
    expect((await s.instances.list()).items).toMatchObject([{ status: "up" }]);
  });

  test("a stopped scheduler says so, and doesn't pretend to start", async () => {
    const s = await openScheduler(kind);
    await s.start();
    await s.stop();
    for (const call of [s.start, s.schedules.list, () => s.enqueue({ script_id: "job" })])
      await expect(call()).rejects.toMatchObject({ code: "stopped" });
  });

  test("a program loads no HTTP server, gets no signal handler, runs on the real clock, and exits once stopped", async () => {
    const program = `
      import { createRequire } from "node:module";
      import { createScheduler } from ${JSON.stringify(join(import.meta.dirname, "../../dist/index.js"))};
      const scheduler = await createScheduler({ database: process.argv[1], shutdown_seconds: 0, kill_grace_seconds: 0 });
      const early = await new Promise(async (resolve) => {
        // A timeout past what setTimeout can hold must not fire at once.
        scheduler.script("job", { timeout_seconds: 40 * 86400, async run({ due_at, signal }) {
          const early = Date.now() < Date.parse(due_at);
          setTimeout(() => resolve(early || signal.aborted), 50);
          await new Promise(() => {});
        } });
        await scheduler.schedule({ key: "job", script_id: "job", every: "1s" });
        await scheduler.start();
      });
      await scheduler.stop();
      const http = Object.keys(createRequire(process.cwd() + "/").cache).filter((path) => /fastify/.test(path));
      console.log(JSON.stringify({ early, http, handlers: process.listenerCount("SIGTERM") + process.listenerCount("SIGINT") }));`;
    const { stdout } = await promisify(execFile)(process.execPath, [
      "--input-type=module",
      "-e",
      program,
      await freshDatabase(kind),
    ]);
    expect(JSON.parse(stdout)).toEqual({ early: false, http: [], handlers: 0 });
  });
});

test("mistakes in options and scripts are named", async () => {
  await expect(createTestScheduler({ concurency: 5 })).rejects.toThrow(
    'concurency: Unknown field. Did you mean "concurrency"?',
  );
  const s = await createTestScheduler();
  s.script("job", () => {});
  expect(() => s.script("job", () => {})).toThrow('The script "job" is already defined in library.');
  expect(() => s.script("other", { timeout_secs: 5, run() {} })).toThrow('Did you mean "timeout_seconds"?');
  expect(() => s.script("inline", () => {})).toThrow("reserved");
  await expect(s.clock.advance("a while")).rejects.toThrow('Expected milliseconds or a length such as "5m"');
  await s.stop();
});

test("a script can take time on the test clock", async () => {
  const s = await openScheduler("sqlite");
  s.script("slow", () => s.clock.sleep("90s"));
  await s.schedule({ key: "slow", script_id: "slow", every: "1m" });
  await s.start();
  await s.clock.advance("3m");
  expect(await s.outline()).toEqual(["11:01:00 success", "11:02:00 skipped overlap", "11:03:00 running"]);
  expect((await s.runs.get(1)).duration_ms).toBe(90_000);
  await s.clock.advance("90s");
});
