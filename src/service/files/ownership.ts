import type { Db } from "../../store/db.ts";

// Whose things a set of files may replace. Only this file asks which database it is.

/** The owner on SQLite when no name is given. If the database is copied to PostgreSQL, any name may inherit from it. */
export const UNNAMED = "files";

/** Whether several instances, each with files of its own, may use this database. */
export const isShared = (db: Db): boolean => db.dialect.engine === "postgres";

export interface Ownership {
  /** Whether what `other` holds is part of this set, so that it is removed when the files don't have it. */
  holds(other: string | null): boolean;
  /** Whether what `other` holds passes to this set when the files have it. */
  inherits(other: string | null): boolean;
  /** The meta key of the entries that were adopted from this set. */
  adoptions: string;
}

/** A database that serves one process has one served set, whatever name it goes by. */
export function ownershipOf(db: Db, owner: string): Ownership {
  const holds = (other: string | null): boolean => (isShared(db) ? other === owner : other !== null);
  return {
    holds,
    inherits: (other) => holds(other) || other === UNNAMED,
    adoptions: isShared(db) ? `adopted ${owner}` : "adopted",
  };
}
