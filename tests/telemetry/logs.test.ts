import { once } from "node:events";
import { Writable } from "node:stream";
import { setImmediate as breathe } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { text } from "../../src/language/text.ts";
import { unavailable } from "../../src/model/errors.ts";
import { getSchedules } from "../../src/store/schedules/schedules.ts";
import { failureLog } from "../../src/telemetry/log-failures.ts";
import { logSignals } from "../../src/telemetry/log-signals.ts";
import { createLogger } from "../../src/telemetry/logger.ts";
import { ENGINES } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { gate, HANGING, openScheduler } from "../support/scheduler.ts";
import { startServer } from "../support/server.ts";

function capture(traits = {}) {
  let all = "";
  const write = (chunk, _encoding, done) => {
    all += chunk;
    done();
  };
  const entries = () => all.match(/.+/g)?.map((line) => JSON.parse(line)) ?? [];
  return {
    stream: Object.assign(new Writable({ write }), traits),
    text: () => all,
    entries,
    lines: () => entries().map(({ level, msg }) => `${level} ${msg}`),
  };
}

describe.each(ENGINES)("logs on %s", (kind) => {
  test("each ending is one line, a failure has its stack, and the level changes live", async () => {
    const s = await openScheduler(kind);
    const [log, settings, slow] = [capture(), { ...s.engine.cluster.settings, log_level: "info" }, gate()];
    const { loops, cluster } = s.engine;
    const { signals, store } = cluster;
    logSignals(createLogger(settings, log.stream), { signals, loops, settings }, (ids) => getSchedules(store, ids));
    s.script("slow", slow.run);
    s.script("bad", function failing() {
      throw new Error("Boom");
    });
    await s.schedule({ key: "report", script_id: "slow", every: "1m" });
    await s.start();
    await s.clock.advance("150s", HANGING);
    await expect.poll(log.lines).toHaveLength(1);
    slow.open();
    await s.clock.settle();
    settings.log_level = "warn";
    await s.schedules.run("report");
    await s.settle();
    slow.open();
    await s.enqueue({ script_id: "bad" });
    await s.clock.settle();
    expect(log.lines().map((line) => line.replace(/#\d+/, "#"))).toEqual([
      "info report # was skipped (overlap)",
      "info report # succeeded in 90.0 s",
      "error bad # failed after 0 ms (unknown): Error: Boom",
    ]);
    expect(log.entries()[1]).toMatchObject({ schedule: "report", status: "success", duration_ms: 90_000 });
    expect(log.entries()[2].stack).toMatch(/\n\s+at .*failing/);
  });

  test("a run that fails while it awaits a report is an error too, with its cause", async () => {
    const s = await openScheduler(kind, { public_url: "https://jobs.example.com" });
    const [log, { signals, loops, store, settings }] = [capture(), { ...s.cluster, loops: s.engine.loops }];
    const loud = { ...settings, log_level: "error" };
    logSignals(createLogger(loud, log.stream), { signals, loops, settings: loud }, (ids) => getSchedules(store, ids));
    const { url } = await startHttp((response) => response.writeHead(202).end());
    await s.scripts.create({ id: "call", type: "http", url, async: true, timeout_seconds: 60 });
    await s.enqueue({ script_id: "call" });
    await s.start();
    await s.clock.advance("2m");
    await expect.poll(log.lines).toEqual([expect.stringMatching(/^error call #1 ended as timeout: \w/)]);
  });

  test("a flood of events is cut short", async () => {
    const s = await openScheduler(kind);
    const [log, { signals, loops, store }] = [capture(), { ...s.cluster, loops: s.engine.loops }];
    const settings = { ...s.engine.cluster.settings, log_level: "warn" };
    logSignals(createLogger(settings, log.stream), { signals, loops, settings }, (ids) => getSchedules(store, ids));
    await s.schedule(Array.from({ length: 50 }, (_, n) => ({ key: `job-${n}`, script_id: "gone", every: "1m" })));
    await s.start();
    await s.clock.advance("2m");
    await expect.poll(log.lines).toHaveLength(21);
    expect(log.lines()[0]).toMatch(/^warn job-\d+: Not started: no instance has "gone"\.$/);
    expect(log.lines()[20]).toBe("warn And 30 more such events.");
  });
});

test("a terminal gets coloured text that a job's output can't steer", async () => {
  const log = capture({ isTTY: true, hasColors: () => true });
  createLogger({ log_level: "info" }, log.stream).error({ stack: "Boom\nat job" }, "Bad\u001b[2J news");
  await breathe();
  expect(
    log
      .text()
      .replaceAll("\u001b", "^")
      .replace(/\d\d:\d\d:\d\d/, "TIME"),
  ).toBe("^[90mTIME^[39m ^[31merror^[39m Bad[2J news^[90m\n    Boom\n    at job^[39m\n");
});

test("an outage is logged once for all loops, with no stack, then rarely, and its end is told", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const log = capture();
  const loops = ["planner", "news"].map((name) => ({ name, passed_at: 0 }));
  const fail = failureLog(createLogger({ log_level: "warn" }, log.stream), loops);
  for (let second = 0; second <= 400; second++) {
    for (const { name } of loops) fail(name, unavailable("database_unavailable", text("No database", "Нет базы")));
    vi.advanceTimersByTime(1000);
  }
  loops[0].passed_at = 1;
  vi.advanceTimersByTime(10_000);
  fail("recorder", new Error("A bug"));
  loops[1].passed_at = 1;
  vi.advanceTimersByTime(10_000);
  await breathe();
  expect(log.lines()).toEqual([
    "error No database",
    "error No database (601 failures so far)",
    "error The recorder failed: A bug",
    "warn The database answers again after 400 s.",
  ]);
  expect(log.entries().map((entry) => "stack" in entry)).toEqual([false, false, true, false]);
});

test("a reader that is stuck costs bounded memory, and hears what it lost", async () => {
  const log = capture();
  const logger = createLogger({ log_level: "info" }, log.stream);
  log.stream.cork();
  for (let line = 0; line < 100; line++) {
    logger.info("x".repeat(100_000));
    await breathe();
  }
  expect(log.stream.writableLength).toBeLessThan(5 * 2 ** 20);
  log.stream.uncork();
  await breathe();
  logger.info("Back");
  await breathe();
  expect(log.lines().slice(-2)).toEqual(["info Back", "warn 58 log lines were dropped: nothing was reading them."]);
});

test.each(["closed", "blocked"])("a server whose output is %s goes on working", async (how) => {
  const server = await startServer();
  if (how === "closed") await once(server.child.stdout.destroy(), "close");
  else server.child.stdout.pause();
  const source = 'export default () => { throw new Error("x".repeat(15000)); }';
  await server.api("/scripts", { id: "loud", type: "module", source });
  for (let run = 0; run < 40; run++) await server.api("/runs", { script_id: "loud" });
  await expect.poll(async () => (await server.api("/runs?status=error")).items.length).toBe(40);
  const exited = once(server.child, "exit");
  server.child.kill();
  expect(await exited).toEqual([0, null]);
  server.child.stdout.resume();
});
