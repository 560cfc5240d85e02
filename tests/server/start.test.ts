import { once } from "node:events";
import { cpSync, existsSync, readdirSync, statSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { freshDatabase, queryPostgres, scratch } from "../support/databases.ts";
import { freePort } from "../support/ports.ts";
import { type ServerOptions, spawnServer, startServer, writeFiles } from "../support/server.ts";

const JOB = 'schedules:\n  a: { cron: "0 0 1 1 *", command: "true" }\n';

/** What a start that must be refused says. It leaves its folder as it was. */
async function refusal(files: Record<string, string>, options: ServerOptions = {}) {
  const folder = writeFiles(scratch(), files);
  const before = readdirSync(folder);
  const server = spawnServer({ folder, ...options });
  expect(await server.exited).toBeGreaterThan(0);
  expect(server.output()).not.toMatch(/^\s+at /m);
  expect(readdirSync(folder)).toEqual(before);
  return server.output();
}

async function hasSchema(database: string) {
  return (await queryPostgres(database, "select from pg_namespace where nspname = 'tickwell'")).rowCount === 1;
}

test("a bad file is refused with every error's line", async () => {
  const database = await freshDatabase("postgres");
  const bad = 'schedules:\n  a: { cron: "61 * * * *", command: x }\n  b: { evry: 5m, command: x }\n';
  const output = await refusal({ "tickwell.yaml": bad }, { database });
  expect(output).toMatch(/tickwell\.yaml:2: .*61[\s\S]*tickwell\.yaml:3: .*"every"/);
  expect(await refusal({ "tickwell.yaml": JOB }, { database })).toContain("--name");
  expect(await hasSchema(database)).toBe(false);
});

test("a script that is defined twice is refused with both places", async () => {
  const output = await refusal({ "scripts/sync.sh": "#!/bin/sh\n", "scripts/sync.ts": "export default () => {};" });
  expect(output).toMatch(/scripts\/sync\.sh and in .*scripts\/sync\.ts/);
});

test("a busy port is refused", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const { port } = other.address() as AddressInfo;
  expect(await refusal({}, { args: ["--port", String(port)] })).toContain(
    `Port ${port} on 127.0.0.1 is already in use`,
  );
});

test("an unreachable database is refused, and its password is not shown", async () => {
  const output = await refusal({}, { database: `postgres://me:hunter2@127.0.0.1:${await freePort()}/jobs` });
  expect(output).toContain("Can't use PostgreSQL");
  expect(output).not.toContain("hunter2");
});

test("the data folder is private, serves one server, and is found again from any folder", async () => {
  const home = writeFiles(scratch(), { "jobs.yaml": JOB });
  const options = { args: [join(home, "jobs.yaml")], data_dir: null };
  const first = await startServer({ ...options, folder: home });
  const modes = [first.data_dir, join(first.data_dir, "admin-token")].map((path) => statSync(path).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600]);
  const lines = first.output().trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).msg)).toEqual([
    expect.stringMatching(/^Tickwell \d.* on SQLite in \.tickwell\/tickwell\.db\.$/),
    "Loaded jobs.yaml: 1 schedule (1 new), 0 scripts.",
    expect.stringContaining(`Create the first admin: ${first.url}/setup#`),
    `Ready. The console is at ${first.url}`,
  ]);

  const samePort = { ...options, args: [...options.args, "--port", new URL(first.url).port] };
  expect(await refusal({}, samePort)).toContain(`Another Tickwell server is using the data folder ${first.data_dir}`);
  expect(await first.kill()).toBe(0);
  expect(readdirSync(join(home, ".local/state/tickwell/servers"))).toEqual([]);

  const next = await startServer({ folder: home, data_dir: null });
  expect(next.token).toBe(first.token);
  expect(next.output()).toContain("Removed 1 schedule no longer served from jobs.yaml: a.");
});

test("TICKWELL_TOKEN supplies the admin token, and a HOME that can't be written stops nothing", async () => {
  const folder = writeFiles(scratch(), { "not-a-folder": "" });
  const env = { TICKWELL_TOKEN: "a-token-of-our-own-choosing", HOME: join(folder, "not-a-folder") };
  const server = await startServer({ folder, env });
  expect((await server.api("/instances")).items).toHaveLength(1);
  expect(existsSync(join(server.data_dir, "admin-token"))).toBe(false);
  expect(server.output()).toContain("Commands won't find this server");
});

test("the quickstart runs its shell job and its script", async () => {
  const folder = scratch();
  const filter = (path: string) => !path.endsWith(".tickwell");
  cpSync(new URL("../../examples/quickstart", import.meta.url), folder, { recursive: true, filter });
  const { api, output } = await startServer({ folder });
  expect(output()).not.toContain('"warn"');
  for (const key of ["greet", "heartbeat"]) await api(`/schedules/${key}/run`, {});
  await expect.poll(output).toMatch(/heartbeat #\d+ succeeded/);
  await expect.poll(output).toMatch(/greet #\d+ succeeded/);
});
