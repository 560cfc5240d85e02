import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { dumpOf } from "../http/things.ts";
import { freshDatabase, queryPostgres } from "../support/databases.ts";
import { ROOT } from "../support/markdown.ts";
import { HANGING, openScheduler } from "../support/scheduler.ts";
import { shell } from "../support/shell.ts";

// In this process the shop gets the source, which is loaded already. Its own processes get the build.
vi.mock("tickwell", () => import("../../src/executors/script-api.ts"));

const SHOP = join(ROOT, "examples/shop");

async function listening(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The shop's database, and services that note every call. A test may take over the answer to some. */
async function surroundings(now = Date.now) {
  const database = await freshDatabase("postgres");
  await queryPostgres(database, readFileSync(join(SHOP, "schema.sql"), "utf8"));
  const calls = [];
  const rules: { fits(call): boolean; take(response: ServerResponse): void }[] = [];
  const url = await listening(async (request, response) => {
    const call = { path: request.url, key: request.headers["idempotency-key"], at: now(), ...(await json(request)) };
    calls.push(call);
    const index = rules.findIndex(({ fits }) => fits(call));
    if (index < 0) response.end();
    else rules.splice(index, 1)[0].take(response);
  });
  for (const [name, value] of Object.entries({ DATABASE_URL: database, SERVICES_URL: url, STAFF_PASSWORD: "secret" }))
    vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.resetModules();
  const [{ pool }, { work }, { shop }] = [
    await import("../../examples/shop/database.ts"),
    await import("../../examples/shop/jobs.ts"),
    await import("../../examples/shop/routes.ts"),
  ];
  onTestFinished(() => pool.end());
  return {
    database,
    calls,
    work,
    shop,
    to: (path: string) => calls.filter((call) => call.path === path),
    /** The unanswered response to the next call that fits. */
    hold: (fits) => new Promise<ServerResponse>((take) => rules.push({ fits, take })),
  };
}

async function signIn(home: string) {
  const body = new URLSearchParams({ name: "ann", password: "secret" });
  const { headers } = await fetch(`${home}/login`, { method: "POST", body, redirect: "manual" });
  const cookie = String(headers.get("set-cookie")).split(";")[0];
  return async (path: string, sent?: object) => {
    const response = await fetch(home + path, {
      method: sent ? "POST" : "GET",
      body: JSON.stringify(sent),
      headers: { cookie },
    });
    const text = await response.text();
    expect(response.ok, text).toBe(true);
    return text.startsWith("{") ? JSON.parse(text) : text;
  };
}

test("it compiles under strict TypeScript, and a misspelt script or a wrong param doesn't", async () => {
  expect(await shell("node node_modules/typescript-native/bin/tsc -p tests/examples", ROOT)).toBe("");
});

test("on the test clock, with a web process and two workers", async () => {
  const { database, work, shop, to, hold } = await surroundings(() => web.clock.now());
  const web = await openScheduler("postgres", { database, now: "2027-01-15T01:58:00Z" });
  const { clock } = web;
  const home = await listening(shop(web));
  const ask = await signIn(home);
  const customers = Array.from({ length: 12 }, (_, index) => `customer-${index + 10}`);
  const [leaver] = customers;
  const signUp = (customer: string) => ask("/join", { customer, email: `${customer}@example.com` });
  const edit = (body: string) => ask("/edit", { customer: leaver, document: "private-plan", body });

  // Many edits give one job, and those made during it give one more.
  await signUp(leaver);
  for (const body of ["a", "b", "c"]) await edit(body);
  const indexing = hold(({ path }) => path === "/search");
  for (const instance_id of ["one", "two"]) await work(await web.another({ instance_id }));
  const first = await indexing;
  for (const body of ["d", "e"]) await edit(body);
  await clock.advance("2s", HANGING);
  expect(to("/search")).toHaveLength(1);
  first.end();
  await clock.advance("2s");
  expect(to("/search").map(({ body }) => body)).toEqual(["c", "e"]);

  // One 429 holds back every push, on both workers, and costs no attempt.
  void hold(({ path }) => path === "/partner").then((response) =>
    response.writeHead(429, { "retry-after": "20" }).end(),
  );
  const refused = await signUp(customers[1]);
  await clock.settle();
  const refused_at = clock.now();
  for (const customer of customers.slice(2)) await signUp(customer);
  await clock.advance("21s");
  expect(
    to("/partner")
      .slice(2)
      .map(({ at }) => at - refused_at),
  ).toEqual(Array(11).fill(20_000));
  expect(await web.runs.wait(refused)).toMatchObject({ attempt: 1, result: { pushed: customers[1] } });

  // The nightly tick bills five a second, and reports once all have ended.
  void hold(({ customer, day }) => day && customer === customers[3]).then((response) => response.writeHead(402).end());
  await clock.advance(Date.parse("2027-01-15T02:00:00.500Z") - clock.now());
  const billing = async () => (await ask("/admin/jobs/api/v1/runs?schedule_id=billing")).items[0];
  expect(await billing()).toMatchObject({ waiting_for: "children", progress: { done: 5, total: 12 } });
  expect(to("/reports")).toEqual([]);
  await clock.advance("5s");
  const starts = to("/invoices").map(({ at }) => at);
  expect(
    to("/invoices")
      .map(({ customer }) => customer)
      .sort(),
  ).toEqual(customers);
  expect(starts.filter((at, index) => at - starts[index - 5] < 1000)).toEqual([]);
  expect(to("/reports")).toMatchObject([{ day: "2027-01-15", succeeded: 11, failed: 1 }]);
  expect(await billing()).toMatchObject({ status: "success" });

  // The console is behind the shop's sign-in, and records its names.
  expect((await fetch(`${home}/admin/jobs/`)).status).toBe(401);
  expect(await ask("/admin/jobs/")).toContain('<base href="/admin/jobs/"');
  await ask("/admin/jobs/api/v1/schedules/billing/pause", {});
  expect((await web.changes.list()).items[0]).toMatchObject({ action: "pause", actor: "ann" });

  // A customer leaves while their purchase sleeps.
  await ask("/buy", { customer: leaver, email: "private@example.com", cents: 900 });
  await clock.settle();
  expect(await dumpOf(web)).toMatch(/private@example/);
  expect(await ask("/leave", { customer: leaver })).toMatchObject({ runs: 5, unfinished: 0 });
  expect(await dumpOf(web)).not.toContain("private");
  await clock.jump("25h");
  expect(to("/mail")).toHaveLength(1);
});

test("purchases go through five deploys with each effect once, and a kill -9 repeats no finished step", async () => {
  const { database, work, calls, hold } = await surroundings();
  // Compiled once, since a TypeScript loader would double the cost of each start.
  const [outdir, tickwell] = [join(ROOT, "node_modules/.cache/shop"), join(ROOT, "dist/index.js")];
  await build({
    entryPoints: [join(SHOP, "web.ts"), join(SHOP, "worker.ts")],
    bundle: true,
    format: "esm",
    packages: "external",
    alias: { tickwell },
    external: [tickwell],
    outdir,
    outExtension: { ".js": ".mjs" },
  });
  async function launch(file: string, name: string, ready: RegExp) {
    const child = spawn(process.execPath, [join(outdir, file), name], {
      env: { ...process.env, PORT: "0" },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const exit = once(child, "exit");
    let output = "";
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (data) => {
        output += data;
      });
    const says = (words: RegExp) => expect.poll(() => output).toMatch(words);
    await says(ready);
    return { child, exit, says, output };
  }
  const workers = new Map();
  let launched = 0;
  async function addWorker() {
    const name = `worker-${++launched}`;
    workers.set(name, await launch("worker.mjs", name, /Working/));
  }
  const [web] = await Promise.all([launch("web.mjs", "", /login/), addWorker(), addWorker()]);
  const ask = await signIn(/http:[^\s]+(?=\/login)/.exec(web.output)[0]);
  const runOf = (id: number) => ask(`/admin/jobs/api/v1/runs/${id}`);

  /** Gives the worker that is in the middle of a new purchase's call to this service. */
  async function buy(email: string, path: string) {
    const held = hold((call) => call.email === email && call.path === path);
    const { id } = await ask("/buy", { customer: email, email, cents: 900 });
    const response = await held;
    const { instance } = await runOf(id);
    const worker = workers.get(instance);
    workers.delete(instance);
    return { id, response, worker, instance };
  }

  const emails = [1, 2, 3, 4, 5].map((number) => `${number}@example.com`);
  for (const [index, email] of emails.entries()) {
    const path = index % 2 === 0 ? "/charges" : "/mail";
    const { id, response, worker, instance } = await buy(email, path);
    worker.child.kill("SIGTERM");
    await worker.says(/Stopping/);
    response.end();
    expect(await Promise.all([worker.exit, addWorker()])).toEqual([[0, null], undefined]);
    await expect.poll(async () => (await runOf(id)).steps).toHaveLength(3);
    // The worker that was stopping began no further step.
    if (path === "/charges") expect((await runOf(id)).instance).not.toBe(instance);
  }
  const killed = await buy("killed@example.com", "/mail");
  killed.worker.child.kill("SIGKILL");
  for (const { child } of [web, ...workers.values()]) child.kill("SIGTERM");
  await Promise.all([killed.worker, web, ...workers.values()].map(({ exit }) => exit));

  // The day passes on the test clock, and so does the lease of the worker that was killed.
  const s = await openScheduler("postgres", { database, now: Date.now(), lease_seconds: 600 });
  await work(s);
  await s.clock.advance("15m");
  const effects = (email: string) =>
    calls.filter((call) => call.email === email).map((call) => call.subject ?? "charge");
  for (const email of emails) expect(effects(email)).toEqual(["charge", "Your receipt"]);
  await s.clock.jump("1d");
  await s.clock.advance("5s");
  for (const email of emails) expect(effects(email)).toEqual(["charge", "Your receipt", "How was it?"]);
  // The step that was under way is in doubt. It is sent again with the same key, since the script is idempotent.
  expect(effects("killed@example.com")).toEqual(["charge", "Your receipt", "Your receipt", "How was it?"]);
  expect(new Set(calls.filter(({ email }) => email).map(({ key }) => key)).size).toBe(18);
  const runs = await s.history({ script_id: "purchase" });
  expect(runs.map(({ status, attempt }) => `${status} ${attempt}`)).toEqual([
    ...Array(5).fill("success 1"),
    "success 2",
  ]);
});
