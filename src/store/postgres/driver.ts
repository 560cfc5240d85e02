import pg from "pg";
import { type Clock, systemClock } from "../../model/clock.ts";
import type { Connection, Driver } from "../db.ts";
import { connect, outage, rethrow } from "./connection.ts";
import { postgres } from "./dialect.ts";
import { Hints } from "./hints.ts";

const DEADLOCK = "40P01";
const TRIES = 3;
const NUMBERS: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC];

export async function open(url: string, given?: Clock): Promise<Driver> {
  const config: pg.PoolConfig = {
    connectionString: url,
    application_name: "tickwell",
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types: { getTypeParser: (oid, format) => (NUMBERS.includes(oid) ? Number : pg.types.getTypeParser(oid, format)) },
  };
  const hints = listenForHints(config);
  // Reads have their own pool, so that a busy console can't keep a tick or a heartbeat waiting for a connection.
  const reads = pool({ ...config, max: 6, query_timeout: 60_000 });
  const writes = pool({ ...config, max: 8, idleTimeoutMillis: 120_000, pipeline: true });

  // The database's time less our elapsed time. It is only ever moved as far as a reading proves it wrong.
  let offset = Number.NEGATIVE_INFINITY;
  const clock = given ?? { ...systemClock, now: () => Math.floor(performance.now() + offset) };

  async function begin(client: pg.PoolClient, limit_ms: number): Promise<number> {
    const asked = performance.now();
    const results = (await client
      .query(
        `begin isolation level read committed;
         set local statement_timeout = ${limit_ms}; set local idle_in_transaction_session_timeout = ${limit_ms};
         select extract(epoch from clock_timestamp())::float8 * 1000 as now`,
      )
      .catch(rethrow)) as unknown as pg.QueryResult<{ now: number }>[];
    const now = Number(results.at(-1)?.rows[0]?.now);
    const least = now - performance.now();
    if (offset < least || offset > now - asked) offset = least;
    return given ? given.now() : Math.floor(now);
  }

  async function attempt<T>(work: (connection: Connection, now: number) => Promise<T>, limit_ms: number): Promise<T> {
    const client = await writes.connect().catch((error) => Promise.reject(outage(error)));
    // The server's timeouts can't help if its answers never arrive.
    const giveUp = setTimeout(() => client.connection.stream.destroy(), 4 * limit_ms + 5000);
    let broken = false;
    try {
      const connection = connect(client);
      const result = await work(connection, await begin(client, limit_ms));
      await connection.query("commit", []);
      return result;
    } catch (error) {
      await client.query("rollback").catch(() => {
        broken = true;
      });
      throw error;
    } finally {
      clearTimeout(giveUp);
      client.release(broken);
    }
  }

  return {
    dialect: postgres,
    connection: connect(reads),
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
    hint: (hint) => hints.send(hint),
    onHint: (listener) => hints.listen(listener),
    async close() {
      await Promise.all([hints.close(), reads.end(), writes.end()]);
    },
  };
}

/** This is where a malformed URL first shows. */
function listenForHints(config: pg.ClientConfig): Hints {
  try {
    return new Hints(config);
  } catch (error) {
    throw outage(error);
  }
}

/** A lost connection fails the query that uses it. Unheard, its `error` event would end the process as well. */
function pool(config: pg.PoolConfig): pg.Pool {
  const ignore = (): void => {};
  return new pg.Pool(config).on("error", ignore).on("connect", (client) => client.on("error", ignore));
}
