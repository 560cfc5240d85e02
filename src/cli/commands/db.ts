import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Command } from "commander";
import { DEFAULT_SCHEMA } from "../../model/cluster/database.ts";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { badUsage, CliError } from "../error.ts";
import { type VariableFlags, variablesOf, withVariableFlags } from "../flags/files.ts";
import { say } from "../language.ts";
import { printTable } from "../terminal/table.ts";
import { answer, print, remark } from "../terminal/terminal.ts";

type Flags = Json & VariableFlags & { database?: string; dataDir?: string };

const PROGRESS_MS = 1000;

export function dbCommands(program: Command): void {
  const [backupExample, copyExample] = ["db backup backup.db", "db copy --to postgres://tickwell@db/jobs"];
  const db = define(program, "db", "Back up a SQLite database, move it to PostgreSQL, or migrate a database", [
    backupExample,
    copyExample,
  ]);
  const command = (usage: string, summary: string, example: string): Command =>
    withVariableFlags(define(db, usage, summary, [example]))
      .option("--data-dir <folder>", "the server's data folder (default: that of your local server)")
      .option("--database <path>", "the SQLite file")
      .option(...JSON_FLAG);

  command("backup <file>", "Copy the SQLite database to a file, while the server runs", backupExample)
    .option("--force", "replace the file if it exists")
    .action(backup);
  command("copy", "Copy everything from SQLite to an empty PostgreSQL database", copyExample)
    .requiredOption("--to <url>", "the PostgreSQL URL; its password may be in PGPASSWORD")
    .option("--schema <name>", "the schema to copy into (default: the schema setting here, or tickwell)")
    .action(copy);
  withVariableFlags(
    define(db, "migrate", "Create or upgrade the database's tables, and exit", [
      "db migrate --database postgres://owner@db/jobs",
    ]),
  )
    .option("--data-dir <folder>", "the server's data folder (default: that of your local server)")
    .option("--database <url>", "a PostgreSQL URL, or a SQLite file")
    .option("--schema <name>", "the PostgreSQL schema (default: the schema setting here, or tickwell)")
    .option(...JSON_FLAG)
    .action(migrate);
}

async function migrate({ database, dataDir: data_dir, ...flags }: Flags & { schema?: string }): Promise<void> {
  const { locateDatabase, locateSchema } = await import("../../server/locate-database.ts");
  const { isPostgresUrl, openStore } = await import("../../store/store.ts");
  const found = await locateDatabase({ database, data_dir }, variablesOf(flags));
  const schema = await locateSchema(flags.schema, variablesOf(flags));
  const store = await openStore(found, { schema, log: remark });
  await store.driver.close();
  // A URL may hold a password.
  const where = isPostgresUrl(found) ? { schema } : { database: resolve(found) };
  const name = where.database ?? say(`The schema ${schema}`, `Схема ${schema}`);
  answer(flags, where, () => print(say(`${name} is up to date.`, `${name}: все миграции применены.`), "green"));
}

async function sqlitePath({ database, dataDir: data_dir, ...flags }: Flags): Promise<string> {
  const { locateDatabase } = await import("../../server/locate-database.ts");
  const { isPostgresUrl } = await import("../../store/store.ts");
  const found = await locateDatabase({ database, data_dir }, variablesOf(flags));
  if (!isPostgresUrl(found)) return resolve(found);
  throw new CliError(
    say(
      "The database is PostgreSQL, so use pg_dump; or name a SQLite file with --database.",
      "База данных — PostgreSQL: используйте pg_dump или укажите файл SQLite через --database.",
    ),
  );
}

async function backup(file: string, flags: Flags & { force?: boolean }): Promise<void> {
  const { backUp } = await import("../../store/sqlite/backup.ts");
  const database = await sqlitePath(flags);
  const bytes = backUp(database, file, flags.force ?? false);
  const size = (bytes / 1e6).toFixed(1).replace(".", say(".", ","));
  answer(flags, { database, file: resolve(file), bytes }, () =>
    print(
      say(`Copied ${database} to ${file} (${size} MB).`, `${database} скопирована в ${file} (${size} МБ).`),
      "green",
    ),
  );
  const key = join(flags.dataDir ?? dirname(database), "secrets-key");
  if (existsSync(key) && !flags.json)
    remark(
      say(
        `The copy's stored secrets can't be read without ${key}. Back that up too, in another place.`,
        `Хранимые секреты в копии не прочитать без ${key}. Сохраните и его, в другом месте.`,
      ),
    );
}

async function copy(flags: Flags & { to: string; schema?: string }): Promise<void> {
  const { copyDatabase } = await import("../../store/copy.ts");
  const { isPostgresUrl } = await import("../../store/store.ts");
  if (!isPostgresUrl(flags.to))
    throw badUsage(say("--to: expected a postgres:// URL.", "--to: ожидается адрес postgres://."));
  const database = await sqlitePath(flags);
  const { locateSchema } = await import("../../server/locate-database.ts");
  const schema = await locateSchema(flags.schema, variablesOf(flags));
  let shownAt = Date.now();
  const tables = await copyDatabase(
    database,
    flags.to,
    (table, copied, total) => {
      if (Date.now() - shownAt < PROGRESS_MS) return;
      shownAt = Date.now();
      remark(`${table}: ${copied} / ${total} (${Math.floor((100 * copied) / total)}%)`);
    },
    schema,
  );
  answer(flags, { database, schema, tables }, () => {
    const filled = Object.entries(tables).filter(([, rows]) => rows > 0);
    printTable(filled, [
      { title: say("TABLE", "ТАБЛИЦА"), cell: ([table]) => table },
      { title: say("ROWS", "СТРОК"), cell: ([, rows]) => String(rows) },
    ]);
    print(say(`Copied ${database}; the counts match.`, `${database} скопирована; число строк совпадает.`), "green");
    const flag = schema === DEFAULT_SCHEMA ? "" : ` (--schema ${schema})`;
    remark(
      say(
        `Serve it with --database and that URL${flag}. The SQLite database is marked as moved, so no server starts on it.`,
        `Запускайте сервер с --database и этим адресом${flag}. Старая база помечена как перенесённая, и сервер на ней не запустится.`,
      ),
    );
  });
}
