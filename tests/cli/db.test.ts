import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { copyDatabase } from "../../src/store/copy.ts";
import { openStore } from "../../src/store/store.ts";
import { freshDatabase, queryPostgres, scratch } from "../support/databases.ts";
import { gate, openScheduler } from "../support/scheduler.ts";
import { startServer, writeFiles } from "../support/server.ts";
import { cliAt, LATER } from "./support.ts";

test("a backup of a busy server is private, never overwrites in silence, and can be served", async () => {
  const server = await startServer({ data_dir: null });
  const cli = cliAt(server.folder, server.env);
  await cli.out("add", "busy", "--every", "1s", "--", "true");
  const { file, database } = await cli.json("db backup", "copy.db");
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await cli.failure("db", "backup", "copy.db")).toContain("Add --force");
  expect(await cli.failure("db", "backup", database, "--force")).toContain("the database itself");
  expect(await cli.failure("db", "backup", "x.db", "--data-dir", "nowhere")).toContain("There is no database");
  await cliAt().out("db", "backup", file, "--force", "--data-dir", server.data_dir);
  expect(readdirSync(server.folder).filter((name) => name.includes(".db"))).toEqual(["copy.db"]);

  const restored = await startServer({ database: file });
  expect((await restored.api("/schedules/busy")).state).toBe("active");
});

test("a backup is of the database that is really served, from any folder, or is refused", async () => {
  const stale = await startServer({ data_dir: null });
  await stale.kill();
  const { folder, env } = stale;
  const [here, elsewhere] = [cliAt(folder, env), cliAt(scratch(), env)];
  const source = async (cli, ...args) => (await cli.json("db backup", "copy.db", "--force", ...args)).database;

  const database = await freshDatabase("sqlite");
  const moved = await startServer({ folder, data_dir: null, database });
  expect([await source(here), await source(elsewhere)]).toEqual([database, database]);

  const other = await startServer({ data_dir: null });
  await other.kill();
  const torn = cliAt(other.folder, env);
  expect(await torn.failure("db", "backup", "copy.db")).toContain(`--data-dir ${moved.data_dir}`);
  expect(await source(torn, "--data-dir", moved.data_dir)).toBe(database);
  await moved.kill();
  expect(await source(here)).toBe(database);

  await startServer({ folder, data_dir: null, database: await freshDatabase("postgres") });
  for (const cli of [here, elsewhere]) expect(await cli.failure("db", "backup", "new.db")).toContain("pg_dump");
  expect(readFileSync(join(moved.data_dir, "database"), "utf8")).toBe("postgres://\n");
});

test("after a copy, a server on PostgreSQL goes on where the old one stopped", async () => {
  const folder = writeFiles(scratch(), {
    "tickwell.yaml": "schedules:\n  filed: {cron: '0 0 29 2 *', command: 'true'}\n",
  });
  const [old, url] = [await startServer({ folder, data_dir: null }), await freshDatabase("postgres")];
  const cli = cliAt(folder, old.env);
  const job = await cli.json("add", "job", ...LATER, "--", "echo", "привет");
  await cli.out("run", "job", "--wait");
  const { token, id } = await cli.json("token create", "ci");
  const filed = await old.api("/schedules/filed");
  expect(await cli.failure("db", "copy", "--to", url)).toContain("Stop it first");
  await old.kill();

  expect(await cli.out("db", "copy", "--to", url)).toMatch(/^schedules +\d+$.*the counts match/ms);
  expect(await cli.failure("db", "copy", "--to", url)).toContain("already has");

  await startServer({ folder, data_dir: null, database: url, args: ["--name", "moved"] });
  expect(await cli.with({ TICKWELL_TOKEN: token }).out("logs", "job")).toBe("привет\n");
  expect(await cli.json("show", "filed")).toMatchObject({ id: filed.id, next_at: filed.next_at, state: "active" });
  const [first] = (await cli.json("runs", "job")).items;
  expect((await cli.json("run", "job", "--wait")).id).toBeGreaterThan(first.id);
  expect((await cli.json("add", "next", ...LATER, "--", "true")).id).toBeGreaterThan(job.id);
  expect((await cli.json("token create", "next")).id).toBeGreaterThan(id);
});

async function sqliteWith(statements: string): Promise<string> {
  const path = await freshDatabase("sqlite");
  await (await openStore(path)).driver.close();
  new Database(path).exec(statements).close();
  return path;
}

const EVENTS = `with recursive n(i) as (select 1 union all select i + 1 from n where i < 12000)
  insert into events (type, at, reason) select 'missed', 1800000000000 + i, iif(i % 2, 'a "b" \\ {c},', null) from n;`;

test("rows arrive in batches and unchanged, from a table added later too, and no id is used again", async () => {
  const later = "later (id bigint primary key, note text)";
  const path = await sqliteWith(`${EVENTS} delete from events where id > 11000;
    create table ${later}; insert into later values (1, 'NULL')`);
  const url = await freshDatabase("postgres");
  await queryPostgres(url, `create schema tickwell; create table tickwell.${later}`);
  const progress: number[] = [];
  const counts = await copyDatabase(path, url, (table, copied) => table === "events" && progress.push(copied));
  expect([counts.events, counts.later, progress]).toEqual([11_000, 1, [5000, 10_000, 11_000]]);

  const rows = async (sql: string) => (await queryPostgres(url, sql)).rows;
  expect(await rows("select note from tickwell.later")).toEqual([{ note: "NULL" }]);
  expect(await rows("select at, reason from tickwell.events order by id limit 2")).toEqual([
    { at: "1800000000001", reason: 'a "b" \\ {c},' },
    { at: "1800000000002", reason: null },
  ]);
  expect(await rows("insert into tickwell.events (type, at) values ('missed', 0) returning id")).toEqual([
    { id: "12001" },
  ]);
});

test("a copy that fails names the table and leaves nothing behind", async () => {
  const path = await sqliteWith(`${EVENTS} insert into meta values ('bad', 'a' || char(0))`);
  const url = await freshDatabase("postgres");
  expect(await cliAt().failure("db", "copy", "--database", path, "--to", url)).toMatch(/meta.*Nothing was kept/);
  expect((await queryPostgres(url, "select * from tickwell.events")).rows).toEqual([]);
});

test("what the old server left running is lost on the copy, and holds its schedule up no longer", async () => {
  const old = await openScheduler("sqlite", { now: new Date().toISOString() });
  old.script("job", gate().run);
  await old.start();
  const { id } = await old.enqueue({ script_id: "job" });
  await old.settle();
  await old.crash();
  const database = await freshDatabase("postgres");
  await copyDatabase(old.database, database, () => {});

  const moved = await openScheduler("postgres", { database, instance_id: "b", clock: old.clock });
  await moved.start();
  await moved.clock.advance("10m");
  await moved.settle();
  expect(await moved.runs.get(id)).toMatchObject({ status: "error", failure_class: "lost" });
});
