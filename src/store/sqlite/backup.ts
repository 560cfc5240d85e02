import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fsyncSync, openSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import { text } from "../../language/text.ts";
import { conflict, notFound, unavailable } from "../../model/errors.ts";

export function needDatabaseAt(path: string): void {
  // SQLite would take an empty file for a database, and its copy could replace the last good backup.
  if (!existsSync(path) || statSync(path).size === 0)
    throw notFound(
      text(
        `There is no database at ${path}. Name it with --data-dir or --database.`,
        `Базы данных ${path} нет. Укажите её через --data-dir или --database.`,
      ),
    );
}

/**
 * Writes a snapshot of one moment, and gives its size. It is one read transaction, so a server's writes neither wait for
 * it nor make it start over. The file appears whole or not at all.
 */
export function backUp(path: string, target: string, overwrite: boolean): number {
  needDatabaseAt(path);
  if (existsSync(target)) {
    const own = ["", "-wal", "-shm", ".lock"].map((suffix) => realpathSync(path) + suffix);
    if (own.includes(realpathSync(target)))
      throw conflict("same_file", text(`${target} is the database itself.`, `${target} — это сама база данных.`));
    if (!overwrite)
      throw conflict(
        "exists",
        text(`${target} exists. Add --force to replace it.`, `${target} уже есть. Чтобы заменить, добавьте --force.`),
      );
  }
  const draft = `${target}.${randomUUID().slice(0, 8)}.partial`;
  let database: Database.Database | undefined;
  try {
    closeSync(openSync(draft, "wx", 0o600));
    database = new Database(path, { readonly: true });
    database.prepare("vacuum into ?").run(draft);
    sync(draft);
    renameSync(draft, target);
    sync(dirname(target));
    return statSync(target).size;
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    const cause = (error as Error).message.replace(draft, target);
    throw unavailable("backup_failed", text(`The backup failed: ${cause}`, `Не удалось создать копию: ${cause}`));
  } finally {
    database?.close();
  }
}

function sync(path: string): void {
  const file = openSync(path, "r");
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}
