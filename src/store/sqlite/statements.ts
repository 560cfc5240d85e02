import type { Database, Statement } from "better-sqlite3";
import { LRUCache } from "lru-cache";
import { pluck } from "../../model/lists.ts";
import type { Row, Value } from "../batch.ts";
import type { Connection } from "../db.ts";

const MAX_STATEMENTS = 500;
/** Inserting this many rows with one statement takes less than half the time of one each. */
const ROWS_AT_ONCE = 50;

const quoted = (names: Iterable<string>): string[] => [...names].map((name) => `"${name}"`);

/** The driver can make the objects itself, but takes three times as long. */
function objectsOf(names: string[], rows: Value[][]): Row[] {
  const blank: Row = Object.fromEntries(names.map((name) => [name, null]));
  return rows.map((values) => {
    const row = { ...blank };
    for (let index = 0; index < names.length; index++)
      if (values[index] !== null) row[names[index] as string] = values[index];
    return row;
  });
}

const DONE = Promise.resolve();

/**
 * Runs statements at once, for whoever has the database's turn. A failure is thrown at once too, so that it is known
 * before the next statement: a full disk ends the transaction, and the next would be committed by itself.
 */
export function connect(database: Database): Connection {
  const statements = new LRUCache<string, Statement>({ max: MAX_STATEMENTS });
  const prepare = (sql: string): Statement => {
    let statement = statements.get(sql);
    if (!statement) {
      // SQLite plans a statement again at every execution if its limit is a bare parameter, which takes ten times as long.
      statement = database.prepare(sql.replaceAll("limit ?", "limit +?"));
      statements.set(sql, statement);
    }
    return statement;
  };

  const columns = new WeakMap<Statement, string[]>();
  const columnsOf = (statement: Statement): string[] => {
    const names = columns.get(statement) ?? pluck(statement.raw().columns(), "name");
    columns.set(statement, names);
    return names;
  };

  return {
    query<R>(sql: string, values: readonly unknown[], lists?: boolean) {
      const statement = prepare(sql);
      if (!statement.reader) return Promise.resolve({ rows: [], count: statement.run(values).changes });
      const [names, found] = [columnsOf(statement), statement.all(values) as Value[][]];
      const rows = (lists ? found : objectsOf(names, found)) as R[];
      return Promise.resolve({ rows, count: rows.length });
    },

    insert(table, { size, same, varying }, conflict) {
      const given = new Map([...same].filter(([, value]) => value !== null));
      const columns = [...varying.values()];
      const into = `insert into ${table} (${quoted([...given.keys(), ...varying.keys()])})`;
      const inserting = (rows: number): Statement => {
        const tuples = Array(rows).fill(`(${columns.map(() => "?")})`);
        return prepare(`${into} select ${"?, ".repeat(given.size)}* from (values ${tuples}) where true ${conflict}`);
      };
      let next = 0;
      for (const rows of [ROWS_AT_ONCE, 1]) {
        for (let statement: Statement | undefined; next + rows <= size; ) {
          const values: unknown[] = [...given.values()];
          for (const end = next + rows; next < end; next++) for (const column of columns) values.push(column[next]);
          statement ??= inserting(rows);
          statement.run(values);
        }
      }
      return DONE;
    },

    update(table, key, { size, same, varying }) {
      const [keys = [], ...columns]: Value[][] = [...varying.values()];
      const set = quoted([...same.keys(), ...varying.keys()].filter((name) => name !== key)).map(
        (name) => `${name} = ?`,
      );
      const update = `update ${table} set ${set} where "${key}"`;
      const constants = [...same.values()];
      if (columns.length === 0) {
        prepare(`${update} in (select value from json_each(?))`).run(constants, JSON.stringify(keys));
        return DONE;
      }
      const statement = prepare(`${update} = ?`);
      for (let row = 0; row < size; row++)
        statement.run(
          constants,
          columns.map((column) => column[row]),
          keys[row],
        );
      return DONE;
    },
  };
}
