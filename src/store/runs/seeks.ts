import { type Expression, type SqlBool, sql } from "kysely";
import type { Status } from "../../model/runs/run.ts";
import type { Db } from "../db.ts";
import type { Position } from "../page.ts";

// Pieces of queries that read a few entries of an index, however many runs there are. SQLite answers on the thread that
// starts ticks, so a query that walks a long queue would hold them up.

/** How many rows one statement may step over, where all must be looked at. It takes a few milliseconds. */
export const SLICE = 25_000;

/** Unfinished runs of one status. The terms are those of the partial indexes, word for word, or SQLite would not use them. */
export const withStatus = (status: Status): Expression<SqlBool> =>
  status === "running"
    ? sql`status in ('running', 'awaiting') and owner > ''`
    : sql`status = ${sql.lit(status)} and status <> 'running'`;

/**
 * The unfinished runs of one status, as a table to select from. No index puts running runs in order, and the limit
 * makes the database find those few first, instead of following some other index through the queue.
 */
export function liveRuns(db: Db, status: Status) {
  const runs = db.q.selectFrom("live_runs").where(withStatus(status));
  if (status !== "running") return runs;
  return db.q.selectFrom(
    runs
      .selectAll()
      .limit(sql.lit(2 ** 31 - 1))
      .as("live_runs"),
  ) as unknown as typeof runs;
}

/**
 * The rows before a position in the order (column, id), as conditions to read one after another. A comparison of pairs
 * would be shorter, but SQLite then steps over every row with the same time, and a million jobs may share one.
 */
export function before(column: string, position?: Position): Expression<SqlBool>[] {
  if (!position) return [sql`1 = 1`];
  const [name, [value, id]] = [sql.ref(column), position];
  return [sql`${name} = ${value} and id < ${id}`, sql`${name} < ${value}`];
}

/** Several selects as one statement, so that a run which changes meanwhile is in exactly one of them. */
export const allOf = <Row>(db: Db, selects: Expression<Row>[]): Promise<Row[]> =>
  selects.length === 0
    ? Promise.resolve([])
    : db.all(
        sql<Row>`${sql.join(
          selects.map((select) => sql`select * from ${select} as part`),
          sql` union all `,
        )}`,
      );

/**
 * Begins a statement with the table `found (value)`, which has the distinct values of an indexed column, in order, and
 * then a null. It jumps from one value to the next, however many rows share each. `next` selects the first value after
 * a given one.
 */
export const withDistinct = (
  first: Expression<unknown>,
  next: (previous: Expression<never>) => Expression<unknown>,
): Expression<unknown> => sql`
  with recursive found (value) as (
    select ${first} union all select ${next(sql.ref<never>("found.value"))} from found where value is not null)`;

interface Groups {
  table: "live_runs" | "runs";
  where: Expression<SqlBool>;
  /** An index must lead from `where` to this column, and on to `newest_by`. */
  by: "schedule_id" | "script_id";
  newest_by: "due_at" | "ended_at";
}

/** The id of each group's newest run, for up to `limit` groups. */
export async function newestOfEach(db: Db, { table, where, by, newest_by }: Groups, limit: number): Promise<number[]> {
  const runs = db.q.selectFrom(table).where(where).limit(1);
  const groups = runs.select(by).where(by, "is not", null).orderBy(by);
  const current = sql.ref<never>("found.value");
  const newest = runs.select("id").where(by, "=", current).orderBy(newest_by, "desc").orderBy("id", "desc");
  const rows = await db.all(sql<{ id: number }>`
    ${withDistinct(groups, (previous) => groups.where(by, ">", previous))}
    select ${newest} as id from found where value is not null limit ${limit}`);
  return rows.map((row) => row.id);
}
