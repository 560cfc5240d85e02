import { type Expression, type SqlBool, sql } from "kysely";

/** Where a page ended: the last row's sort value and id. */
export type Position = [value: string | number, id: number];

export interface PageRequest {
  limit: number;
  after?: Position;
}

export interface Page<T> {
  items: T[];
  next: Position | null;
}

/** The rows that follow `after` in the order (value, id). */
export function beyond(
  value: Expression<unknown>,
  id: string,
  direction: "asc" | "desc",
  after?: Position,
): Expression<SqlBool> {
  if (!after) return sql`1 = 1`;
  return sql`(${value}, ${sql.ref(id)}) ${sql.raw(direction === "asc" ? ">" : "<")} (${after[0]}, ${after[1]})`;
}

/** Takes rows fetched with one to spare, which shows whether more follow. */
export function pageOf<T>(rows: T[], limit: number, position: (row: T) => Position): Page<T> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next: rows.length > limit && last ? position(last) : null };
}
