import { describe, expect, test } from "vitest";
import { TransientError } from "../../src/index.ts";
import { ENGINES } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
import { HANGING, openScheduler } from "../support/scheduler.ts";

describe.each(ENGINES)("the circuit breaker on %s", (kind) => {
  /** Fails five calls in a row, then has three more runs. */
  async function tripped(url, script = {}) {
    const s = await openScheduler(kind, { concurrency: 1 });
    await s.scripts.create({ id: "call", type: "http", url, ...script });
    await s.start();
    await s.enqueue(Array(8).fill({ script_id: "call" }));
    await s.clock.settle();
    const rest = async () => (await s.history()).slice(5).map((run) => `${run.status} ${run.attempt}`);
    return { s, rest };
  }

  test("opens after five, probes with one run at doubling intervals, and releases the rest on any answer", async () => {
    let status = 503;
    const service = await startHttp((response) => response.writeHead(status).end());
    const { s, rest } = await tripped(service.url);
    expect(await rest()).toEqual(["paused 0", "paused 0", "paused 0"]);
    expect((await s.breakers.list()).items).toMatchObject([{ target: service.url, state: "open", failures: 5 }]);
    await s.clock.advance("29s");
    expect(service.requests).toHaveLength(5);
    await s.clock.advance("1s");
    expect(await rest()).toEqual(["paused 0", "paused 0", "paused 0"]);
    status = 404;
    await s.clock.advance("59s");
    expect(service.requests).toHaveLength(6);
    await s.clock.advance("1s");
    expect(await rest()).toEqual(["error 1", "error 1", "error 1"]);
    expect((await s.breakers.list()).items).toEqual([]);
  });

  test("a run whose own address always answers 503 doesn't keep the others paused", async () => {
    let down = true;
    const service = await startHttp((response, { headers }) =>
      response.writeHead(down || String(headers["idempotency-key"]).endsWith("006") ? 503 : 200).end(),
    );
    const { s, rest } = await tripped(service.url);
    down = false;
    await s.clock.advance("90s");
    expect(await rest()).toEqual(["error 1", "success 1", "success 1"]);
  });

  test("calls that run into their attempt's timeout open it", async () => {
    const service = await startHttp(() => {});
    const s = await openScheduler(kind);
    await s.scripts.create({ id: "call", type: "http", url: service.url, timeout_seconds: 100 });
    await s.start();
    await s.enqueue(Array(5).fill({ script_id: "call" }));
    await expect.poll(() => service.requests.length).toBe(5);
    await s.clock.advance("100s", HANGING);
    await s.clock.settle();
    expect((await s.breakers.list()).items).toMatchObject([{ state: "open", failures: 5 }]);
  });

  test("a probe that can't connect costs nothing, and the wait stops doubling at ten minutes", async () => {
    const { s, rest } = await tripped(`http://127.0.0.1:${await freePort()}`);
    // Probes at 0:30, 1:30, 3:30, 7:30, 15:30 and 25:30.
    await s.clock.advance("26m");
    expect(await rest()).toEqual(["paused 0", "paused 0", "paused 0"]);
    expect((await s.breakers.list()).items[0].probe_at).toBe("2027-01-15T11:35:30.000Z");
  });

  test("once a mistyped address is mended, its runs go on and its breaker stops asking for attention", async () => {
    const { s, rest } = await tripped(`http://127.0.0.1:${await freePort()}`);
    const troubles = async () => (await s.overview()).attention.items.map((item) => item.kind);
    await s.clock.advance("2h");
    expect(await troubles()).toContain("breaker_open");
    await s.scripts.update("call", { url: (await startHttp()).url });
    await s.clock.advance("15m");
    expect(await rest()).toEqual(["success 1", "success 1", "success 1"]);
    expect((await s.breakers.list()).items).toMatchObject([{ state: "open" }]);
    await s.clock.advance("1h");
    expect(await troubles()).not.toContain("breaker_open");
  });

  test("a cancelled probe is replaced", async () => {
    let answer = (response) => response.writeHead(503).end();
    const service = await startHttp((response) => answer(response));
    const { s, rest } = await tripped(service.url, { response_timeout_seconds: 600 });
    answer = () => {};
    await s.clock.advance("30s", HANGING);
    await expect.poll(() => service.requests.length).toBe(6);
    answer = (response) => response.end();
    await s.runs.cancel(6);
    await s.clock.settle();
    expect(await rest()).toEqual(["cancelled 1", "success 1", "success 1"]);
  });

  test("only failures in a row count, a 500 is an answer, and it can be turned off", async () => {
    const statuses = [503, 503, 503, 503, 500, 503, 503, 503];
    const service = await startHttp((response) => response.writeHead(statuses.shift() ?? 503).end());
    expect(await (await tripped(service.url)).rest()).toEqual(["error 1", "error 1", "error 1"]);
    expect(await (await tripped(service.url, { breaker: false })).rest()).toEqual(["error 1", "error 1", "error 1"]);
  });

  test("failures among calls that overlap are not in a row", async () => {
    const s = await openScheduler(kind);
    const calls = [];
    s.script("job", {
      breaker: { key: "service" },
      run: () => new Promise((succeed, fail) => calls.push({ succeed, fail })),
    });
    await s.start();
    await s.enqueue(Array(12).fill({ script_id: "job" }));
    await expect.poll(() => calls.length).toBe(12);
    for (const [index, { succeed, fail }] of calls.entries()) {
      if (index % 2) succeed();
      else fail(new TransientError("busy"));
      await expect.poll(() => s.engine.running).toBe(11 - index);
    }
    expect((await s.breakers.list()).items).toEqual([]);
  });

  test("a manual run that was paused still ignores the window", async () => {
    const s = await openScheduler(kind);
    s.script("job", {
      breaker: { key: "service", failures: 1 },
      run: ({ schedule_key }) => schedule_key ?? Promise.reject(new TransientError("down")),
    });
    await s.schedule({ key: "job", script_id: "job", cron: "0 2 * * *", window_start: "01:00", window_end: "03:00" });
    await s.start();
    await s.enqueue({ script_id: "job" });
    await s.clock.settle();
    await s.schedules.run("job");
    await s.clock.advance("5m");
    expect(await s.runs.get(2)).toMatchObject({ status: "success", started_at: "2027-01-15T11:00:30.000Z" });
  });

  test("a steps run pauses at the blocked step, and its schedule skips meanwhile", async () => {
    let status = 503;
    const service = await startHttp((response) => response.writeHead(status).end());
    const s = await openScheduler(kind);
    let prepared = 0;
    s.script("prepare", ({ log }) => log(`prepared ${++prepared}`));
    await s.scripts.create({
      id: "call",
      type: "http",
      url: service.url,
      breaker: { failures: 1, cooldown_seconds: 150 },
    });
    await s.scripts.create({ id: "both", type: "steps", steps: [{ run: "prepare" }, { run: "call" }] });
    await s.schedule({ key: "job", script_id: "both", every: "1m" });
    await s.start();
    await s.enqueue({ script_id: "call" });
    await s.clock.advance("2m");
    expect(await s.outline({ schedule_id: "job" })).toEqual(["11:01:00 paused", "11:02:00 skipped overlap"]);
    status = 200;
    await s.clock.advance("30s");
    expect(await s.runs.get(2)).toMatchObject({ status: "success", attempt: 1 });
    expect(prepared).toBe(1);
    expect(await s.log(2)).toContain("prepared 1");
    expect((await s.schedules.events("job")).items.map((event) => event.type)).toContain("paused");
  });
});
