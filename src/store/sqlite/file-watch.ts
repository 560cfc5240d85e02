import { type Stats, statSync } from "node:fs";
import Database from "better-sqlite3";
import type { DatabaseProblem } from "../../model/cluster/database.ts";

/** A write that failed is held against the database for two heartbeats, since a smaller one may pass in between. */
const WRITE_FAILURE_MS = 10_000;

const statOf = (path: string): Stats | undefined => statSync(path, { throwIfNoEntry: false });

/**
 * Notices what SQLite doesn't. It goes on writing to a file that has been deleted, and reads from its cache what has been
 * overwritten on disk, so it would acknowledge writes that no restart can find.
 */
export class FileWatch {
  private readonly database: Database.Database;
  private readonly path: string;
  /** The file as our own last statement left it. */
  private seen: Stats;
  private readonly log_inode: number | undefined;
  /** Damage lasts until a restart: more writes could only spread it. */
  private damage: DatabaseProblem | null = null;
  private write_failure: { problem: DatabaseProblem; at: number } | null = null;

  /** `path` is the file's real one, beside which SQLite keeps its log. */
  constructor(database: Database.Database, path: string) {
    this.database = database;
    this.path = path;
    this.seen = statSync(path);
    this.log_inode = statOf(`${path}-wal`)?.ino;
  }

  /** Why the database mustn't be used, if so. `ours` says that a change since the last look is this process's doing. */
  look(ours: boolean): DatabaseProblem | null {
    if (this.damage) return this.damage;
    const now = statOf(this.path);
    if (!this.isInPlace(now)) return "deleted";
    const changed = now.size !== this.seen.size || now.mtimeMs !== this.seen.mtimeMs;
    this.seen = now;
    if (now.size === 0) this.damage = "emptied";
    else if (changed && !ours && !this.isSound()) this.damage = "malformed";
    return this.damage;
  }

  /** Remembers an error that is the file's fault rather than the statement's. */
  note(code: string): void {
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) this.damage ??= "malformed";
    else if (/^SQLITE_(FULL|IOERR|READONLY)/.test(code))
      this.write_failure = { problem: code === "SQLITE_FULL" ? "full" : "unwritable", at: performance.now() };
  }

  get problem(): DatabaseProblem | null {
    const { write_failure: failure } = this;
    const recent = failure && performance.now() - failure.at < WRITE_FAILURE_MS ? failure.problem : null;
    return this.damage ?? (this.isInPlace(statOf(this.path)) ? recent : "deleted");
  }

  private isInPlace(now: Stats | undefined): now is Stats {
    return now?.ino === this.seen.ino && statOf(`${this.path}-wal`)?.ino === this.log_inode;
  }

  private isSound(): boolean {
    try {
      this.database.pragma("shrink_memory");
      return this.database.pragma("quick_check(1)", { simple: true }) === "ok";
    } catch (error) {
      return !(error instanceof Database.SqliteError && /^SQLITE_(CORRUPT|NOTADB)/.test(error.code));
    }
  }
}
