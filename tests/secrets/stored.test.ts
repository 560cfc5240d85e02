import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dumpOf } from "../http/things.ts";
import { ENGINES, scratch } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { serve } from "../support/http-api.ts";
import { type Opened, openScheduler } from "../support/scheduler.ts";
import { writeFiles } from "../support/server.ts";

const [OLD, NEW] = ["o".repeat(32), "n".repeat(32)];
const VALUE = "hunter2-пароль";

/** The script "send" posts the secret KEY to a server that quotes it back. */
async function sending(s: Opened) {
  const hook = await startHttp((response, { body }) => response.end(`got ${body}`));
  await s.scripts.create({ id: "send", type: "http", url: hook.url, body: "${{ secrets.KEY }}" });
  /** Gives what was sent, or the run's status if nothing was. */
  return async (on = s) => {
    const { id } = await on.enqueue({ script_id: "send" });
    await on.clock.settle();
    const { status } = await on.runs.get(id);
    return status === "success" ? hook.requests.at(-1)?.body : status;
  };
}

const locked = async (s: Opened) =>
  (await s.overview()).attention.items.filter(({ kind }) => kind === "secrets_key").map(({ title }) => title);

test.each(ENGINES)("on %s, a stored secret serves the next attempt, and nothing gives it back", async (kind) => {
  const secrets_dir = scratch();
  const s = await openScheduler(kind, { secrets_key: OLD, secrets_dir });
  const api = await serve(s);
  const send = await sending(s);
  await s.schedule({ key: "own", command: 'echo "$K"', env: { K: "${{ secrets.KEY }}" }, cron: "@daily" });
  await s.start();
  expect(await send()).toBe("queued");

  await api.ok("PUT /secrets/KEY", { value: "the first value" });
  expect(await send()).toBe("the first value");
  expect(await api.ok("PUT /secrets/KEY", { value: VALUE })).toEqual({
    ...{ name: "KEY", team: null, set_by: "admin", set_at: "2027-01-15T11:00:00.000Z" },
    ...{ scripts: ["send"], schedules: ["own"], settings: [], overridden_on: [], readable: true },
  });
  expect(await send()).toBe(VALUE);
  const { id } = await s.schedules.run("own");
  await s.clock.settle();
  expect(await s.log(id)).toBe("***\n");

  const paths = ["secrets", "changes", "export", "runs", "scripts", "instances", "overview", "schedules"];
  const said = await Promise.all(paths.map((path) => api.ok(`GET /${path}`)));
  expect(JSON.stringify([said, await dumpOf(s)])).not.toMatch(/hunter2|the first value/);
  expect((await s.changes.list({ entity: "secret" })).items.map(({ action }) => action)).toEqual(["edit", "create"]);

  writeFiles(secrets_dir, { KEY: "the instance's own" });
  await s.clock.advance("1s");
  expect(await send()).toBe("the instance's own");
  expect((await s.secrets.list()).items[0]?.overridden_on).toEqual(["a"]);

  expect(await api.outcome("PUT /secrets/a%20b", { value: "x" })).toBe("422 name");
  expect(await api.outcome("PUT /secrets/KEY", { value: "" })).toBe("422 value");
  expect(await api.outcome("PUT /secrets/KEY", { value: "я".repeat(40_000) })).toBe("422 value");
  expect(await api.outcome("DELETE /secrets/KEY")).toBe("204");
  expect(await api.outcome("DELETE /secrets/KEY")).toBe("404 not_found");
});

test("a called service's report, and a timing's query, know the stored secrets", async () => {
  const s = await openScheduler("sqlite", {
    public_url: "http://127.0.0.1:1",
    connections: { default: "${{ secrets.DB }}" },
  });
  const api = await serve(s);
  const hook = await startHttp((response) => response.writeHead(202).end());
  await s.secrets.set("KEY", { value: VALUE });
  await s.secrets.set("DB", { value: join(writeFiles(scratch(), { "empty.db": "" }), "empty.db") });
  const body = { key: "${{ secrets.KEY }}", token: "${{ run.status_token }}" };
  await s.scripts.create({ id: "call", type: "http", url: hook.url, async: true, body });
  const preset = { connection: "default", sql: "select 59 as minute" };
  await s.schedule({ key: "timed", script_id: "call", kind: "query", preset });
  await s.start();
  const { id } = await s.enqueue({ script_id: "call" });
  await s.clock.settle();
  const { token } = JSON.parse(hook.requests[0].body);
  await api.bearing(token).ok(`POST /runs/${id}/status`, { status: "error", message: `bad key ${VALUE}` });
  expect((await s.runs.get(id)).error).toContain("bad key ***");
  expect((await s.secrets.list()).items[0]).toMatchObject({ name: "DB", settings: ["connections.default"] });
  expect((await s.schedules.get("timed")).next_at).toBe("2027-01-15T11:59:00.000Z");
});

test("on SQLite the key is a file, whose loss harms nothing, and which keeps the old key after a rekey", async () => {
  const folder = scratch();
  const file = join(folder, "secrets-key");
  const s = await openScheduler("sqlite", { database: join(folder, "jobs.db") });
  const send = await sending(s);
  await s.start();
  expect(existsSync(file)).toBe(false);
  await s.secrets.set("KEY", { value: VALUE });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const first = readFileSync(file, "utf8");

  renameSync(file, `${file}.away`);
  await s.clock.advance("1s");
  const before = await dumpOf(s);
  await expect(s.secrets.set("OTHER", { value: "x" })).rejects.toThrow("wrong or missing");
  await expect(s.secrets.rekey()).rejects.toThrow("wrong or missing");
  expect([await dumpOf(s), existsSync(file)]).toEqual([before, false]);
  expect([await send(), await locked(s)]).toEqual(["queued", ["a"]]);

  // As an editor on Windows saves it.
  writeFileSync(file, `\uFEFF${first.trim()}\r\n\r\n`);
  await s.clock.advance("1s");
  expect([await send(), await locked(s)]).toEqual([VALUE, []]);

  expect(await s.secrets.rekey()).toEqual({ count: 1, key_file: file });
  const [newest, ...rest] = readFileSync(file, "utf8").trim().split("\n");
  expect(rest).toEqual([first.trim()]);
  writeFileSync(file, newest);
  await s.clock.advance("1s");
  expect(await send()).toBe(VALUE);
});

test("a cluster changes its key without a gap, and an instance with the wrong one takes no such work", async () => {
  const keyless = await openScheduler("postgres");
  await expect(keyless.secrets.set("KEY", { value: VALUE })).rejects.toThrow("TICKWELL_SECRETS_KEY");
  const weak = await keyless.another({ secrets_key: "password" });
  await expect(weak.secrets.set("KEY", { value: VALUE })).rejects.toThrow("too short");

  const a = await keyless.another({ secrets_key: OLD });
  const send = await sending(a);
  await a.start();
  await a.secrets.set("KEY", { value: "the first value" });
  await expect(a.secrets.rekey()).rejects.toThrow("NEW,OLD");

  const b = await a.another({ instance_id: "b", secrets_key: `${NEW},${OLD}` });
  await b.secrets.set("KEY", { value: VALUE });
  expect(await send()).toBe(VALUE);
  await expect(b.secrets.rekey()).rejects.toThrow("has not reached a");

  const c = await a.another({ instance_id: "c", secrets_key: NEW });
  await c.start();
  expect([await send(c), await locked(b)]).toEqual([VALUE, ["c"]]);
  await a.stop();
  expect(await b.secrets.rekey()).toEqual({ count: 1, key_file: null });
  await c.clock.settle();
  expect([await send(c), await locked(c)]).toEqual([VALUE, []]);
});

test("a value that was moved to another name in the database doesn't open", async () => {
  const s = await openScheduler("sqlite");
  const send = await sending(s);
  await s.secrets.set("OTHER", { value: VALUE });
  const { store } = s.cluster;
  await store.run(store.q.updateTable("secrets").set({ name: "KEY" }));
  await s.secrets.set("THIRD", { value: "x" });
  await s.start();
  expect(await send()).toBe("error");
  expect((await s.history())[0]?.error).toContain("can't be decrypted");
});

test("a team reads its own secrets, and can't turn a shared script against the installation's", async () => {
  const s = await openScheduler("sqlite");
  const api = await serve(s);
  const hook = await startHttp();
  for (const name of ["bi", "ops"]) await s.teams.create({ name });
  const bi = api.bearing((await s.tokens.create({ name: "bi", team: "bi", permissions: ["view", "scripts"] })).token);
  const call = { type: "http", url: hook.url, body: "${{ secrets.KEY }}" } as const;
  await s.scripts.create({ id: "shared", shared: true, ...call });
  for (const team of ["bi", "ops"]) await s.scripts.create({ id: team, team, ...call });
  await s.scripts.create({ id: "both", team: "bi", type: "steps", steps: [{ run: "shared" }, { run: "bi" }] });
  await s.schedule(
    ["both", "ops"].map((id) => ({ key: id, team: id === "ops" ? id : "bi", script_id: id, cron: "@yearly" })),
  );
  await s.start();
  const sent = async (key: string) => {
    await s.schedules.run(key);
    await s.clock.settle();
    return hook.requests.splice(0).map(({ body }) => body);
  };

  await bi.ok("PUT /secrets/KEY", { value: "of bi" });
  expect(await sent("both")).toEqual(["of bi", "of bi"]);
  await s.secrets.set("KEY", { value: "of no team" });
  expect(await sent("both")).toEqual(["of no team", "of bi"]);
  await s.secrets.set("KEY", { value: "given to bi", team: "bi" });
  expect(await sent("both")).toEqual(["given to bi", "given to bi"]);
  expect(await sent("ops")).toEqual([]);
  expect(JSON.stringify(await s.schedules.why("ops"))).toContain("secret set KEY --team ops");

  await s.secrets.set("KEY", { value: "of ops", team: "ops" });
  expect((await bi.ok("GET /secrets")).items).toMatchObject([{ team: "bi", scripts: ["bi", "both", "shared"] }]);
  expect(JSON.stringify(await bi.ok("GET /changes?entity=secret")).match(/"create"/g)).toHaveLength(1);
  expect(await bi.outcome("PUT /secrets/KEY", { value: "x", team: "ops" })).toBe("422 team");
  expect(await bi.outcome("DELETE /secrets/KEY?team=ops")).toBe("404 not_found");
  expect(await bi.outcome("DELETE /secrets/KEY")).toBe("204");
  expect((await s.secrets.list()).items.map(({ team }) => team)).toEqual([null, "ops"]);
});
