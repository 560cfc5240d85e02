import {
  type Compilable,
  type Expression,
  type Insertable,
  type Kysely,
  type RawBuilder,
  type SelectQueryBuilder,
  type SqlBool,
  sql,
  type Updateable,
} from "kysely";
import type { Clock } from "../model/clock.ts";
import type { Tables } from "./tables.ts";

export type Table = keyof Tables;
export type Value = string | number | null;
export type Row = Record<string, Value | undefined>;

export interface Result<R> {
  rows: R[];
  /** Rows changed. */
  count: number;
}

/** One connection or a pool. Statements run in the order in which they were sent, awaited or not. */
export interface Connection {
  query<R>(sql: string, values: readonly unknown[]): Promise<Result<R>>;
  /** Many rows with the same columns. `conflict` is an `on conflict` clause. */
  insert(table: Table, rows: Row[], conflict: string): Promise<void>;
  update(table: Table, key: string, rows: Row[]): Promise<void>;
  /** The compare-and-set that prevents a second start. Gives the ids that moved; a locked row does not. */
  moveCursors(moves: CursorMove[]): Promise<number[]>;
}

export interface CursorMove {
  schedule_id: number;
  version: number;
  from: number | null;
  to: number | null;
  settled_at: number;
}

export type LockKind = "migration" | "definitions" | "limit" | "dedupe" | "breaker" | "access" | "report" | "alert";
export type RowLock = "update" | "update skip locked" | "key share";

/** All that differs between the engines in the text of a query. */
export interface Dialect {
  engine: "sqlite" | "postgres";
  builder: Kysely<Tables>;
  ddl: { schema: string; int: string; name: string; serial: string; counters: string };
  prepareSchema(tx: Db): Promise<void>;
  /** Membership of a list of any length, as one parameter. */
  among(column: Expression<unknown>, values: readonly (string | number)[]): Expression<SqlBool>;
  /** A case-sensitive substring test in which no character is special. */
  contains(column: Expression<string>, part: string): Expression<SqlBool>;
  locking<T extends Table, R>(query: SelectQueryBuilder<Tables, T, R>, lock: RowLock): Compilable<R>;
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

  /** Gives the number of rows changed. */
  async run(query: Query<unknown>): Promise<number> {
    return (await this.execute(query)).count;
  }

  async insertMany<T extends Table>(table: T, rows: Insertable<Tables[T]>[], conflict = ""): Promise<void> {
    if (rows.length > 0) await this.connection.insert(table, rows as Row[], conflict);
  }

  async updateMany<T extends Table>(
    table: T,
    key: keyof Tables[T] & string,
    rows: Updateable<Tables[T]>[],
  ): Promise<void> {
    if (rows.length > 0) await this.connection.update(table, key, rows as Row[]);
  }

  among(column: string, values: readonly (string | number)[]): Expression<SqlBool> {
    return this.dialect.among(sql.ref(column), values);
  }

  contains(column: string, part: string): Expression<SqlBool> {
    return this.dialect.contains(sql.ref<string>(column), part);
  }

  /** Selects and locks rows until the transaction ends. Order them by id unless locked ones are skipped. */
  lock<T extends Table, R>(query: SelectQueryBuilder<Tables, T, R>, lock: RowLock = "update"): Promise<R[]> {
    return this.all(this.dialect.locking(query, lock));
  }
}

export class Tx extends Db {
  /** The database's time when the transaction began. */
  readonly now: number;
  readonly closing: (() => Promise<void>)[] = [];
  readonly committed: (() => void)[] = [];

  constructor(dialect: Dialect, connection: Connection, now: number) {
    super(dialect, connection);
    this.now = now;
  }

  /** Work for the very end, so that its locks are the last to be taken. */
  beforeCommit(work: () => Promise<void>): void {
    this.closing.push(work);
  }

  afterCommit(callback: () => void): void {
    this.committed.push(callback);
  }
}

/** A hint to other instances that something is worth a look. Polling alone is correct. */
export type Hint = "queue" | "cursors" | "catalog" | "stop";

/** An open database. */
export interface Driver {
  dialect: Dialect;
  connection: Connection;
  /** With PostgreSQL, the database's clock as closely as we can follow it, and never ahead of it. */
  clock: Clock;
  /** `limit_ms` bounds each statement, and each pause between two, so that a frozen process keeps no lock. */
  transaction<T>(work: (connection: Connection, now: number) => Promise<T>, limit_ms: number): Promise<T>;
  hint(hint: Hint): void;
  onHint(listener: (hint: Hint) => void): void;
  close(): Promise<void>;
}
