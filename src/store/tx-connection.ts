import type { Batch } from "./batch.ts";
import type { Connection, Result, Table } from "./db.ts";

/**
 * A transaction's connection, which fails every statement with the first error. Work that was under way beside a failed
 * statement would otherwise go on after the rollback: outside any transaction, or inside someone else's.
 */
export class TxConnection implements Connection {
  /** How many statements have been sent. */
  sent = 0;
  private readonly connection: Connection;
  private failed: { error: unknown } | null = null;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  fail(error: unknown): unknown {
    this.failed ??= { error };
    return this.failed.error;
  }

  query<R>(sql: string, values: readonly unknown[], lists?: boolean): Promise<Result<R>> {
    return this.send(() => this.connection.query<R>(sql, values, lists));
  }

  insert(table: Table, batch: Batch, conflict: string): Promise<void> {
    return this.send(() => this.connection.insert(table, batch, conflict));
  }

  update(table: Table, key: string, batch: Batch): Promise<void> {
    return this.send(() => this.connection.update(table, key, batch));
  }

  private async send<T>(statement: () => Promise<T>): Promise<T> {
    if (this.failed) throw this.failed.error;
    this.sent++;
    try {
      return await statement();
    } catch (error) {
      throw this.fail(error);
    }
  }
}
