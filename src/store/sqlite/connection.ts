import type { Database, Statement } from "better-sqlite3";
import type { Connection, Row } from "../db.ts";

const MAX_STATEMENTS = 500;

/** Runs statements at once, for whoever has the database's turn. */
export function connect(database: Database): Connection {
  const statements = new Map<string, Statement>();
  const prepare = (sql: string): Statement => {
    let statement = statements.get(sql);
    if (!statement) {
      if (statements.size >= MAX_STATEMENTS) statements.clear();
      statement = database.prepare(sql);
      statements.set(sql, statement);
    }
    return statement;
  };
  const runEach = (sql: string, columns: string[], rows: Row[]): void => {
    const statement = prepare(sql);
    for (const row of rows) statement.run(columns.map((column) => row[column] ?? null));
  };

  return {
    async query<R>(sql: string, values: readonly unknown[]) {
      const statement = prepare(sql);
      if (!statement.reader) return { rows: [], count: statement.run(values).changes };
      const rows = statement.all(values) as R[];
      return { rows, count: rows.length };
    },

    async insert(table, rows, conflict) {
      const columns = Object.keys(rows[0] ?? {}).filter((column) => rows.some((row) => row[column] != null));
      const names = columns.map((column) => `"${column}"`);
      runEach(`insert into ${table} (${names}) values (${columns.map(() => "?")}) ${conflict}`, columns, rows);
    },

    async update(table, key, rows) {
      const columns = Object.keys(rows[0] ?? {}).filter((column) => column !== key);
      const assignments = columns.map((column) => `"${column}" = ?`);
      runEach(`update ${table} set ${assignments} where "${key}" = ?`, [...columns, key], rows);
    },

    async moveCursors(moves) {
      const statement = prepare(
        "update cursors set next_at = ?, settled_at = ? where schedule_id = ? and version = ? and next_at is ?",
      );
      return moves
        .filter((move) => statement.run(move.to, move.settled_at, move.schedule_id, move.version, move.from).changes)
        .map((move) => move.schedule_id);
    },
  };
}
