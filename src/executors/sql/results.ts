import { writeJson } from "../../model/json.ts";
import { MAX_RESULT_BYTES } from "../../model/runs/attempt.ts";
import { ExplainedFailure } from "../outcomes.ts";
import { MAX_RAW_BYTES } from "../runner/protocol.ts";
import type { SqlSession } from "./driver.ts";
import type { Statement } from "./statements.ts";

const MAX_QUERY_ROWS = 1000;

export interface SqlResult {
  columns: string[];
  rows: Record<string, unknown>[];
  row_count: number;
  truncated?: true;
}

/** A row is an object, so a repeated name would hide a cell. The second `count` becomes `count_2`. */
function distinct(names: string[]): string[] {
  const [given, taken] = [new Set(names), new Set<string>()];
  return names.map((name) => {
    let free = name;
    for (let n = 2; taken.has(free) || (free !== name && given.has(free)); n++) free = `${name}_${n}`;
    taken.add(free);
    return free;
  });
}

/** A cell in a form that JSON holds unchanged. */
function plain(cell: unknown): unknown {
  if (Buffer.isBuffer(cell)) return cell.toString("base64");
  if (Array.isArray(cell)) return cell.map(plain);
  return typeof cell === "number" && !Number.isFinite(cell) ? String(cell) : cell;
}

/** Counts every row, and keeps the first ones that fit. Of a procedure's several result sets, the last is kept. */
async function collect(
  session: SqlSession,
  { sql, values }: Pick<Statement, "sql" | "values">,
  bytes: number,
  most: number,
): Promise<SqlResult> {
  let result: SqlResult = { columns: [], rows: [], row_count: 0 };
  let room = bytes;
  const affected = await session.run(sql, values, {
    start(names) {
      result = { columns: distinct(names), rows: [], row_count: 0 };
      room = bytes;
    },
    add(cells) {
      if (++result.row_count > most) room = -1;
      if (room < 0) return;
      const row = Object.fromEntries(result.columns.map((name, index) => [name, plain(cells[index])]));
      room -= Buffer.byteLength(writeJson(row)) + 1;
      if (room >= 0) result.rows.push(row);
    },
  });
  if (result.rows.length < result.row_count) return { ...result, truncated: true };
  return result.columns.length > 0 ? result : { ...result, row_count: affected };
}

export const resultOf = (session: SqlSession, statement: Pick<Statement, "sql" | "values">): Promise<SqlResult> =>
  collect(session, statement, MAX_RESULT_BYTES - 4096, Number.POSITIVE_INFINITY);

export const command = (session: SqlSession, sql: string): Promise<SqlResult> => resultOf(session, { sql, values: [] });

/** All the rows of a timing's query: part of a timing would be a wrong timing. */
export async function allRowsOf(
  session: SqlSession,
  statement: Statement,
): Promise<Pick<SqlResult, "columns" | "rows">> {
  const { columns, rows, truncated } = await collect(session, statement, MAX_RAW_BYTES / 2, MAX_QUERY_ROWS);
  if (truncated) throw new ExplainedFailure(`The query may give at most ${MAX_QUERY_ROWS} rows, and 512 KiB.`);
  return { columns, rows };
}
