// This folder has all that is particular to SQLite. This file opens the database and runs one transaction at a time.

import { closeSync, existsSync, mkdirSync, openSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { type Text, text } from "../../language/text.ts";
import { type Clock, systemClock } from "../../model/cluster/clock.ts";
import { DATABASE_PROBLEMS, type DatabaseProblem } from "../../model/cluster/database.ts";
import { TickwellError, unavailable } from "../../model/errors.ts";
import type { Connection, Driver } from "../db.ts";
import { sqlite } from "./dialect.ts";
import { FileWatch } from "./file-watch.ts";
import { lockFile } from "./lock.ts";
import { connect } from "./statements.ts";

const OUTAGES = /^SQLITE_(FULL|IOERR|BUSY|READONLY|CORRUPT|NOTADB)/;

export async function open(path: string, clock: Clock = systemClock): Promise<Driver> {
  const { database, unlock } = openFile(path);
  const direct = connect(database);
  const watch = database.memory ? null : new FileWatch(database, realpathSync(path));
  const refuseOver = (problem?: DatabaseProblem | null): void => {
    if (problem) throw unusable(path, DATABASE_PROBLEMS[problem]);
  };

  // There is one connection, so a statement outside a transaction must not land inside someone else's.
  let last: Promise<unknown> = Promise.resolve();
  const enqueue = <T>(work: () => Promise<T>): Promise<T> => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
  const inTurn = <T>(work: () => Promise<T>): Promise<T> =>
    enqueue(async () => {
      refuseOver(watch?.look(false));
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Database.SqliteError && OUTAGES.test(error.code))) throw error;
        watch?.note(error.code);
        throw unusable(path, causeOf(error));
      } finally {
        // A write is acknowledged only if the file was still there after it.
        refuseOver(watch?.look(true));
      }
    });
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
    alone: true,
    clock,
    connection: {
      query: (...args) => inTurn(() => direct.query(...args)),
      insert: (...args) => transaction(() => direct.insert(...args)),
      update: (...args) => transaction(() => direct.update(...args)),
    },
    unsynced: {
      query: (sql, values) =>
        inTurn(() => {
          database.exec("pragma synchronous = normal");
          try {
            return direct.query(sql, values);
          } finally {
            database.exec("pragma synchronous = full");
          }
        }),
    },
    transaction,
    // There are no other instances to tell.
    hint: () => {},
    onHint: () => {},
    problem: () => watch?.problem ?? null,
    close: () =>
      enqueue(async () => {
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
    // The first read creates the log, which the watch needs to see.
    database.pragma("schema_version");
    return { database, unlock };
  } catch (error) {
    unlock();
    throw error instanceof TickwellError ? error : unusable(path, causeOf(error as Error));
  }
}

function claim(path: string): () => void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Checked before SQLite sees the file: it would take an empty one for new, and delete the log beside it.
  if (existsSync(path) && statSync(path).size === 0 && existsSync(`${realpathSync(path)}.lock`)) {
    const { en, ru } = DATABASE_PROBLEMS.emptied;
    throw unusable(
      path,
      text(`${en} To start anew, delete the file.`, `${ru} Чтобы начать заново, удалите этот файл.`),
    );
  }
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

const causeOf = ({ message }: Error): Text => text(message, message);

const unusable = (path: string, { en, ru }: Text): TickwellError =>
  unavailable(
    "database_unavailable",
    text(`Can't use the database ${path}: ${en}`, `База данных ${path} недоступна: ${ru}`),
  );
