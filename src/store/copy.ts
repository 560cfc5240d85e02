import Database from "better-sqlite3";
import { type RawBuilder, sql } from "kysely";
import { text } from "../language/text.ts";
import { conflict, TickwellError } from "../model/errors.ts";
import { batchOf, type Row } from "./batch.ts";
import { setMeta } from "./cluster/meta.ts";
import type { Table, Tx } from "./db.ts";
import { MOVED_AT, unmarkMoved } from "./moved.ts";
import { needDatabaseAt } from "./sqlite/backup.ts";
import { openMigrated, type Store } from "./store.ts";

const BATCH_ROWS = 5000;
const BATCH_CHARACTERS = 4_000_000;
const LIMIT_MS = 3_600_000;
/** How long the old server has to come back on the copy, and take its kept jobs over. */
const LEASE_MS = 300_000;

export type Progress = (table: string, copied: number, total: number) => void;

/**
 * Copies all of a SQLite database to an empty PostgreSQL one, or nothing, and marks the source as moved. Gives the number
 * of rows in each table.
 */
export async function copyDatabase(
  path: string,
  url: string,
  progress: Progress,
  schema?: string,
): Promise<Record<string, number>> {
  needDatabaseAt(path);
  // Holding the source open keeps a server from starting on it, and both sides are migrated alike.
  const held = await openMigrated(path).catch(refuseIfServed);
  let source: Database.Database | undefined;
  let target: Store | undefined;
  try {
    const from = new Database(path, { readonly: true });
    source = from;
    target = await openMigrated(url, { schema });
    return await target.transaction(async (tx) => {
      const counts = await copyAll(from, tx, progress);
      // The source may carry the mark of an earlier copy.
      await unmarkMoved(tx);
      // Marked before the commit, so that no crash leaves two databases that can both be served.
      await setMeta(held, MOVED_AT, new Date(tx.now).toISOString());
      return counts;
    }, LIMIT_MS);
  } finally {
    source?.close();
    await Promise.all([held.driver.close(), target?.driver.close()]);
  }
}

function refuseIfServed(error: unknown): never {
  if (!(error instanceof TickwellError) || error.code !== "database_locked") throw error;
  throw conflict(
    "database_locked",
    text(
      "A server is using this database. Stop it first, or what it does during the copy would be left behind.",
      "С этой базой работает сервер. Сначала остановите его, иначе сделанное во время копирования потеряется.",
    ),
  );
}

const qualified = (tx: Tx, table: Table): RawBuilder<unknown> => sql`${sql.raw(tx.dialect.ddl.schema)}${sql.id(table)}`;

async function copyAll(source: Database.Database, tx: Tx, progress: Progress): Promise<Record<string, number>> {
  const here = (table: Table): number => source.prepare(`select count(*) from "${table}"`).pluck().get() as number;
  const there = async (table: Table): Promise<number | undefined> =>
    (await tx.one(sql<{ count: number }>`select count(*) from ${qualified(tx, table)}`))?.count;
  if (here("migrations") !== (await there("migrations")))
    throw conflict(
      "newer_database",
      text(
        "A newer Tickwell has upgraded one of the two databases. Copy with that version.",
        "Одну из баз обновила более новая версия Tickwell. Копируйте с её помощью.",
      ),
    );

  // The database's own list, so that no table can be forgotten. Counters are sequences in PostgreSQL.
  const tables = source
    .prepare(
      `select name from sqlite_schema
       where type = 'table' and name not glob 'sqlite_*' and name not in ('migrations', 'counters') order by name`,
    )
    .pluck()
    .all() as Table[];
  await tx.run(sql`lock table ${sql.join(tables.map((table) => qualified(tx, table)))} in exclusive mode`);
  for (const table of tables)
    if (await tx.one(sql`select 1 from ${qualified(tx, table)} limit 1`))
      throw conflict(
        "not_empty",
        text(
          `The target already has Tickwell's data (in ${table}). Use a database that no server has started on.`,
          `В целевой базе уже есть данные Tickwell (${table}). Нужна база, на которой ещё не запускали сервер.`,
        ),
      );

  const counts: Record<string, number> = {};
  for (const table of tables) {
    const total = here(table);
    let copied = 0;
    const copy = async (): Promise<number | undefined> => {
      for (const rows of batches(source.prepare<[], Row>(`select * from "${table}"`).iterate())) {
        await tx.connection.insert(table, batchOf(rows), "");
        copied += rows.length;
        progress(table, copied, total);
      }
      return there(table);
    };
    // An insert's error may show only with a later statement.
    const arrived = await copy().catch((error) => Promise.reject(failedAt(table, error)));
    if (arrived !== total)
      throw conflict(
        "count_mismatch",
        text(
          `${table} has ${total} rows, but ${arrived} arrived. Nothing was kept.`,
          `В ${table} строк: ${total}, а скопировано ${arrived}. Копирование отменено.`,
        ),
      );
    await tx.run(sql`analyze ${qualified(tx, table)}`);
    counts[table] = total;
  }
  await continueIds(source, tx);
  // A server's lease on SQLite never lapses, and on PostgreSQL nobody else would ever end what it left running.
  const lapses_at = tx.now + LEASE_MS;
  await tx.run(tx.q.updateTable("leases").set({ expires_at: lapses_at }).where("expires_at", ">", lapses_at));
  return counts;
}

const failedAt = (table: Table, { message }: Error): TickwellError =>
  conflict(
    "copy_failed",
    text(
      `Can't copy ${table}: ${message}. Nothing was kept.`,
      `Не удалось скопировать ${table}: ${message}. Копирование отменено.`,
    ),
  );

function* batches(rows: Iterable<Row>): Generator<Row[]> {
  let [batch, size]: [Row[], number] = [[], 0];
  for (const row of rows) {
    batch.push(row);
    for (const value of Object.values(row)) if (typeof value === "string") size += value.length;
    if (batch.length < BATCH_ROWS && size < BATCH_CHARACTERS) continue;
    yield batch;
    [batch, size] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}

/** From the last id given out, not the largest that is left: the id of a deleted row is never used again. */
async function continueIds(source: Database.Database, tx: Tx): Promise<void> {
  const last = (query: string) => source.prepare<[], { name: string; value: number }>(query).all();
  for (const { name, value } of last("select name, value from counters where value > 0"))
    await tx.run(sql`select setval(${`${tx.dialect.ddl.schema}${name}_ids`}, ${value})`);
  for (const { name, value } of last("select name, seq as value from sqlite_sequence where seq > 0"))
    await tx.run(sql`select setval(pg_get_serial_sequence(${tx.dialect.ddl.schema + name}, 'id'), ${value})`);
}
