import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { splitStatements } from "../../src/executors/sql/statements.ts";
import { freshDatabase, queryPostgres } from "../support/databases.ts";
import { queryMariadb, startMariadb } from "../support/mariadb.ts";
import { freePort } from "../support/ports.ts";
import { failure, setEnv, setup } from "./harness.ts";

let mariadb: Awaited<ReturnType<typeof startMariadb>>;
beforeAll(async () => {
  mariadb = await startMariadb();
});
afterAll(() => mariadb.remove());

const sql = (text: string) => ({ type: "sql", sql: text });
const ENDLESS =
  "with recursive n(i) as (select 1 union all select i + 1 from n limit 2000000000) select count(*) from n";

const DIALECTS = {
  sqlite: {
    fresh: () => freshDatabase("sqlite"),
    slow: ENDLESS,
    many: "with recursive n(i) as (select 1 union all select i + 1 from n limit 50000) select i from n",
  },
  postgres: {
    fresh: () => freshDatabase("postgres"),
    slow: "select pg_sleep(300)",
    many: "select generate_series(1, 50000) as i",
    sleepers: async (url: string) =>
      (
        await queryPostgres(
          url,
          "select from pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()",
        )
      ).rowCount,
  },
  mysql: {
    async fresh() {
      const name = `test_${randomBytes(8).toString("hex")}`;
      await queryMariadb(mariadb.url, `create database ${name}`);
      return `${mariadb.url}/${name}`;
    },
    slow: "select sleep(300)",
    many: "select seq as i from seq_1_to_50000",
    sleepers: async (url: string) =>
      (
        await queryMariadb(
          url,
          "select 1 from information_schema.processlist where state = 'User sleep' and db = database()",
        )
      ).length,
  },
};

async function withTable(name: keyof typeof DIALECTS) {
  const url = await DIALECTS[name].fresh();
  if (name === "sqlite") writeFileSync(url, "");
  const tools = setup({ connections: { default: url }, kill_grace_seconds: 0 });
  const created = await tools.run(
    sql("create table t (id int primary key, note text); insert into t values (1, 'a'), (2, 'b');"),
  );
  expect(created).toMatchObject({ status: "success", result: { row_count: 2, rows: [] } });
  const count = async () => (await tools.executors.query("default", "select count(*) as n from t", 60_000)).rows[0]?.n;
  return { ...tools, url, count };
}

describe.each(["sqlite", "postgres", "mysql"] as const)("on %s", (name) => {
  const dialect = DIALECTS[name];

  test("params are bound, in one transaction, and rows are counted and capped", async () => {
    const { run, count } = await withTable(name);
    const params = { id: 3, note: "'); drop table t; -- я :id" };
    const script = sql(
      "insert into t values (:id, :note); -- :no;\nselect id, note, ':id;' as s from t where id = :id",
    );
    expect(await run(script, { params })).toMatchObject({
      result: { columns: ["id", "note", "s"], rows: [{ ...params, s: ":id;" }], row_count: 1 },
      targets: ["default"],
      reports: ["available"],
    });
    expect(await run(sql("delete from t; select * from absent"))).toMatchObject({
      ...failure("unknown", "absent"),
      reports: ["available"],
    });
    expect(await run(sql("delete from t; select :absent"))).toMatchObject(failure("permanent", ":absent"));
    expect(await count()).toBe(3);
    expect(await run(sql("select sum(id) as s, 9007199254740993 as big, 1.50 as d from t"))).toMatchObject({
      result: { rows: [{ s: 6, big: "9007199254740993", d: 1.5 }] },
    });
    const { result } = await run(sql(dialect.many));
    expect(result).toMatchObject({ row_count: 50_000, truncated: true, rows: expect.arrayContaining([{ i: 1 }]) });
  });

  test("a stop ends the statement, and rolls back", async () => {
    const { start, url, count, run } = await withTable(name);
    await run(sql(name === "sqlite" ? "vacuum" : "select 1"));
    const { abort, done } = start(sql(`delete from t; ${dialect.slow}`));
    const working = async () =>
      "sleepers" in dialect ? await dialect.sleepers(url) : Number(existsSync(`${url}-journal`));
    await expect.poll(working).toBe(1);
    abort();
    expect(await done).toMatchObject({ status: "error" });
    if ("sleepers" in dialect) await expect.poll(working).toBe(0);
    expect(await run(sql("update t set id = id + 10"))).toMatchObject({ result: { row_count: 2 } });
    expect(await count()).toBe(2);
  });

  test("a timing's query is read-only, and limited in rows and time", async () => {
    const { executors, count } = await withTable(name);
    const query = (text: string, ms = 60_000) => executors.query("default", text, ms);
    expect(await query("select id from t where id > 5;")).toEqual({ columns: ["id"], rows: [] });
    for (const write of ["delete from t", "drop table t"]) await expect(query(write)).rejects.toThrow(/read.only/i);
    await expect(query("commit; delete from t")).rejects.toThrow("one statement");
    await expect(query(dialect.many)).rejects.toThrow("1000 rows");
    await expect(query(dialect.slow, 50)).rejects.toThrow(/did not finish|timeout/);
    expect(await count()).toBe(2);
  });
});

describe.each(["postgres", "mysql"] as const)("with a %s server", (name) => {
  test("no connection is transient and unreachable, and shows no password", async () => {
    setEnv({ TICKWELL_SECRET_DB: `${name}://app:ECONNREFUSED@127.0.0.1:${await freePort()}/app` });
    const { run, executors } = setup({ connections: { default: "${{ secrets.DB }}" } });
    expect(await run(sql("select 1"))).toMatchObject({
      ...failure("transient", "connect ***"),
      reports: ["unreachable"],
    });
    await expect(executors.query("default", "select 1", 60_000)).rejects.toThrow("connect ***");
  });

  test("a connection lost midway is transient and unavailable", async () => {
    const { run } = await withTable(name);
    const suicide = name === "mysql" ? "kill connection_id()" : "select pg_terminate_backend(pg_backend_pid())";
    expect(await run(sql(suicide))).toMatchObject({ failure_class: "transient", reports: ["unavailable"] });
  });

  test("a deadlock is transient", async () => {
    const { run } = await withTable(name);
    const raise = {
      postgres: "do $$ begin raise notice 'hello'; raise deadlock_detected; end $$",
      mysql: "begin not atomic signal sqlstate '40001' set mysql_errno = 1213; end",
    };
    const log = name === "postgres" ? "NOTICE: hello\n" : "";
    expect(await run(sql(raise[name]))).toMatchObject({ failure_class: "transient", reports: ["available"], log });
  });
});

test("PostgreSQL can be vacuumed, and its dates ignore the process's zone", async () => {
  setEnv({ TZ: "Asia/Tokyo" });
  const { run } = await withTable("postgres");
  expect(await run(sql("vacuum t"))).toMatchObject({ status: "success" });
  const { result } = await run(
    sql("select '2027-01-31'::date as d, '2027-01-31 09:00Z'::timestamptz as t, 2 = any(:ids) as b"),
    {
      params: { ids: [1, 2] },
    },
  );
  expect(result).toMatchObject({ rows: [{ d: "2027-01-31", t: "2027-01-31T09:00:00.000Z", b: true }] });
});

test.each([
  [
    "postgres",
    "select a::int, b[1:n], E'\\':n;', $f$ :n; $f$, \":n\", :n /* :n; */",
    ["select a::int, b[1:n], E'\\':n;', $f$ :n; $f$, \":n\", $1 /* :n; */"],
  ],
  [
    "postgres",
    "\uFEFF-- one\r\nselect '\\';;\r\nselect 'it''s;', :n;\r\n-- end",
    ["select '\\'", "select 'it''s;', $1"],
  ],
  ["mysql", "select '\\';', `;`, @a:=:n # :n;\n; select 2", ["select '\\';', `;`, @a:=? # :n;\n", "select 2"]],
  [
    "mysql",
    "create procedure p() begin if 1 then do 1; end if; end; call p()",
    ["create procedure p() begin if 1 then do 1; end if; end", "call p()"],
  ],
  [
    "sqlite",
    "create trigger x delete on t begin select case 1 when 1 then 2 end; end; select [;]",
    ["create trigger x delete on t begin select case 1 when 1 then 2 end; end", "select [;]"],
  ],
] as const)("%s statements are cut and bound: %s", (dialect, source, statements) => {
  expect(splitStatements(source, dialect, { n: 1 }).map((statement) => statement.sql)).toEqual(statements);
});
