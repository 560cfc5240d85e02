import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { HANGING } from "../support/scheduler.ts";
import { many, openAlerting } from "./support.ts";

const JOB = { key: "backup", script_id: "job", every: "1h" };

describe.each(ENGINES)("other alerts on %s", (kind) => {
  test("missed: once, until a tick runs again", async () => {
    const s = await openAlerting(kind);
    const { id } = await s.schedule({ ...JOB, grace_seconds: 60 });
    await s.start();
    await s.clock.jump("150m");
    await s.clock.jump("1h");
    expect(s.told).toMatchObject([
      {
        kind: "missed",
        link: `https://example.com/cron/schedules/${id}`,
        text: expect.stringMatching(/2 ticks from [\d :-]+ \(UTC\) to [\d :-]+ \(UTC\) were missed/),
      },
    ]);
    await s.clock.advance("2h");
    expect(s.subjects()).toEqual(["Missed: backup", "Running again: backup"]);
  });

  test("a night's outage over thousands of schedules is folded into a summary", async () => {
    const s = await openAlerting(kind, { on: ["missed"] });
    await s.schedule(many(3000, { grace_seconds: 60 }));
    await s.clock.jump("490m");
    await s.start();
    if (kind === "postgres") await s.join();
    await s.clock.advance("10m");
    expect(s.told.length).toBeLessThanOrEqual(11);
    expect(s.told.reduce((sum, alert) => sum + alert.count, 0)).toBe(3000);
    expect(s.told.at(-1).text).toMatch(
      /^Summary\. Missed: \d+\n(Missed: job-\d+ \S+\/schedules\/\d+\n)+And \d+ more\.\n\S+$/,
    );
    expect(s.told.at(-1).text.length).toBeLessThan(4000);
  });

  test("overdue: a tick that no instance takes", async () => {
    const s = await openAlerting(kind, { on: ["overdue", "recovered"] });
    await s.schedule({ ...JOB, instance: "nowhere" });
    await s.start();
    if (kind === "postgres") await s.join();
    await s.clock.advance("3650s");
    await s.clock.advance("9s");
    expect(s.told).toEqual([]);
    for (let minutes = 0; minutes < 3; minutes++) await s.clock.advance("1m");
    expect(s.told).toMatchObject([{ kind: "overdue", text: expect.stringContaining("no instance has taken it") }]);
    await s.schedules.update("backup", { instance: null });
    await s.clock.advance("1m");
    expect(s.subjects()).toEqual(["Overdue: backup", "No longer overdue: backup"]);
  });

  test("overdue: a run with no slot, but not one that waits for its jitter or its turn", async () => {
    const s = await openAlerting(kind, { on: ["overdue", "recovered"] }, { concurrency: 1 });
    await s.schedule([
      { key: "hog", script_id: "job", every: "10m", overlap_policy: "queue" },
      { ...JOB, every: "25m" },
      { key: "jitter", script_id: "job", every: "1h", jitter_seconds: 1800, is_active: false },
    ]);
    s.job.hangs = true;
    await s.start();
    for (let minutes = 0; minutes < 28; minutes += 2) await s.clock.advance("2m", HANGING);
    expect(s.told).toMatchObject([{ name: "backup", text: expect.stringContaining("waiting for a free slot") }]);
    s.job.hangs = false;
    s.job.gate.open();
    await s.schedules.update("jitter", { is_active: true });
    for (let minutes = 0; minutes < 100; minutes += 5) await s.clock.advance("5m");
    expect(s.subjects()).toEqual(["Overdue: backup", "No longer overdue: backup"]);
  });

  test("overdue: a delivery or a follower that nothing starts, but not one that waits for approval", async () => {
    const s = await openAlerting(kind, { on: ["overdue", "recovered"] });
    await s.schedule([
      { key: "hook", script_id: "job", kind: "webhook", instance: "nowhere" },
      { key: "first", script_id: "job", kind: "manual" },
      { key: "next", script_id: "job", after: "first", instance: "nowhere" },
      { key: "asks", script_id: "job", after: "first", approval: true },
    ]);
    await s.start();
    await s.schedules.deliver("hook", { body: "{}" });
    await s.schedules.run("first");
    for (const step of ["70s", "10s"]) await s.clock.advance(step);
    expect(s.subjects().sort()).toEqual(["Overdue: hook", "Overdue: next"]);
    expect(s.told[0].text).toContain("is still in the queue");
    for (const key of ["hook", "next"]) await s.schedules.update(key, { instance: null });
    await s.clock.advance("20s");
    expect(s.subjects().slice(2).sort()).toEqual(["No longer overdue: hook", "No longer overdue: next"]);
  });

  test("stuck: far beyond the usual duration", async () => {
    const s = await openAlerting(kind);
    await s.schedule(JOB);
    await s.start();
    if (kind === "postgres") await s.join();
    await s.clock.advance("3h");
    s.job.hangs = true;
    await s.clock.advance("64m", HANGING);
    expect(s.told).toEqual([]);
    for (let looks = 0; looks < 3; looks++) await s.clock.advance("2m", HANGING);
    expect(s.told).toMatchObject([{ kind: "stuck", text: expect.stringContaining("6 min, and usually takes up to") }]);
    s.job.gate.open();
    await s.clock.advance("1m");
    expect(s.subjects()).toEqual(["Stuck: backup", "No longer stuck: backup"]);
  });

  test("stuck: tick after tick is skipped, unless that is usual", async () => {
    const s = await openAlerting(kind, { on: ["stuck"] });
    await s.schedule({ ...JOB, every: "1m" });
    s.job.hangs = true;
    await s.start();
    await s.clock.advance("3m", HANGING);
    expect(s.told).toEqual([]);
    for (let runs = 0; runs < 2; runs++) {
      await s.clock.advance(runs === 0 ? "90s" : "4m", HANGING);
      s.job.gate.open();
      await s.clock.settle();
    }
    expect(s.told).toMatchObject([{ kind: "stuck", text: expect.stringContaining("tick after tick is skipped") }]);
  });

  test("stuck: a run behind which the queue overflows stays stuck", async () => {
    const s = await openAlerting(kind, { on: ["stuck", "recovered"] });
    await s.schedule({ ...JOB, every: "1m", overlap_policy: "queue", queue_limit: 2 });
    await s.start();
    await s.clock.advance("3m");
    s.job.hangs = true;
    await s.clock.advance("30m", HANGING);
    expect(s.subjects()).toEqual(["Stuck: backup"]);
  });

  test("breaker_open: whatever the tags, and not for an alert's own target", async () => {
    const s = await openAlerting(kind, { on: ["breaker_open", "recovered"], tags: ["billing"] });
    let status = 503;
    const [service, webhook] = await Promise.all([
      startHttp((response) => response.writeHead(status).end()),
      startHttp((response) => response.writeHead(503).end()),
    ]);
    await s.scripts.create({ id: "call", type: "http", url: service.url, breaker: { failures: 2 } });
    await s.scripts.create({ id: "hook", type: "http", url: webhook.url, breaker: { failures: 1 } });
    await s.alerts.create({ on: ["breaker_open"], run: "hook" });
    await s.schedule({ key: "sync", script_id: "call", every: "1m" });
    await s.start();
    await s.clock.advance("6m");
    expect((await s.breakers.list()).items).toHaveLength(2);
    expect(s.subjects()).toEqual([`Unavailable: ${service.url}`]);
    status = 200;
    await s.clock.advance("10m");
    expect(s.subjects()).toEqual([`Unavailable: ${service.url}`, `Available again: ${service.url}`]);
  });

  test("instance_lost: a crash and a restart, but not a clean stop", async () => {
    const s = await openAlerting(kind);
    await s.start();
    await s.stop();
    const second = await s.join("a");
    await s.clock.advance("1m");
    expect(s.told).toEqual([]);
    await second.crash();
    await s.join("a");
    for (let days = 0; days < 2; days++) await s.clock.advance("1d");
    expect(s.subjects()).toEqual(["Instance lost: a", "Instance is back: a"]);
  });
});

test("instance_lost comes once, however many instances are left to notice", async () => {
  const s = await openAlerting("postgres", {}, { lease_seconds: 30 });
  await s.start();
  const [, doomed] = [await s.join("b"), await s.join("c")];
  await doomed.crash();
  await s.clock.advance("2m");
  expect(s.told).toMatchObject([{ subject: "Instance lost: c", link: "https://example.com/cron/instances" }]);
  await s.join("c");
  await s.clock.advance("1m");
  expect(s.subjects()).toEqual(["Instance lost: c", "Instance is back: c"]);
});
