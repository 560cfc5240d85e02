import { type SqlBool, sql } from "kysely";
import type { FileChunk, FilesRequest, OfAttempt } from "../../model/runs/log.ts";
import type { Db } from "../db.ts";
import { isOf } from "./storage.ts";

const CHUNKS_AT_ONCE = 8;

/** The files that have arrived whole, by name. */
export function storedFiles(db: Db, attempt: OfAttempt): Promise<Pick<FileChunk, "name" | "size" | "secret">[]> {
  const files = db.q
    .selectFrom("files")
    .select(["name", "total as size", sql<0 | 1>`max(secret)`.as("secret")])
    .where(isOf(attempt));
  return db.all(files.groupBy(["name", "total"]).having(sql<SqlBool>`sum(files.size) = total`).orderBy("name"));
}

/** The next few chunks, by name and position. */
export function readFileChunks(db: Db, { after, ...attempt }: FilesRequest): Promise<FileChunk[]> {
  let query = db.q
    .selectFrom("files")
    .select(["name", "total", "position", "size", "packed", "secret"])
    .where(isOf(attempt));
  if (after) query = query.where(sql<SqlBool>`(name, position) > (${after.name}, ${after.position})`);
  return db.all(query.orderBy("name").orderBy("position").limit(CHUNKS_AT_ONCE));
}
