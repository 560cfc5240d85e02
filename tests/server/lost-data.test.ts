import { execFileSync } from "node:child_process";
import { existsSync, renameSync, rmSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DataFolder } from "../../src/server/data-folder.ts";
import { getMeta, setMeta } from "../../src/store/cluster/meta.ts";
import { backUp } from "../../src/store/sqlite/backup.ts";
import { openStore } from "../../src/store/store.ts";
import { freshDatabase, queryPostgres, scratch } from "../support/databases.ts";
import { spawnServer, startServer } from "../support/server.ts";

const JOB = { name: "job", cron: "0 0 29 2 *", command: "true" };

test("a server whose data folder is gone acknowledges nothing, says why, and can be stopped", async () => {
  const server = await startServer();
  const ready = async () => (await fetch(new URL("/readyz", server.url))).json();
  renameSync(server.data_dir, `${server.data_dir}.away`);
  expect(await ready()).toMatchObject({ ready: false, database_problem: { code: "deleted" } });
  renameSync(`${server.data_dir}.away`, server.data_dir);
  await server.api("/schedules", JOB);

  rmSync(server.data_dir, { recursive: true });
  await expect(server.api("/schedules", JOB)).rejects.toThrow("503");
  expect(JSON.stringify(await ready())).not.toContain(server.folder);
  await expect.poll(server.output).toContain("Its file was deleted or replaced");
  await server.kill();
});

test("a folder that has held data refuses to start empty, until it is told to", async () => {
  const { folder, data_dir, kill } = await startServer();
  await kill("SIGKILL");
  const file = join(data_dir, "tickwell.db");
  truncateSync(file);
  const refused = spawnServer({ folder });
  expect(await refused.exited).not.toBe(0);
  expect(refused.output()).toContain("held data, and is now missing or empty");
  // The log may be all that is left to recover from.
  expect(statSync(`${file}-wal`).size).toBeGreaterThan(0);
  await expect(openStore(file)).rejects.toThrow("cut to 0 bytes");
  expect(() => backUp(file, join(folder, "copy.db"), true)).toThrow("There is no database");

  const data = new DataFolder(data_dir);
  rmSync(file);
  expect(() => data.refuseEmptyStart(file)).toThrow("missing or empty");
  data.refuseEmptyStart(join(scratch(), "another.db"));
  data.rememberDatabase("postgres://db/jobs");
  expect(() => data.refuseEmptyStart(file)).toThrow("kept its data in PostgreSQL");
  rmSync(join(data_dir, "database"));
  await startServer({ folder });
  expect(existsSync(file)).toBe(true);
});

test("a dropped PostgreSQL schema doesn't start as a fresh installation", async () => {
  const database = await freshDatabase("postgres");
  const { folder, data_dir, kill } = await startServer({ database });
  await kill("SIGKILL");
  await queryPostgres(database, "drop schema tickwell cascade");
  const refused = spawnServer({ folder, database });
  expect(await refused.exited).not.toBe(0);
  expect(refused.output()).toContain(`To start anew, delete ${join(data_dir, "schema")}`);
  // So a backup can still be restored into it.
  expect((await queryPostgres(database, "select from pg_namespace where nspname = 'tickwell'")).rowCount).toBe(0);

  const data = new DataFolder(data_dir);
  expect(data.refusalIfUnused({ database: `${database}?sslmode=disable`, schema: "tickwell" })).toBeDefined();
  expect(data.refusalIfUnused({ database, schema: "another" })).toBeUndefined();
});

async function served() {
  const path = await freshDatabase("sqlite");
  await (await openStore(path)).driver.close();
  const store = await openStore(path);
  onTestFinished(() => store.driver.close());
  await setMeta(store, "key", "value");
  return { path, store };
}

// Another process does the damage: closing a descriptor here would drop this process's locks on the file.
test.each([
  ["emptied", ': > "$0"'],
  ["malformed", 'truncate -s 10000 "$0"'],
  ["malformed", 'yes | head -c 65536 | dd of="$0" bs=4096 seek=3 conv=notrunc'],
  ["deleted", 'rm "$0-wal"'],
  ["deleted", 'cp "$0" "$0.new" && mv "$0.new" "$0"'],
])("an open database is %s after %s, and takes no more writes", async (problem, damage) => {
  const { path, store } = await served();
  execFileSync("sh", ["-c", damage, path], { stdio: "ignore" });
  await expect(setMeta(store, "key", "lost")).rejects.toMatchObject({ code: "database_unavailable" });
  expect(store.driver.problem()).toBe(problem);
});

test("another program's checkpoint is no damage", async () => {
  const { path, store } = await served();
  const script =
    'new (require("better-sqlite3"))(process.argv[1]).exec("vacuum; pragma wal_checkpoint(truncate)").close()';
  execFileSync(process.execPath, ["-e", script, path]);
  expect([await getMeta(store, "key"), store.driver.problem()]).toEqual(["value", null]);
});

test("a full database is a problem, though it still answers reads", async () => {
  const { store } = await served();
  await store.connection.query("pragma max_page_count = 1", []);
  await expect(setMeta(store, "big", "x".repeat(1e6))).rejects.toThrow("full");
  expect([await getMeta(store, "key"), store.driver.problem()]).toEqual(["value", "full"]);
});
