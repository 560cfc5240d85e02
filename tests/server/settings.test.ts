import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { resolveSettings } from "../../src/model/cluster/settings.ts";
import { Configuration } from "../../src/server/configuration.ts";
import { findLocalServer, registerLocalServer } from "../../src/server/local-servers.ts";
import { locateDatabase } from "../../src/server/locate-database.ts";
import { describeDatabase } from "../../src/server/reports.ts";
import { givenSettings, settingFromText, settingsFromEnvironment } from "../../src/server/settings.ts";
import { scratch } from "../support/databases.ts";
import { writeFiles } from "../support/server.ts";

afterEach(() => void vi.unstubAllEnvs());

async function settingsOf(files: string[], flags = {}) {
  const configuration = new Configuration(files, givenSettings(flags), {});
  return configuration.settingsOf(await configuration.read());
}

test.each([
  ["port", " 8080 ", 8080],
  ["http", "OFF", false],
  ["scheduling", "1", true],
  ["labels", "gpu, eu,", ["gpu", "eu"]],
  ["trust_proxy", "true", true],
  ["trust_proxy", "10.0.0.0/8", "10.0.0.0/8"],
  ["instance_id", "007", "007"],
  ["log_level", "DEBUG", "debug"],
  ["retry", '{"retry_limit": 3}', { retry_limit: 3 }],
] as const)("%s is read from %j", (name, given, value) => {
  expect(settingFromText(name, given)).toEqual(value);
});

test.each([
  ["port", "0x50"],
  ["port", ""],
  ["concurrency", "1.5"],
  ["http", "maybe"],
  ["retry", "3"],
  ["retry", "often"],
] as const)("%s refuses %j by name", (name, given) => {
  expect(() => settingFromText(name, given)).toThrow(new RegExp(`^${name}: `));
});

test("a mistyped zone gets the nearest name", () => {
  expect(() => settingFromText("timezone", "Europe/Berln")).toThrow(
    'got "Europe/Berln". Did you mean "Europe/Berlin"?',
  );
});

test("a variable's error names the variable, and an empty one or a Kubernetes service link is passed over", () => {
  expect(() => settingsFromEnvironment({ TICKWELL_LEASE_SECONDS: "2" })).toThrow(/^TICKWELL_LEASE_SECONDS: /);
  expect(settingsFromEnvironment({ TICKWELL_HOST: "", TICKWELL_PORT: "tcp://10.0.0.1:7070" })).toEqual({});
});

test("flags win over variables, and variables over the file", async () => {
  const folder = writeFiles(scratch(), { "a.yaml": "settings: { port: 1, concurrency: 1, lease_seconds: 10 }" });
  vi.stubEnv("TICKWELL_PORT", "2").stubEnv("TICKWELL_CONCURRENCY", "2");
  const settings = await settingsOf([join(folder, "a.yaml")], { port: 3, concurrency: undefined });
  expect(settings).toMatchObject({ port: 3, concurrency: 2, lease_seconds: 10 });
});

test("the data folder follows the file, and keeps out of the system's folders", async () => {
  const folder = writeFiles(scratch(), { "a.yaml": "name: a" });
  vi.stubEnv("XDG_STATE_HOME", folder);
  expect((await settingsOf([join(folder, "a.yaml")])).database).toBe(join(folder, ".tickwell/tickwell.db"));
  expect((await settingsOf(["/etc/no-such.crontab"])).data_dir).toBe(join(folder, "tickwell/data/etc"));
  expect(await locateDatabase({ data_dir: folder })).toBe(join(folder, "tickwell.db"));
});

test("the database may be a secret, and is described without its password", async () => {
  const file = join(writeFiles(scratch(), { "a.yaml": `settings:\n  database: \${{ secrets.DB }}` }), "a.yaml");
  await expect(settingsOf([file])).rejects.toThrow("The secret DB is not set");
  vi.stubEnv("TICKWELL_SECRET_DB", "postgres://me:hunter2@db:5433/jobs?password=hunter2");
  expect(describeDatabase((await settingsOf([file])).database)).toBe("PostgreSQL at db:5433/jobs");
});

test("commands find the server of TICKWELL_DATA_DIR, else of the current folder, else the newest", async () => {
  const state = scratch();
  vi.stubEnv("XDG_STATE_HOME", state);
  expect(findLocalServer()).toBeNull();
  const servers = join(state, "tickwell/servers");
  mkdirSync(servers, { recursive: true });
  const entry = { token: "t", data_dir: "/stale", folders: [process.cwd()], pid: process.pid, started_at: Date.now() };
  const entries = {
    gone: { ...entry, pid: 2 ** 30 },
    rebooted: { ...entry, started_at: 0 },
    older: { ...entry, data_dir: "/older", folders: [], started_at: Date.now() - 1000 },
  };
  for (const [name, each] of Object.entries(entries))
    writeFileSync(join(servers, `${name}.json`), JSON.stringify(each));
  writeFileSync(join(servers, "torn.json"), "{");

  const withdraw = registerLocalServer({ url: "u", token: "t", data_dir: "/here" }, [process.cwd()]);
  registerLocalServer({ url: "u", token: "t", data_dir: "/newest" }, []);
  expect(findLocalServer()).toEqual({ url: "u", token: "t", data_dir: "/here" });
  withdraw();
  expect(findLocalServer()?.data_dir).toBe("/newest");
  vi.stubEnv("TICKWELL_DATA_DIR", "/older");
  expect(findLocalServer()?.data_dir).toBe("/older");
  const own = String(readdirSync(servers).find((name) => /^[0-9a-f]{16}\./.test(name)));
  expect(statSync(join(servers, own)).mode & 0o777).toBe(0o600);
});

test("jobs are kept by default, except in Kubernetes", () => {
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
  expect(resolveSettings({}).keep_jobs).toBe(true);
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  expect([resolveSettings({}).keep_jobs, resolveSettings({ keep_jobs: true }).keep_jobs]).toEqual([false, true]);
});
