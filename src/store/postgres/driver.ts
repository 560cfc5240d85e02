// This folder has all that is particular to PostgreSQL. This file runs its transactions and follows its clock.

import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import { type Clock, systemClock } from "../../model/cluster/clock.ts";
import type { Connection, Driver } from "../db.ts";
import { Connections } from "./connections.ts";
import { postgresDialect } from "./dialect.ts";
import { connect, outage, rethrow, type Statement } from "./statements.ts";

const TRIES = 5;
const [DEADLOCK, LOCK_TIMEOUT] = ["40P01", "55P03"];
/** How long a transaction that is blocked by someone else's waits before it tries again. */
const BLOCKED_MS = 200;
/** How many inserts and updates may be under way, unanswered, before the next one waits. */
const UNANSWERED = 8;
/** How far our reading of the database's clock may be behind it. */
const CLOCK_SLACK_MS = 1000;
/** How long an answer may take, beyond what the server's own timeouts allow. */
const ANSWER_MS = 5000;
const local = (setting: string, value: string | number): string => `set_config('${setting}', '${value}', true)`;
// Transactions find their rows by key, in tables that fill and empty faster than their statistics can follow.
const BY_INDEX = [local("enable_seqscan", "off"), local("enable_bitmapscan", "off"), local("jit", "off")];

const CLOCK_MOVED = outage("Its clock keeps changing.");

type Work<T> = (connection: Connection, now: number) => Promise<T>;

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
    return Math.floor(now);
  }

  /**
   * A round trip costs more than most statements. So `begin` leaves together with the first statements, and `commit`
   * together with the last inserts and updates, whose answers nobody needs. `failed` hears of the server's first error.
   */
  async function attempt<T>(work: Work<T>, limit_ms: number, failed: (error: unknown) => void): Promise<T> {
    const { client, within, release } = await connections.borrow();
    let broken = false;
    let first: unknown;
    const send = (...statement: Statement): Promise<pg.QueryResult> =>
      client.query(...statement).catch((error) => {
        broken ||= connections.noteFailure(error);
        first ??= error;
        failed(first);
        throw first;
      });
    const direct = connect(send, dialect.ddl.schema, client.connection.stream);
    const writes: Promise<unknown>[] = [];
    const later = async (write: Promise<void>): Promise<void> => {
      write.catch(() => {});
      if (writes.push(write) > UNANSWERED) await writes.shift();
    };
    const connection: Connection = {
      query: direct.query,
      insert: (...statement) => later(direct.insert(...statement)),
      update: (...statement) => later(direct.update(...statement)),
    };
    try {
      within(ANSWER_MS);
      const [guess, asked] = [clock.now(), performance.now()];
      const begun = begin(client, limit_ms).finally(() => within(limit_ms + ANSWER_MS));
      const now = Number.isFinite(guess) ? guess : await begun;
      const [real, done] = await Promise.allSettled([begun, work(connection, now)]);
      if (real.status === "rejected") throw real.reason;
      // Only the database's clock says what is due. If it has been set since we last read it, the work is done again.
      if (!given && (real.value < now || real.value > now + CLOCK_SLACK_MS + performance.now() - asked))
        throw CLOCK_MOVED;
      if (done.status === "rejected") throw done.reason;
      // After an error that `work` has swallowed, a commit would roll back without a word.
      if (first) rethrow(first);
      await Promise.all([...writes, direct.query("commit", [])]);
      return done.value;
    } catch (error) {
      await client.query("rollback").catch(() => {
        broken = true;
      });
      throw error;
    } finally {
      release(broken);
    }
  }

  /** Blocked transactions try again one at a time, so that however many there are, they take one connection. */
  let blocked: Promise<unknown> = Promise.resolve();

  async function transaction<T>(work: Work<T>, limit_ms: number): Promise<T> {
    const deadline = performance.now() + limit_ms;
    let cause: Partial<pg.DatabaseError> = {};
    const once = (): Promise<T> => {
      cause = {};
      return attempt(work, Math.round(limit_ms), (error) => (cause = error as pg.DatabaseError));
    };
    for (let [tries, next] = [1, once()]; ; ) {
      try {
        return await next;
      } catch (error) {
        const lostRace = error === CLOCK_MOVED || cause.code === DEADLOCK || cause.constraint === "live_runs_dedupe";
        if (lostRace && tries++ < TRIES) next = once();
        else if (cause.code === LOCK_TIMEOUT && performance.now() < deadline) {
          next = Promise.all([blocked, sleep(BLOCKED_MS)]).then(once);
          blocked = next.catch(() => {});
        } else throw error;
      }
    }
  }

  return {
    dialect,
    alone: false,
    connection: connect((...statement) => connections.query(...statement), dialect.ddl.schema),
    clock,
    transaction,
    problem: () => (connections.read_only ? "read_only" : null),
    hint: (hint) => connections.hints.send(hint),
    onHint: (listener) => connections.hints.listen(listener),
    close: () => connections.close(),
  };
}
