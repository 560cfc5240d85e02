import { MAX_RESULT_BYTES } from "../../model/runs/attempt.ts";
import { failed, messageOf, Refusal, stopped, withoutBigInt } from "../outcomes.ts";
import { type Answer, MAX_RAW_BYTES, type SqlTask } from "../runner/protocol.ts";
import type { Driver, Session } from "./driver.ts";
import { type Dialect, type Statement, splitStatements } from "./statements.ts";

// Runs in a worker.

const MAX_QUERY_ROWS = 1000;
const CANCEL_AGAIN_MS = 250;

const DRIVERS: Record<Dialect, () => Promise<{ driver: Driver }>> = {
  postgres: () => import("./postgres.ts"),
  mysql: () => import("./mysql.ts"),
  sqlite: () => import("./sqlite.ts"),
};

function dialectOf(url: string): Dialect {
  if (url.startsWith("/")) return "sqlite";
  if (/^postgres(ql)?:\/\//i.test(url)) return "postgres";
  if (/^(mysql|mariadb):\/\//i.test(url)) return "mysql";
  throw new Refusal("A SQL connection is postgres://…, mysql://…, or the path of a SQLite file.");
}

/** Maintenance that databases refuse to do inside a transaction. */
const standsAlone = ({ words }: Statement): boolean =>
  ["vacuum", "reindex", "cluster"].includes(words[0] ?? "") || words.slice(0, 4).includes("concurrently");

function rowJson(row: Record<string, unknown>): string {
  const cells = Object.entries(row).map(([name, cell]) => [
    name,
    Buffer.isBuffer(cell) ? cell.toString("base64") : cell,
  ]);
  return JSON.stringify(Object.fromEntries(cells), withoutBigInt);
}

/** Counts every row, and keeps the first ones that fit. */
async function collect(session: Session, { sql, values }: Statement, isQuery: boolean): Promise<object> {
  const rows: unknown[] = [];
  let room = isQuery ? MAX_RAW_BYTES / 2 : MAX_RESULT_BYTES - 4096;
  let count = 0;
  const { columns, affected } = await session.run(sql, values, (row) => {
    count++;
    if (room < 0) return;
    const json = rowJson(row);
    room -= isQuery && count > MAX_QUERY_ROWS ? MAX_RAW_BYTES : Buffer.byteLength(json) + 1;
    if (room >= 0) rows.push(JSON.parse(json));
  });
  const truncated = rows.length < count;
  // Part of a timing would be a wrong timing.
  if (isQuery && truncated) throw new Refusal(`The query may give at most ${MAX_QUERY_ROWS} rows, and 512 KiB.`);
  return isQuery ? { columns, rows } : { columns, rows, row_count: affected ?? count, ...(truncated && { truncated }) };
}

async function transact(session: Session, statements: Statement[], task: SqlTask, stop?: AbortSignal): Promise<object> {
  const isQuery = task.read_limit_ms !== undefined;
  const bare = !isQuery && statements.length === 1 && statements.every(standsAlone);
  const command = (sql: string): Promise<unknown> => session.run(sql, [], () => undefined);
  if (!bare) for (const sql of session.begin(task.read_limit_ms, statements.length)) await command(sql);
  let result = {};
  for (const statement of statements) {
    stop?.throwIfAborted();
    result = await collect(session, statement, isQuery);
  }
  // Some statements answer a cancel by returning early, with no error.
  stop?.throwIfAborted();
  if (!bare && !isQuery) await command("commit");
  return result;
}

export async function executeSql(task: SqlTask, stopSignal: () => AbortSignal): Promise<Answer> {
  const dialect = dialectOf(task.url);
  const statements = splitStatements(task.sql, dialect, task.params);
  if (task.read_limit_ms !== undefined && statements.length !== 1)
    throw new Refusal(`A timing's query is one statement, but this has ${statements.length}.`);
  const { driver } = await DRIVERS[dialect]();

  let session: Session | undefined;
  let stop: AbortSignal | undefined;
  let canceller: NodeJS.Timeout | undefined;
  try {
    session = await driver.open(task.url, task.read_limit_ms !== undefined);
    // Until now, and always for SQLite, the way to stop is to let SIGTERM end this process.
    const { cancel } = session;
    stop = cancel && stopSignal();
    stop?.addEventListener("abort", () => {
      // Repeated, because a cancel that arrives just before its statement does is lost.
      const ask = (): void => void cancel?.().catch(() => undefined);
      canceller = setInterval(ask, CANCEL_AGAIN_MS);
      ask();
    });
    return { outcome: { status: "success" }, json: JSON.stringify(await transact(session, statements, task, stop)) };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (stop?.aborted) return { outcome: stopped() };
    const trouble = driver.trouble(error);
    const outcome = failed(trouble ? "transient" : "unknown", `${session ? "" : "Can't connect: "}${messageOf(error)}`);
    return trouble === "gone" ? { outcome, availability: session ? "unavailable" : "unreachable" } : { outcome };
  } finally {
    clearInterval(canceller);
    // Closing rolls back whatever was not committed.
    await session?.close();
  }
}
