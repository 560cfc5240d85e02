import { closeSync, existsSync, mkdirSync, openSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { text } from "../../language/text.ts";
import { type Clock, systemClock } from "../../model/cluster/clock.ts";
import { TickwellError, unavailable } from "../../model/errors.ts";
import type { Connection, Driver } from "../db.ts";
import { sqlite } from "./dialect.ts";
import { lockFile } from "./lock.ts";
import { connect } from "./statements.ts";

export async function open(path: string, clock: Clock = systemClock): Promise<Driver> {
  const { database, unlock } = openFile(path);
  const direct = connect(database);

  // There is one connection, so a statement outside a transaction must not land inside someone else's.
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => {
    const result = last.then(work).catch((error) => {
      const outage = error instanceof Database.SqliteError && /^SQLITE_(FULL|IOERR|BUSY|READONLY)/.test(error.code);
      throw outage ? unusable(path, error) : error;
    });
    last = result.catch(() => {});
    return result;
  };
  const transaction = <T>(work: (connection: Connection, now: number) => Promise<T>): Promise<T> =>
    inTurn(async () => {
      await direct.query("begin immediate", []);
      try {
        const result = await work(direct, clock.now());
        await direct.query("commit", []);
        return result;
      } finally {
        if (database.inTransaction) database.exec("rollback");
      }
    });

  return {
    dialect: sqlite,
    clock,
    connection: {
      query: (sql, values) => inTurn(() => direct.query(sql, values)),
      insert: (...args) => transaction(() => direct.insert(...args)),
      update: (...args) => transaction(() => direct.update(...args)),
    },
    transaction,
    // There are no other instances to tell.
    hint: () => {},
    onHint: () => {},
    close: () =>
      inTurn(async () => {
        database.close();
        unlock();
      }),
  };
}

function openFile(path: string): { database: Database.Database; unlock: () => void } {
  let unlock = (): void => {};
  try {
    if (/^\w+:\/\//.test(path))
      throw unavailable(
        "bad_database",
        text(
          "The database must be a postgres:// URL or the path of a SQLite file.",
          "База данных задаётся адресом postgres:// или путём к файлу SQLite.",
        ),
      );
    if (path !== ":memory:") unlock = claim(path);
    const database = new Database(path);
    database.pragma("journal_mode = wal");
    database.pragma("synchronous = full");
    database.pragma("temp_store = memory");
    return { database, unlock };
  } catch (error) {
    unlock();
    throw error instanceof TickwellError ? error : unusable(path, error as Error);
  }
}

function claim(path: string): () => void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Only a new file: closing a descriptor drops every lock that this process has on it.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  const unlock = lockFile(`${realpathSync(path)}.lock`);
  if (unlock) return unlock;
  throw unavailable(
    "database_locked",
    text(
      `Another Tickwell is using ${path}. A SQLite database serves one process; several need PostgreSQL.`,
      `${path} уже использует другой Tickwell. С базой SQLite работает один процесс; для нескольких нужен PostgreSQL.`,
    ),
  );
}

const unusable = (path: string, error: Error): TickwellError =>
  unavailable(
    "database_unavailable",
    text(`Can't use the database ${path}: ${error.message}`, `База данных ${path} недоступна: ${error.message}`),
  );
