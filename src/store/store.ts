// The store has all of Tickwell's own SQL, in folders by subject. One query serves both databases, and postgres/ and
// sqlite/ hold what differs. This file opens a database and runs transactions.

import { text } from "../language/text.ts";
import type { Clock } from "../model/cluster/clock.ts";
import { DEFAULT_SCHEMA } from "../model/cluster/database.ts";
import { isOutage, type TickwellError, unavailable } from "../model/errors.ts";
import { getMeta } from "./cluster/meta.ts";
import { Db, type Driver, Tx } from "./db.ts";
import { migrate } from "./migrations.ts";
import { refuseIfMoved } from "./moved.ts";
import { TxConnection } from "./tx-connection.ts";

const DEFAULT_LIMIT_MS = 60_000;

export class Store extends Db {
  readonly driver: Driver;
  readonly clock: Clock;

  constructor(driver: Driver) {
    super(driver.dialect, driver.connection);
    this.driver = driver;
    this.clock = driver.clock;
  }

  /**
   * `work` may be run again after a deadlock, so it changes nothing but the database. It uses only `tx`, never the store,
   * and awaits nothing else: on SQLite everyone else is waiting. Work that is `dated` later than now must not
   * return before that time.
   */
  async transaction<T>(work: (tx: Tx) => Promise<T>, limit_ms = DEFAULT_LIMIT_MS, dated?: number): Promise<T> {
    const { tx, result } = await this.driver.transaction(async (connection, now) => {
      const guarded = new TxConnection(connection);
      const tx = new Tx(this.dialect, guarded, now, dated);
      try {
        const result = await work(tx);
        for (const last of tx.closing) await last();
        return { tx, result };
      } finally {
        guarded.fail(new Error("The transaction is over."));
      }
    }, limit_ms);
    const pending = tx.committed.map((callback) => callback()).filter((each) => each instanceof Promise);
    if (pending.length > 0) await Promise.all(pending);
    return result;
  }
}

export const isPostgresUrl = (database: string): boolean => /^postgres(ql)?:\/\//i.test(database);

export interface StoreOptions {
  /** Stands in for the database's own. */
  clock?: Clock;
  schema?: string;
  serve_moved?: boolean;
  /** Thrown if no Tickwell has used the database yet. */
  if_unused?: Error;
  /** Gets a line before an existing database is migrated, and one after. */
  log?: (line: string) => void;
}

/** Opens a PostgreSQL URL or a SQLite path, and migrates it. `check` may refuse it, and then nothing is changed. */
export async function openMigrated(
  database: string,
  { clock, schema = DEFAULT_SCHEMA, log }: StoreOptions = {},
  check?: (tx: Tx) => Promise<void>,
): Promise<Store> {
  const { open } = await (isPostgresUrl(database) ? import("./postgres/driver.ts") : import("./sqlite/driver.ts"));
  const store = new Store(await open(database, clock, schema));
  let began: number | undefined;
  const onUpgrade = (from: number, to: number): void => {
    // The transaction may run twice.
    if (began !== undefined) return;
    began = performance.now();
    log?.(`Migrating the database from format ${from} to ${to}. With a long history this takes a while.`);
  };
  try {
    await store.transaction((tx) => migrate(tx, onUpgrade).then(() => check?.(tx)), 3_600_000);
    if (began !== undefined) log?.(`Migrated the database in ${((performance.now() - began) / 1000).toFixed(1)} s.`);
    return store;
  } catch (error) {
    await store.driver.close();
    throw isOutage(error) && LACKS_RIGHTS.test(String(error)) ? withAdvice(error as TickwellError) : error;
  }
}

const LACKS_RIGHTS = /permission denied|must be owner/;

const withAdvice = ({ code, text: { en, ru } }: TickwellError): TickwellError =>
  unavailable(
    code,
    text(
      `${en}. Run "tickwell db migrate" as a role that may create tables, and grant this role the use of them.`,
      `${ru}. Выполните «tickwell db migrate» от роли, которой можно создавать таблицы, и выдайте права на них этой роли.`,
    ),
  );

/** Opens a database in order to serve it. */
export const openStore = (database: string, options: StoreOptions = {}): Promise<Store> =>
  openMigrated(database, options, async (tx) => {
    if (!isPostgresUrl(database)) await refuseIfMoved(tx, database, options.serve_moved ?? false);
    if (options.if_unused && (await getMeta(tx, "signing_key")) === null) throw options.if_unused;
  });
