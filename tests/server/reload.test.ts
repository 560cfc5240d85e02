import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Configuration } from "../../src/server/configuration.ts";
import { Reloader } from "../../src/server/files/reloader.ts";
import { Served } from "../../src/server/files/served.ts";
import { ENGINES, freshDatabase, queryPostgres, scratch } from "../support/databases.ts";
import { type Server, startServer, writeFiles } from "../support/server.ts";
import { openInstance, yamlOf } from "./support.ts";

const YEARLY = "0 0 1 1 *";
const fileOf = (keys: string, head = "name: shop") =>
  yamlOf(Object.fromEntries([...keys].map((key) => [key, YEARLY])), head);
const keysOf =
  ({ api }: Server) =>
  async () =>
    (await api("/schedules")).items.flatMap((each) => (each.owner ? each.key : [])).join("");

test.each(ENGINES)("a server on %s follows its file, its settings and its scripts", async (kind) => {
  const folder = writeFiles(scratch(), { "tickwell.yaml": fileOf("a") });
  const server = await startServer({ folder, database: await freshDatabase(kind) });
  const instance = async () => (await server.api("/instances")).items[0];
  const missing = async () => (await server.api("/schedules/a")).script_missing;
  expect(await missing()).toBe(true);
  writeFiles(folder, { "scripts/job.sh": "#!/bin/sh\n" });
  await expect.poll(missing).toBe(false);

  writeFiles(folder, { "tickwell.yaml": `${fileOf("ab")}  c: { cron: nonsense, script_id: job }\n` });
  await expect.poll(async () => (await instance()).file_errors).toMatchObject([{ file: "tickwell.yaml", line: 5 }]);
  await expect.poll(server.output).toContain("the last good set keeps running");
  expect(await keysOf(server)()).toBe("a");

  const head = "name: shop\ninclude: more.yaml\nsettings: { concurrency: 7, shutdown_seconds: 1 }";
  writeFiles(folder, { "more.yaml": fileOf("c", ""), "tickwell.yaml": fileOf("ab", head) });
  await expect.poll(instance).toMatchObject({ concurrency: 7, file_errors: [] });
  await expect.poll(server.output).toContain("These settings need a restart: shutdown_seconds.");
  writeFiles(folder, { "more.yaml": fileOf("cd", "") });
  await expect.poll(keysOf(server)).toBe("abcd");

  writeFiles(folder, { "tickwell.yaml": fileOf("b") });
  server.kill("SIGHUP");
  await expect.poll(keysOf(server)).toBe("b");
});

test("a failed rollout is undone by the pod that is left, even after a database outage", async () => {
  const database = await freshDatabase("postgres");
  const pod = (keys: string) =>
    startServer({ database, folder: writeFiles(scratch(), { "tickwell.yaml": fileOf(keys) }) });
  const old = await pod("a");
  const fresh = await pod("b");
  expect(await keysOf(old)()).toBe("b");

  await queryPostgres(database, "alter table tickwell.file_versions rename to away");
  await fresh.kill();
  await expect.poll(old.output).toContain("file_versions");
  await queryPostgres(database, "alter table tickwell.away rename to file_versions");
  await expect.poll(keysOf(old)).toBe("a");
});

/** A reloader in this process, so that a test can act at the very moment when a file has been read. */
async function follow(folder: string) {
  const app = await openInstance("sqlite");
  const configuration = new Configuration([join(folder, "tickwell.yaml")], { log_level: "silent" }, {});
  const served = new Served(app.engine, configuration, { ...app.engine.cluster.settings, database: app.database });
  const reloader = new Reloader(app.engine, configuration, served);
  await reloader.load(await configuration.read(), Date.now());
  onTestFinished(() => reloader.stop());
  const read = configuration.read.bind(configuration);
  /** `finish` runs a moment after the reloader has seen the unfinished state, and has had its chance to act. */
  const afterNextReading = (finish: () => void) =>
    vi.spyOn(configuration, "read").mockImplementationOnce(() => read().finally(() => setTimeout(finish, 100)));
  reloader.start();
  const actions = async () => (await app.changes.list()).items.map((change) => change.action);
  return { ...app, afterNextReading, actions };
}

test.each([
  ["cut between two schedules", fileOf("a")],
  ["cut inside a command", `${fileOf("a")}  b:\n    cron: "${YEARLY}"\n    command: rm -r`],
  ["empty", ""],
])("a file that is %s in the middle of a save changes nothing", async (_, half) => {
  const whole = `${fileOf("a")}  b:\n    cron: "${YEARLY}"\n    command: rm -r cache\n`;
  const folder = writeFiles(scratch(), { "tickwell.yaml": whole });
  const app = await follow(folder);
  app.afterNextReading(() => writeFiles(folder, { "tickwell.yaml": `${whole}  c: { every: 9d, script_id: job }\n` }));
  writeFiles(folder, { "tickwell.yaml": half });
  await expect.poll(app.owned).toHaveLength(3);
  expect(await app.actions()).toEqual(["create", "create", "create"]);
});

test("a swap of links, as in a ConfigMap, is seen, and its gap deletes nothing", async () => {
  const folder = writeFiles(scratch(), { "..1/tickwell.yaml": fileOf("ab"), "..2/tickwell.yaml": fileOf("bc") });
  symlinkSync("..1", join(folder, "..data"));
  symlinkSync("..data/tickwell.yaml", join(folder, "tickwell.yaml"));
  const app = await follow(folder);
  app.afterNextReading(() => {
    symlinkSync("..2", join(folder, "..next"));
    renameSync(join(folder, "..next"), join(folder, "..data"));
  });
  rmSync(join(folder, "..1"), { recursive: true });
  await expect.poll(app.crons).toEqual({ b: YEARLY, c: YEARLY });
  expect(await app.actions()).toEqual(["create", "delete", "create", "create"]);
});
