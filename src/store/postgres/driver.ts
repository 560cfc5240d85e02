import pg from "pg";
import { type Clock, systemClock } from "../../model/cluster/clock.ts";
import type { Connection, Driver } from "../db.ts";
import { Connections } from "./connections.ts";
import { postgresDialect } from "./dialect.ts";
import { connect, rethrow } from "./statements.ts";

const DEADLOCK = "40P01";
const TRIES = 3;
/** How long an answer may take, beyond what the server's own timeouts allow. */
const ANSWER_MS = 5000;
const local = (setting: string, value: string | number): string => `set_config('${setting}', '${value}', true)`;
// Transactions find their rows by key, in tables that fill and empty faster than their statistics can follow.
const BY_INDEX = [local("enable_seqscan", "off"), local("enable_bitmapscan", "off"), local("jit", "off")];

export async function open(url: string, given: Clock | undefined, schema: string): Promise<Driver> {
  const dialect = postgresDialect(schema);
  const connections = new Connections(url, schema);

  // The database's time less our elapsed time. It is only ever moved as far as a reading proves it wrong.
  let offset = Number.NEGATIVE_INFINITY;
  const clock = given ?? { ...systemClock, now: () => Math.floor(performance.now() + offset) };

  async function begin(client: pg.Client, limit_ms: number): Promise<number> {
    const settings = [
      local("statement_timeout", limit_ms),
      local("idle_in_transaction_session_timeout", limit_ms),
      ...BY_INDEX,
    ];
    const asked = performance.now();
    const results = (await client
      .query(
        `begin isolation level read committed;
         select extract(epoch from clock_timestamp())::float8 * 1000 as now, concat(${settings.join()})`,
      )
      .catch(rethrow)) as unknown as pg.QueryResult<{ now: number }>[];
    const now = Number(results.at(-1)?.rows[0]?.now);
    const least = now - performance.now();
    if (offset < least || offset > now - asked) offset = least;
    return given ? given.now() : Math.floor(now);
  }

  async function attempt<T>(work: (connection: Connection, now: number) => Promise<T>, limit_ms: number): Promise<T> {
    const { client, within, release } = await connections.borrow();
    let broken = false;
    try {
      within(ANSWER_MS);
      const now = await begin(client, limit_ms);
      within(limit_ms + ANSWER_MS);
      const send = (sql: string, values: unknown[]): Promise<pg.QueryResult> =>
        client.query(sql, values).catch((error) => {
          broken ||= connections.noteFailure(error);
          throw error;
        });
      const connection = connect(send, dialect.ddl.schema, client.connection.stream);
      const result = await work(connection, now);
      await connection.query("commit", []);
      return result;
    } catch (error) {
      await client.query("rollback").catch(() => {
        broken = true;
      });
      throw error;
    } finally {
      release(broken);
    }
  }

  return {
    dialect,
    connection: connect((sql, values) => connections.query(sql, values), dialect.ddl.schema),
    clock,
    async transaction(work, limit_ms) {
      for (let tries = 1; ; tries++) {
        try {
          return await attempt(work, Math.round(limit_ms));
        } catch (error) {
          if (tries === TRIES || !(error instanceof pg.DatabaseError && error.code === DEADLOCK)) throw error;
        }
      }
    },
    problem: () => (connections.read_only ? "read_only" : null),
    hint: (hint) => connections.hints.send(hint),
    onHint: (listener) => connections.hints.listen(listener),
    close: () => connections.close(),
  };
}
