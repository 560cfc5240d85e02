import { DummyDriver, Kysely, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from "kysely";
import type { Dialect } from "../db.ts";

// One process has the database and one transaction runs at a time, so there is nothing to lock.
export const sqlite: Dialect = {
  engine: "sqlite",
  builder: new Kysely({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => new DummyDriver(),
      createIntrospector: (db) => new SqliteIntrospector(db),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  }),
  ddl: {
    schema: "",
    int: "integer",
    name: "text",
    serial: "integer primary key autoincrement",
    counters: `create table counters (name text primary key, value integer not null);
      insert into counters values ('run', 0), ('schedule', 0)`,
    covering: (columns) => `, ${columns}`,
    oneCore: "",
  },
  async prepareSchema(tx) {
    await tx.run(sql`create table if not exists migrations (version integer primary key, breaking integer not null)`);
  },
  among: (values) => ["in (select value from json_each(", JSON.stringify(values), "))"],
  rowsOf: (values) => sql`json_each(${JSON.stringify(values)}) as wanted`,
  contains: (column, part) => sql`instr(${column}, ${part}) > 0`,
  locking: () => "",
  lockNames: async () => {},
  async nextIds(tx, counter, count) {
    const statement = "update counters set value = value + ? where name = ? returning value";
    const { rows } = await tx.connection.query<{ value: number }>(statement, [count, counter]);
    const first = Number(rows[0]?.value) - count + 1;
    return Array<number>(count)
      .fill(first)
      .map((id, index) => id + index);
  },
};
