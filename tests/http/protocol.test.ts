import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROUTES } from "../../src/http/routes/index.ts";
import { listen } from "../../src/http/server.ts";
import { ENGINES, freshDatabase } from "../support/databases.ts";
import { program } from "../support/debian.ts";
import { ADMIN_TOKEN, client, openApi, serve } from "../support/http-api.ts";
import { gate, openScheduler } from "../support/scheduler.ts";
import { startWire } from "../support/wire.ts";

const JOB = { key: "job", script_id: "job", cron: "0 0 * * *" };

test("by curl alone: create, run, read the log, edit, see the change, delete and restore", async () => {
  const { url, scheduler } = await openApi("sqlite");
  const curl = async (path: string, ...more: string[]) => {
    const common = ["-sS", "--fail", "--noproxy", "*", "-H", `Authorization: Bearer ${ADMIN_TOKEN}`];
    return (await promisify(execFile)(program("curl", "curl"), [...common, ...more, `${url}/api/v1${path}`])).stdout;
  };
  const json = async (...args: Parameters<typeof curl>) => JSON.parse(await curl(...args));

  const created = await json("/schedules", "-d", '{"key": "hello", "cron": "30 2 * * *", "command": "echo hello"}');
  expect(created.next_at).toBe("2027-01-16T02:30:00.000Z");
  const run = await json("/schedules/hello/run", "-X", "POST");
  await scheduler.clock.settle();
  expect(await curl(`/runs/${run.id}/log?follow`)).toBe("hello\n");
  await curl("/schedules/hello", "-X", "PATCH", "-d", '{"command": "echo bye"}');
  expect((await json("/schedules/hello/changes")).items[0]).toMatchObject({
    actor: "admin",
    action: "edit",
    fields: [{ field: "command", old: "echo hello", new: "echo bye" }],
  });
  expect((await json("/schedules/hello", "-X", "DELETE")).state).toBe("deleted");
  expect((await json("/schedules/hello/restore", "-X", "POST")).state).toBe("inactive");
});

test("the preview route gives every known timing its ticks", async () => {
  const api = await serve(await openScheduler("sqlite"));
  const cases = JSON.parse(readFileSync(new URL("../timing/fixtures/cases.json", import.meta.url), "utf8"));
  expect(cases.length).toBeGreaterThan(100);
  for (const { name, timing, expected, catch_up, refused } of cases) {
    const { status, body } = await api.send("POST /schedules/preview", { ...timing, count: expected?.length });
    expect(status, name).toBe(refused ? 422 : 200);
    expect(body.preview?.map(Date.parse), name).toEqual(expected?.map(Date.parse));
    if (catch_up) expect(body.catch_up.map(Date.parse), name).toEqual(catch_up.map(Date.parse));
  }
});

test("a slash at the end of a path changes nothing", async () => {
  const { outcome } = await openApi("sqlite");
  expect(await outcome("POST /schedules/", JOB)).toBe("201");
  for (const path of ["/schedules/", "/schedules/job/", "/runs/?limit=1", "/scripts/", "/scripts/tickwell/cleanup"])
    expect(await outcome(`GET ${path}`), path).toBe("200");
});

describe("problems", () => {
  test("name the field, in the language asked for", async () => {
    const api = await openApi("sqlite");
    const ask = (language: string) =>
      api.send("POST /schedules", { ...JOB, comnent: "" }, { "accept-language": language });
    const { headers, body } = await ask("de, ru;q=0.3, en-GB;q=0.8");
    expect(headers.get("content-type")).toContain("application/problem+json");
    expect(body).toEqual({
      type: "about:blank",
      title: "Unprocessable Entity",
      status: 422,
      code: "invalid",
      detail: 'comnent: Unknown field. Did you mean "comment"?',
      errors: [{ field: "comnent", message: 'Unknown field. Did you mean "comment"?' }],
    });
    expect((await ask("ru-RU,en;q=0.9")).body.errors[0].message).toContain("Неизвестное поле");
    expect((await ask("ru;q=0")).headers.get("content-language")).toBe("en");
  });

  test("cover what never reaches an operation", async () => {
    const { outcome, stranger } = await openApi("sqlite");
    expect(await outcome("POST /schedules", "{key: job}")).toBe("400 bad_json");
    expect(await outcome("POST /schedules", "key=job", { "content-type": "text/plain" })).toBe("400 bad_json");
    expect(await outcome("POST /schedules", Buffer.from('{"name":"\xff"}', "latin1"))).toBe("400 bad_json");
    expect(await outcome("POST /schedules", `\ufeff${JSON.stringify(JOB)}`)).toBe("201");
    expect(await outcome("POST /schedules/job/pause", "")).toBe("200");
    expect(await outcome("POST /schedules/job/resume", { force: true })).toBe("422 force");
    expect(await outcome("GET /schedules/job?full=1")).toBe("422 full");
    expect(await outcome("GET /schedules?limit=1&limit=2")).toBe("422 limit");
    expect(await outcome("GET /schedules?__proto__=1")).toBe("422 __proto__");
    expect(await outcome("POST /runs", '{"script_id":"job","params":{"__proto__":1}}')).toBe("422 params.__proto__");
    expect(await outcome("GET /schedules", undefined, { "x-id-format": "guid" })).toBe("422 x-id-format");
    expect(await outcome("GET /schedules/100%")).toBe("400 bad_url");
    expect(await outcome("GET /schedule")).toBe("404 not_found");
    expect(await outcome("PUT /schedules/job", {})).toBe("404 not_found");
    expect(await stranger.outcome("POST /schedules", "{")).toBe("401 unauthorized");
  });

  test("a body past 1 MiB is refused before it is sent", async () => {
    const { url, outcome } = await openApi("sqlite");
    const headers = ["-H", `Authorization: Bearer ${ADMIN_TOKEN}`, "-H", `Content-Length: ${2 ** 20 + 1}`];
    const args = ["-s", "--noproxy", "*", ...headers, "-d", "", `${url}/api/v1/schedules`];
    const { stdout } = await promisify(execFile)(program("curl", "curl"), args);
    expect(JSON.parse(stdout)).toMatchObject({ status: 413, detail: "A request is limited to 1 MiB." });
    expect(await outcome("POST /schedules", JSON.stringify(JOB).padEnd(2 ** 20))).toBe("201");
  });

  test("a database outage is 503, and ends by itself", async () => {
    const wire = await startWire(await freshDatabase("postgres"));
    onTestFinished(wire.close);
    const api = await serve(await openScheduler("postgres", { database: wire.url }));
    wire.setDown(true);
    expect(await api.outcome("GET /schedules")).toBe("503 database_unavailable");
    expect(await api.stranger.send("GET //readyz")).toMatchObject({ status: 503, body: { database: false } });
    expect((await api.stranger.send("GET /session")).body.detail).toBe(
      "The database is unavailable, and the server's log says why. Try again shortly.",
    );
    expect(await api.stranger.outcome("GET //healthz")).toBe("200");
    wire.setDown(false);
    await expect.poll(() => api.outcome("GET /schedules")).toBe("200");
  });
});

test.each(ENGINES)("v2 shows UUIDs for every id, and leaves users' data alone (%s)", async (kind) => {
  const api = await openApi(kind);
  const held = gate();
  api.scheduler.script("held", held.run);
  const params = { id: 1, run_id: 1, schedule_id: 1, last_run: { id: 1 } };
  const schedule = await api.ok("POST /schedules", { key: "s", script_id: "held", every: "1m", params });
  const first = await api.ok("POST /schedules/s/run");
  await api.scheduler.clock.advance("1m", { wait: false });

  const { items } = await api.ok(`GET //api/v2/runs?schedule_id=${schedule.uuid}`);
  expect(items[0]).toMatchObject({ id: items[0].uuid, schedule_id: schedule.uuid, blocked_by: first.uuid, params });
  const snapshot = await api.ok(`GET //api/v2/schedules/${schedule.id}`);
  expect(snapshot).toMatchObject({ id: schedule.uuid, active_run: { id: first.uuid }, params });
  expect(await api.ok(`GET /schedules/${schedule.uuid}`, undefined, { "x-id-format": "UUID" })).toEqual(snapshot);
  expect((await api.ok("GET //api/v2/schedules/s/events")).items.at(-1).run_id).toBe(first.uuid);
  expect((await api.ok("GET //api/v2/schedules/s/changes")).items).toMatchObject([
    { schedule_id: schedule.uuid, run_id: first.uuid },
    { schedule_id: schedule.uuid, run_id: null },
  ]);
  expect(await api.ok(`GET /runs/${first.uuid}`)).toMatchObject({ id: first.id, schedule_id: schedule.id });
});

test("a path takes any key or script id", async () => {
  const api = await openApi("sqlite");
  for (const name of ["reports/daily.v2", "50% ?#;+ 🦔", `${"我".repeat(250)}/a.js`, "preview"]) {
    await api.ok("POST /schedules", { ...JOB, key: name });
    await api.ok("POST /scripts", { id: name, type: "shell", command: "true" });
    expect((await api.ok(`POST /schedules/${encodeURIComponent(name)}/pause`)).key).toBe(name);
    expect((await api.ok(`GET /schedules/${encodeURIComponent(name)}`)).key).toBe(name);
    expect((await api.ok(`PATCH /scripts/${encodeURIComponent(name)}`, { title: "T" })).id).toBe(name);
  }
  expect((await api.ok("GET /scripts/reports/daily.v2")).title).toBe("T");
  await api.ok("PUT /scripts/reports/daily.v2", { type: "shell", command: "false" });
  expect((await api.ok("GET /scripts/reports/daily.v2")).title).toBe(null);
});

test("OpenAPI is open to all, and describes every route with references that resolve", async () => {
  const { stranger } = await openApi("sqlite");
  const described = await stranger.ok("GET //api/openapi.json");
  const operations = Object.values(described.paths).flatMap((methods) => Object.values(methods as object));
  expect(new Set(operations.map((operation) => operation.operationId)).size).toBe(ROUTES.length);
  for (const [, target = ""] of JSON.stringify(described).matchAll(/"\$ref":"(.*?)"/g))
    expect(described.components.schemas, target).toHaveProperty(target.replace("#/components/schemas/", ""));
  expect(described.components.schemas.Run.properties.id.type).toBe("integer");
  const v2 = await stranger.ok("GET //api/v2/openapi.json");
  expect(v2.components.schemas.Run.properties.id).toEqual({ type: "string", format: "uuid" });
  expect(v2.paths["/api/v2/runs"].post.requestBody.required).toBe(true);
});

test("ready means started, with every loop turning", async () => {
  const scheduler = await openScheduler("sqlite");
  const { stranger } = await serve(scheduler);
  expect(await stranger.send("GET //readyz")).toMatchObject({ status: 503, body: { state: "new" } });
  // A server listens before its start is over, and the rest of that can still fail.
  await scheduler.engine.start(undefined, async () => {
    expect(await stranger.send("GET //readyz")).toMatchObject({ status: 503, body: { database: true } });
  });
  await scheduler.clock.settle();
  expect(await stranger.send("GET //readyz")).toMatchObject({ status: 200, body: { ready: true, database: true } });
  await scheduler.engine.loops.find((loop) => loop.name === "watchdog")?.stop();
  await scheduler.clock.advance("1m");
  const { status, body } = await stranger.send("GET //readyz");
  expect(status).toBe(503);
  expect(body.loops.filter((loop: { turning: boolean }) => !loop.turning)).toEqual([
    { name: "watchdog", age_ms: 60_000, turning: false },
  ]);
});

test("a busy port is refused in plain words", async () => {
  const { url, scheduler } = await openApi("sqlite");
  const port = Number(new URL(url).port);
  await expect(listen(scheduler.engine, { host: "127.0.0.1", port })).rejects.toMatchObject({ code: "port_busy" });
  expect(scheduler.engine.cluster.address).toBe(url);
});

test("trust_proxy takes addresses, not names", async () => {
  await serve(await openScheduler("sqlite", { trust_proxy: "loopback, 10.0.0.0/8,::1" }));
  await expect(serve(await openScheduler("sqlite", { trust_proxy: "nginx" }))).rejects.toThrow(/^trust_proxy: /);
});

test("the library serves until running work has drained", async () => {
  const scheduler = await openScheduler("sqlite", { shutdown_seconds: 600 });
  const held = gate();
  scheduler.script("held", held.run);
  await scheduler.start();
  const { url, setup_url } = await scheduler.listen({ port: 0, token: "mine" });
  expect(setup_url).toMatch(`${url}/setup#`);
  await scheduler.enqueue({ script_id: "held" });
  await scheduler.clock.settle({ wait: false });
  const api = client(url, { authorization: "Bearer mine" });
  expect((await api.ok("GET /instances")).items).toMatchObject([{ http: true }]);

  const stopped = scheduler.stop();
  expect(await api.send("GET //readyz")).toMatchObject({ status: 503, body: { state: "stopping" } });
  expect((await api.ok("GET /runs")).items).toMatchObject([{ status: "running" }]);
  held.open();
  await stopped;
  await expect(scheduler.listen({ port: 0 })).rejects.toMatchObject({ code: "stopped" });
});
