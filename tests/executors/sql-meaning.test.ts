import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parseMysqlUrl } from "../../src/connections/mysql-url.ts";
import { splitStatements } from "../../src/executors/sql/statements.ts";
import { readJson, writeJson } from "../../src/model/json.ts";
import { parseExpression } from "../../src/model/scripts/expressions.ts";
import { makeCertificates } from "../support/certificates.ts";
import { freshDatabase, scratch } from "../support/databases.ts";
import { queryMariadb, startMariadb } from "../support/mariadb.ts";
import { failure, setEnv, setup } from "./harness.ts";

// A script means what it would in the database's own client, and a failure keeps only what the script committed.

let mariadb: Awaited<ReturnType<typeof startMariadb>>;
let tls: ReturnType<typeof makeCertificates>;
beforeAll(async () => {
  tls = makeCertificates("mysql");
  mariadb = await startMariadb([`--ssl-cert=${tls.cert}`, `--ssl-key=${tls.key}`]);
});
afterAll(() => mariadb.remove().finally(tls.remove));

async function on(dialect: "sqlite" | "postgres" | "mysql") {
  const name = `test_${randomBytes(8).toString("hex")}`;
  if (dialect === "mysql") await queryMariadb(mariadb.url, `create database ${name}`);
  const url = dialect === "mysql" ? `${mariadb.url}/${name}` : await freshDatabase(dialect);
  if (dialect === "sqlite") writeFileSync(url, "");
  const connections = { default: url };
  const tools = setup({ connections });
  const run = (sql: string, params = {}) => tools.run({ type: "sql", sql }, { params });
  const result = async (sql: string, params = {}) => {
    const outcome = await run(sql, params);
    expect(outcome.error, sql).toBeUndefined();
    return outcome.result as { columns: string[]; rows: Record<string, unknown>[] };
  };
  await result("create table t (id int primary key)");
  /** The rows that are in `t`, which is then emptied. */
  const kept = async () => {
    const { rows } = await result("select id from t order by id");
    await result("delete from t");
    return rows.map(({ id }) => id);
  };
  return { url, connections, run, result, kept };
}

const truthy = (result: unknown) => parseExpression("truthy(params.it)").evaluate({ params: { it: result } }, () => "");
const add = (id: number) => `insert into t values (${id})`;
const FAIL = "select * from absent";

test.each(["sqlite", "postgres", "mysql"] as const)("on %s, a failure keeps only what was committed", async (name) => {
  const { run, result, kept } = await on(name);
  for (const [statements, rows] of [
    [["begin", add(5), "commit", add(6), FAIL], [5]],
    [[add(1), "begin", add(2), FAIL], []],
    [[add(1), "rollback", add(2), FAIL], []],
    [
      [add(1), "commit", "begin", add(2), "commit", add(3), FAIL],
      [1, 2],
    ],
    [["create table u (id int)", add(1), FAIL], []],
  ] as const) {
    expect(await run(statements.join(";"))).toMatchObject(failure("unknown", "absent"));
    expect(await kept(), statements.join(";")).toEqual(rows);
  }
  await result(["begin", add(1), "commit", add(2), "rollback", add(3)].join(";"));
  expect(await kept()).toEqual([1, 3]);

  const twins = await result('select 0 as n, 1 as n, 2 as "n_2"');
  expect([twins.columns, twins.rows, truthy(twins)]).toEqual([["n", "n_3", "n_2"], [{ n: 0, n_3: 1, n_2: 2 }], false]);
});

test.each(["sqlite", "postgres", "mysql"] as const)("on %s, every digit of a wide number arrives", async (name) => {
  const { result } = await on(name);
  const document = '{"n":[1234567890123456789,0.12345678901234567891]}';
  const params = readJson(`{"id": 1234567890123456789, "sum": 12345678901234567.89, "document": ${document}}`);
  const [money, json] = { sqlite: ["text", "text"], postgres: ["numeric", "jsonb"], mysql: ["decimal(30, 2)", "json"] }[
    name
  ];
  await result(
    `create table w (id bigint, amount ${money}, doc ${json});
     insert into w values (:id, :sum, :document), (1234567890123456788, :sum, null)`,
    params,
  );
  const found = "select id, amount, doc from w where id in (:id, 0) and amount = :sum";
  const doc = name === "sqlite" ? JSON.stringify(document) : document;
  const row = `[{"id":"1234567890123456789","amount":"12345678901234567.89","doc":${doc}}]`;
  expect(writeJson((await result(found, params)).rows)).toBe(row);
  // A later step passes on the text that an earlier one got.
  expect(writeJson((await result(found, readJson(row).map((it) => ({ ...it, sum: it.amount }))[0])).rows)).toBe(row);
  const next = name === "postgres" ? "(:ids::bigint[])[1] + 1" : ":id + 1";
  expect((await result(`select ${next} as n`, { ...params, ids: [params.id] })).rows).toEqual([
    { n: "1234567890123456790" },
  ]);
});

describe("SQLite", () => {
  test("a parent table is rebuilt with foreign keys off, and a pragma that would be ignored is refused", async () => {
    const { run, result } = await on("sqlite");
    await result(`${add(1)}; create table child (id references t on delete cascade); insert into child values (1)`);
    const rebuild =
      "create table n (id int primary key); insert into n select * from t; drop table t; alter table n rename to t";
    await result(`pragma foreign_keys=off; ${rebuild}; pragma foreign_keys=on`);
    await result(`PRAGMA foreign_keys = OFF; BEGIN TRANSACTION; ${rebuild}; COMMIT; PRAGMA foreign_keys = ON;`);
    expect(await run(`${add(2)}; pragma foreign_keys('off'); ${rebuild}`)).toMatchObject(
      failure("permanent", "Put it first"),
    );
    expect(await run(`pragma user_version = 7; ${FAIL}`)).toMatchObject({ status: "error" });
    expect((await result("select *, (select count(*) from t) as n from child, pragma_user_version")).rows).toEqual([
      { id: 1, user_version: 0, n: 1 },
    ]);
  });

  test("maintenance and triggers run, and a mistyped path creates nothing", async () => {
    const { run, result, kept, connections, url } = await on("sqlite");
    await result("pragma journal_mode = wal; vacuum; vacuum; vacuum into :copy", { copy: `${url}.copy` });
    expect(existsSync(`${url}.copy`)).toBe(true);
    expect(await run(`${add(1)}; vacuum`)).toMatchObject(failure("permanent", "put COMMIT before it"));
    await result(`${add(2)}; commit; vacuum; create table span (begin int, end int);
      create trigger copy after insert on span when new.begin > 0 begin
        insert into t values (new.end); update span set end = case when end > 0 then 0 end;
      end; insert into span values (1, 9)`);
    expect(await kept()).toEqual([2, 9]);

    connections.default = join(scratch(), "mistyped.db");
    expect(await run("select 1")).toMatchObject(failure("permanent", `no SQLite database at ${connections.default}`));
    expect(existsSync(connections.default)).toBe(false);
  });
});

describe("PostgreSQL", () => {
  test("comments nest, maintenance runs, and procedures may commit", async () => {
    const { run, result, kept } = await on("postgres");
    await result(`${add(1)}; /* off /* purge */ select 1; delete from t; */ select 2`);
    expect(await run("delete from t; commit;\n/* /* */")).toMatchObject(failure("permanent", "line 2 is never closed"));
    await result("set lock_timeout = '9s'; vacuum t; vacuum t; create index concurrently on t (id)");
    expect(await kept()).toEqual([1]);

    await result(`create procedure batch(n int) language plpgsql as $$ begin insert into t values (n); commit; end $$;
      create procedure plain(n int) begin atomic insert into t values (n); end`);
    await result("call batch(:n)", { n: 1 });
    await result("call batch(2); call batch(3); do $$ begin insert into t values (4); commit; end $$; select 1");
    expect(await run(`call plain(5); call plain(6); ${FAIL}`)).toMatchObject({ status: "error" });
    expect(await run(`${add(7)}; call batch(8)`)).toMatchObject(failure("permanent", "put COMMIT before it"));
    expect(await run("copy t from stdin")).toMatchObject({ status: "error" });
    expect(await kept()).toEqual([1, 2, 3, 4]);

    // A sequence is not rolled back, so it counts how often the part before a COMMIT is run.
    await result(`create sequence s; create schema other;
      create procedure other."Count"() language plpgsql as $$ begin perform nextval('s'); COMMIT; end $$;
      create procedure outer_one() language plpgsql as $$ begin call other."Count"(); end $$;
      create procedure quiet() language plpgsql as $$ begin insert into t values (9); -- then commit;
        create temp table x (n int) on commit drop; raise debug '; commit;'; end $$`);
    const counting = `CALL Outer_One(); do $$ begin call outer_one(); end $$;
      do 'begin perform nextval(''s''); rollback; end'; select last_value as n from s`;
    expect((await result(counting)).rows).toEqual([{ n: 3 }]);
    expect(await run(`call quiet(); ${FAIL}`)).toMatchObject({ status: "error" });
    await result("create procedure outer_one(n int) language sql as 'select 1'");
    expect(await run("call outer_one(); select 1")).toMatchObject(failure("permanent", "and after it"));
    expect((await result("select last_value as n from s")).rows).toEqual([{ n: 4 }]);
    expect(await kept()).toEqual([]);
  });

  test("values are the same in arrays as alone, in any zone", async () => {
    setEnv({ TZ: "Europe/Berlin" });
    const { result } = await on("postgres");
    const { rows } = await result(`select '{{2027-01-31,NULL}}'::date[] as d, array['2027-01-31 09:00'::timestamp] as t,
      array[interval '1 day'] as i, array[1, 9007199254740993] as n, array[1.50, 0.12345678901234567890123] as x,
      array['hi'::bytea] as b, 'NaN'::float as nan, 'infinity'::timestamptz as never,
      array['2027-01-31 09:00:00.123456Z'::timestamptz] as at`);
    expect(rows).toEqual([
      {
        d: [["2027-01-31", null]],
        t: ["2027-01-31 09:00:00"],
        i: ["1 day"],
        n: [1, "9007199254740993"],
        x: [1.5, "0.12345678901234567890123"],
        b: ["aGk="],
        nan: "NaN",
        never: "infinity",
        at: ["2027-01-31T09:00:00.123456Z"],
      },
    ]);
    expect(truthy(await result("select count(*) filter (where false), count(*)"))).toBe(false);
  });
});

describe("MySQL", () => {
  test("a BIT is a number, and a procedure gives its last rows", async () => {
    const { result } = await on("mysql");
    const bits = await result(
      "create table f (off bit(1), many bit(16)); insert into f values (0, 258); select * from f",
    );
    expect([bits.rows, truthy(bits)]).toEqual([[{ off: 0, many: 258 }], false]);
    const called = await result(
      `create definer = root@localhost procedure p(begin int) begin
      select 1 as a; if begin then select case when 1 then 2 end as end; end if; commit; end; call p(:n)`,
      { n: 1 },
    );
    expect(called).toEqual({ columns: ["end"], rows: [{ end: 2 }], row_count: 1 });
  });

  test("a read-only server is transient", async () => {
    const { run, url, connections } = await on("mysql");
    await queryMariadb(url, "create user app@'127.0.0.1'");
    await queryMariadb(url, "grant insert on t to app@'127.0.0.1'");
    await queryMariadb(url, "set global read_only = 1");
    onTestFinished(async () => void (await queryMariadb(url, "set global read_only = 0")));
    connections.default = url.replace("root", "app");
    expect(await run(add(1))).toMatchObject(failure("transient", "read-only"));
  });

  test("TLS is used as the URL says, and an unknown option is refused", async () => {
    const { run, url, connections } = await on("mysql");
    const tried = async (query: string, host = "127.0.0.1") => {
      connections.default = `${url.replace("127.0.0.1", host)}?${query}`;
      const { result, error, failure_class } = await run("show session status like 'Ssl_cipher'");
      return error ? `${failure_class}: ${error}` : result.rows[0].Value ? "tls" : "plain";
    };
    const secure = ["", "ssl-mode=REQUIRED", "sslmode=require", "ssl=true", 'ssl={"rejectUnauthorized":false}'];
    for (const query of [...secure, `ssl-ca=${tls.ca}`, `sslMode=VERIFY_IDENTITY&ssl_ca=${tls.ca}`])
      expect(await tried(query), query).toBe("tls");
    for (const query of ["ssl-mode=DISABLED", "ssl=false&charset=utf8mb4"]) expect(await tried(query)).toBe("plain");
    expect(await tried(`ssl-ca=${tls.stranger}`)).toMatch(/certificate/);
    expect(await tried("ssl-mode=VERIFY_IDENTITY")).toMatch(/certificate/);
    expect(await tried(`ssl-mode=VERIFY_IDENTITY&ssl-ca=${tls.ca}`, "localhost")).toMatch(/does not match/);
    expect(await tried("ssl-mdoe=REQUIRED")).toMatch(/^permanent.*unknown option.*Did you mean "ssl-mode"/);
    expect(() => parseMysqlUrl(`${url}?ssl-mode=yes`)).toThrow("ssl-mode is one of");
  });
});

test.each([
  ["postgres", "create rule r as on insert to t do (select 1; select 2); select 3", 2],
  ["postgres", "create function f(begin int) returns int return 1; select 2", 2],
  ["postgres", "select 1 -- a\r; select 2", 2],
  ["sqlite", "select 1 -- a\r; delete from t\n", 1],
  ["sqlite", "select 1; /* open; delete from t", 1],
  ["sqlite", "select /* /* */ 1; select 2", 2],
  ["mysql", "create table event (begin int); select 2", 2],
  ["mysql", "create trigger x before insert on t for each row set new.begin = new.end; select 2", 2],
  ["mysql", "create procedure p() begin a: begin end a; repeat do 1; until 1 end repeat; end; select 2", 2],
] as const)("on %s, %j is %i statements", (dialect, source, count) => {
  expect(splitStatements(source, dialect, {})).toHaveLength(count);
});
