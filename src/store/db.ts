import {
  type Compilable,
  type Expression,
  type Insertable,
  type Kysely,
  type RawBuilder,
  type Selectable,
  type SelectQueryBuilder,
  type SqlBool,
  sql,
  type Updateable,
} from "kysely";
import type { Clock } from "../model/cluster/clock.ts";
import type { DatabaseProblem } from "../model/cluster/database.ts";
import type { ChangeReason } from "../model/schedules/change.ts";
import { type Batch, batchOf, type Row, type Value } from "./batch.ts";
import type { Tables } from "./tables.ts";

export type Table = keyof Tables;

export interface Result<R> {
  rows: R[];
  /** Rows changed. */
  count: number;
}

/** One connection or a pool. Statements run in the order in which they were sent, awaited or not. */
export interface Connection {
  /** With `lists`, each row is a list of its values. */
  query<R>(sql: string, values: readonly unknown[], lists?: boolean): Promise<Result<R>>;
  /** `conflict` is an `on conflict` clause. */
  insert(table: Table, batch: Batch, conflict: string): Promise<void>;
  update(table: Table, key: string, batch: Batch): Promise<void>;
}

export type LockKind =
  "migration" | "definitions" | "limit" | "group" | "backoff" | "breaker" | "flow" | "access" | "report" | "alert";
export type RowLock = "update" | "update skip locked" | "key share";

/** All that differs between the engines in the text of a query. */
export interface Dialect {
  engine: "sqlite" | "postgres";
  builder: Kysely<Tables>;
  ddl: {
    /** Goes before a table's name in SQL text. In PostgreSQL it depends on the `schema` setting. */
    schema: string;
    int: string;
    /** Text that sorts by its bytes. */
    name: string;
    serial: string;
    counters: string;
    /** More columns for an index, where that spares a search the table. */
    covering(columns: string): string;
    /** Ends the definition of a table that one core should read alone. */
    oneCore: string;
  };
  prepareSchema(tx: Db): Promise<void>;
  /** Membership of a list of any length: the text before and after the one parameter that holds it. */
  among(values: readonly (string | number)[]): [before: string, parameter: unknown, after: string];
  /** A list as the table `wanted`, with the one column `value`. */
  rowsOf(values: number[] | string[]): Expression<unknown>;
  /** A case-sensitive substring test in which no character is special. */
  contains(column: Expression<string>, part: string): Expression<SqlBool>;
  /** What ends a select that locks. */
  locking(lock: RowLock): string;
  /** Locks things that have no row, until the transaction ends. */
  lockNames(tx: Db, kind: LockKind, names: string[]): Promise<void>;
  /** Ascending, and never used again. */
  nextIds(tx: Db, counter: "run" | "schedule", count: number): Promise<number[]>;
}

type Query<R> = Compilable<R> | RawBuilder<R>;

/** What every store function takes: the whole store, or one open transaction. */
export class Db {
  readonly dialect: Dialect;
  readonly connection: Connection;
  /** Builds queries; `all`, `one` and `run` execute them. */
  readonly q: Kysely<Tables>;

  constructor(dialect: Dialect, connection: Connection) {
    this.dialect = dialect;
    this.connection = connection;
    this.q = dialect.builder;
  }

  private execute<R>(query: Query<R>): Promise<Result<R>> {
    const compiled = query.compile(this.q);
    return this.connection.query<R>(compiled.sql, compiled.parameters);
  }

  async all<R>(query: Query<R>): Promise<R[]> {
    return (await this.execute(query)).rows;
  }

  async one<R>(query: Query<R>): Promise<R | undefined> {
    return (await this.execute(query)).rows[0];
  }

  /** Each row as a list of its values, which takes half the time. It is for queries that every run passes through. */
  async lists<R extends Value[]>(query: Query<unknown>): Promise<R[]> {
    const compiled = query.compile(this.q);
    return (await this.connection.query<R>(compiled.sql, compiled.parameters, true)).rows;
  }

  /** Gives the number of rows changed. */
  async run(query: Query<unknown>): Promise<number> {
    return (await this.execute(query)).count;
  }

  async insertMany<T extends Table>(table: T, rows: Insertable<Tables[T]>[], conflict = ""): Promise<void> {
    if (rows.length > 0) await this.connection.insert(table, batchOf(rows as Row[]), conflict);
  }

  async updateMany<T extends Table>(
    table: T,
    key: keyof Tables[T] & string,
    rows: Updateable<Tables[T]>[],
  ): Promise<void> {
    if (rows.length > 0) await this.connection.update(table, key, batchOf(rows as Row[], key));
  }

  among(column: string, values: readonly (string | number)[]): Expression<SqlBool> {
    if (values.length === 0) return sql`1 = 0`;
    const [before, parameter, after] = this.dialect.among(values);
    return sql`${sql.ref(column)} ${sql.raw(before)}${parameter}${sql.raw(after)}`;
  }

  contains(column: string, part: string): Expression<SqlBool> {
    return this.dialect.contains(sql.ref<string>(column), part);
  }

  /** Selects and locks rows until the transaction ends. Order them by id unless locked ones are skipped. */
  lock<T extends Table, R>(query: SelectQueryBuilder<Tables, T, R>, lock: RowLock = "update"): Promise<R[]> {
    return this.all(query.modifyEnd(sql.raw(this.dialect.locking(lock))));
  }

  /** Rows by a list of keys, in the keys' order if locked. It is the hot path's query, so it goes without the builder. */
  async byKeys<T extends Table, C extends keyof Tables[T] & string>(
    table: T,
    columns: readonly C[],
    key: keyof Tables[T] & string,
    keys: readonly (string | number)[],
    lock?: RowLock,
  ): Promise<Pick<Selectable<Tables[T]>, C & keyof Selectable<Tables[T]>>[]> {
    if (keys.length === 0) return [];
    const { engine, ddl } = this.dialect;
    const [before, parameter, after] = this.dialect.among(keys);
    const where = `${key} ${before}${engine === "postgres" ? "$1" : "?"}${after}`;
    const locking = lock ? `order by ${key} ${this.dialect.locking(lock)}` : "";
    const select = `select ${columns} from ${ddl.schema}${table} where ${where} ${locking}`;
    return (await this.connection.query<never>(select, [parameter])).rows;
  }
}

export class Tx extends Db {
  /** The database's time when the transaction began, or the later time that it is dated at. */
  readonly now: number;
  /** Whether it is dated at a later time. What it reads without a lock may have changed by then. */
  readonly early: boolean;
  /** Recorded with every audit entry that it writes. */
  reason?: ChangeReason;
  readonly closing: (() => Promise<void>)[] = [];
  readonly committed: (() => unknown)[] = [];
  private readonly counter: { readonly sent: number };

  constructor(dialect: Dialect, connection: Connection & { readonly sent: number }, now: number, dated = now) {
    super(dialect, connection);
    this.counter = connection;
    this.now = Math.max(now, dated);
    this.early = dated > now;
  }

  /**
   * Takes a lock, and reads what it guards in a later statement, which sees the last holder's work. The two share one
   * round trip if `lock` sends its statements at once. If it waits for anything first, the read waits for it.
   */
  async lockThenRead<L, R>(lock: () => Promise<L>, read: () => Promise<R>): Promise<[L, R]> {
    const before = this.counter.sent;
    const locking = lock();
    if (this.counter.sent === before) await locking;
    return Promise.all([locking, read()]);
  }

  /** Work for the very end, so that its locks are the last to be taken. */
  beforeCommit(work: () => Promise<void>): void {
    this.closing.push(work);
  }

  /** If `callback` gives a promise, the transaction's caller waits for it. */
  afterCommit(callback: () => unknown): void {
    this.committed.push(callback);
  }
}

/** A hint to other instances that something is worth a look. Polling alone is correct. */
export type Hint = "queue" | "limits" | "cursors" | "catalog" | "stop" | "flows" | "checks";

/** An open database. */
export interface Driver {
  dialect: Dialect;
  connection: Connection;
  /** SQLite's way to write without waiting for the disk. Such a write outlives the process, but not a power cut. */
  unsynced?: Pick<Connection, "query">;
  /** Whether no other process can have the database open, so that every earlier server is dead. */
  alone: boolean;
  /** With PostgreSQL, the database's clock as closely as we can follow it, and never ahead of it. */
  clock: Clock;
  /** `limit_ms` bounds each statement, and each pause between two, so that a frozen process keeps no lock. */
  transaction<T>(work: (connection: Connection, now: number) => Promise<T>, limit_ms: number): Promise<T>;
  /** What is known to be wrong with the database, even if it still answers a read. */
  problem(): DatabaseProblem | null;
  hint(hint: Hint): void;
  onHint(listener: (hint: Hint) => void): void;
  close(): Promise<void>;
}
