import { resolve } from "node:path";
import type { Command } from "commander";
import { define, JSON_FLAG, type Json } from "../define.ts";
import { badUsage, Failure } from "../failure.ts";
import { say } from "../language.ts";
import { printTable } from "../table.ts";
import { answer, print, remark } from "../terminal.ts";

type Flags = Json & { database?: string; dataDir?: string };

const PROGRESS_MS = 1000;

export function dbCommands(program: Command): void {
  const [backupExample, copyExample] = ["db backup backup.db", "db copy --to postgres://tickwell@db/jobs"];
  const db = define(program, "db", "Back up a SQLite database, or move it to PostgreSQL", [backupExample, copyExample]);
  const command = (usage: string, summary: string, example: string): Command =>
    define(db, usage, summary, [example])
      .option("--data-dir <folder>", "the server's data folder (default: that of your local server)")
      .option("--database <path>", "the SQLite file")
      .option(...JSON_FLAG);

  command("backup <file>", "Copy the SQLite database to a file, while the server runs", backupExample)
    .option("--force", "replace the file if it exists")
    .action(backup);
  command("copy", "Copy everything from SQLite to an empty PostgreSQL database", copyExample)
    .requiredOption("--to <url>", "the PostgreSQL URL; its password may be in PGPASSWORD")
    .action(copy);
}

async function sqlitePath({ database, dataDir: data_dir }: Flags): Promise<string> {
  const { locateDatabase } = await import("../../server/locate-database.ts");
  const { isPostgresUrl } = await import("../../store/store.ts");
  const found = await locateDatabase({ database, data_dir });
  if (!isPostgresUrl(found)) return resolve(found);
  throw new Failure(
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
  const size = (bytes / 1e6).toFixed(1);
  answer(flags, { database, file: resolve(file), bytes }, () =>
    print(
      say(`Copied ${database} to ${file} (${size} MB).`, `${database} скопирована в ${file} (${size} МБ).`),
      "green",
    ),
  );
}

async function copy(flags: Flags & { to: string }): Promise<void> {
  const { copyDatabase } = await import("../../store/copy.ts");
  const { isPostgresUrl } = await import("../../store/store.ts");
  if (!isPostgresUrl(flags.to))
    throw badUsage(say("--to: expected a postgres:// URL.", "--to: ожидается адрес postgres://."));
  const database = await sqlitePath(flags);
  let shownAt = Date.now();
  const tables = await copyDatabase(database, flags.to, (table, copied, total) => {
    if (Date.now() - shownAt < PROGRESS_MS) return;
    shownAt = Date.now();
    remark(`${table}: ${copied} / ${total} (${Math.floor((100 * copied) / total)}%)`);
  });
  answer(flags, { database, tables }, () => {
    const filled = Object.entries(tables).filter(([, rows]) => rows > 0);
    printTable(filled, [
      { title: say("TABLE", "ТАБЛИЦА"), cell: ([table]) => table },
      { title: say("ROWS", "СТРОК"), cell: ([, rows]) => String(rows) },
    ]);
    print(say(`Copied ${database}; the counts match.`, `${database} скопирована; число строк совпадает.`), "green");
    remark(
      say(
        "Serve it with --database and that URL. Don't serve the SQLite database again, or jobs will run twice.",
        "Запускайте сервер с --database и этим адресом. Не запускайте его на старой базе: задачи выполнятся дважды.",
      ),
    );
  });
}
