import type { Writable } from "node:stream";
import pg from "pg";
import { text } from "../../language/text.ts";
import { TickwellError, unavailable } from "../../model/errors.ts";
import type { Connection, Result } from "../db.ts";
import { unnest } from "./arrays.ts";

export function outage(error: unknown): TickwellError {
  if (error instanceof TickwellError) return error;
  const message = error instanceof Error ? error.message : String(error);
  return unavailable(
    "database_unavailable",
    text(`Can't use PostgreSQL: ${message}`, `PostgreSQL недоступен: ${message}`),
  );
}

// Connections, sign-in, a missing database or right, resources, timeouts and shutdowns: no fault in the statement.
const OUTAGES = /^(08|25|28|3D|42501|53|55P03|57|58)/;

export function rethrow(error: unknown): never {
  throw error instanceof pg.DatabaseError && !OUTAGES.test(error.code ?? "") ? error : outage(error);
}

/** The driver is slow to copy an object, so a statement that needs no option is given as its text. */
export type Statement = [statement: string | pg.QueryArrayConfig, values: unknown[]];
type Send = (...statement: Statement) => Promise<pg.QueryResult>;

/** `schema` is the prefix of a table's name. `socket` is given where all statements go through one connection. */
export function connect(send: Send, schema: string, socket?: Writable): Connection {
  // No statement is named: behind PgBouncer the next one may reach another session.
  const query = <R>(sql: string, values: readonly unknown[], lists?: boolean): Promise<Result<R>> => {
    // Statements that are sent together leave in one write.
    socket?.cork();
    queueMicrotask(() => socket?.uncork());
    return send(lists ? { text: sql, rowMode: "array" } : sql, values as unknown[]).then(
      ({ rows, rowCount }) => ({ rows, count: rowCount ?? 0 }),
      rethrow,
    );
  };

  return {
    query,

    async insert(table, batch, conflict) {
      const { values, columns, from } = unnest(batch);
      const given = [...columns].filter(([, value]) => value !== "null");
      const names = given.map(([name]) => `"${name}"`);
      const selected = given.map(([, value]) => value);
      await query(`insert into ${schema}${table} (${names}) select ${selected} from ${from} ${conflict}`, values);
    },

    async update(table, key, batch) {
      const { values, columns, from } = unnest(batch);
      columns.delete(key);
      const update = `update ${schema}${table} as target set ${[...columns].map(([name, value]) => `"${name}" = ${value}`)}`;
      // The list keeps the plan on the index, whatever stale statistics say of the join.
      const listed = `target."${key}" = any($1)`;
      await query(
        batch.varying.size === 1
          ? `${update} where ${listed}`
          : `${update} from ${from} where ${listed} and target."${key}" = batch."${key}"`,
        values,
      );
    },
  };
}
