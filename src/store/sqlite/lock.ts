import Database from "better-sqlite3";

/**
 * Takes the operating system's lock on a file, which ends with the process however that ends. Gives the function that
 * releases it, or null if someone else has it.
 */
export function lockFile(path: string): (() => void) | null {
  const file = new Database(path, { timeout: 0 });
  try {
    file.pragma("journal_mode = memory");
    file.exec("begin exclusive");
    return () => void file.close();
  } catch (error) {
    file.close();
    if (error instanceof Database.SqliteError && error.code === "SQLITE_BUSY") return null;
    throw error;
  }
}
