import { ownError } from "../../model/runs/error-words.ts";
import { ExplainedFailure } from "../outcomes.ts";
import { codeOf, type SqlSession } from "./driver.ts";
import { endsTransaction } from "./procedures.ts";
import { command, resultOf, type SqlResult } from "./results.ts";
import { headOf, type Statement } from "./statements.ts";
import type { SqlDialect } from "./tokens.ts";

// A script's work is always inside a transaction, so that a failure keeps only what the script itself has committed.

const BEGINS = /^(begin(?! not atomic)|start transaction)\b/;
const COMMITS = /^(commit|end)\b/;

/** Maintenance and settings. They open no transaction: some can't run in one, and none changes rows. */
const NEEDS_NONE: Record<Exclude<SqlDialect, "mysql">, RegExp> = {
  postgres:
    /^(vacuum|analy[sz]e|reindex|cluster|checkpoint|discard|reset|alter system|set(?! (local|transaction|constraints)\b)|(create|drop) (database|tablespace|subscription|(unique )?index concurrently)|alter table .* detach partition .* concurrently)\b/,

  sqlite:
    /^(vacuum|analyze|reindex|attach|detach|pragma(?! (\S+ \. )?(user_version|application_id|defer_foreign_keys)\b))\b/,
};

/** PostgreSQL's errors for a statement that can't run in a transaction, and for a procedure that commits in one. */
const [NOT_IN_TRANSACTION, COMMITS_INSIDE] = ["25001", "2D000"];

export class Transaction {
  readonly #session: SqlSession;
  readonly #dialect: SqlDialect;
  readonly #statements: Statement[];

  constructor(session: SqlSession, dialect: SqlDialect, statements: Statement[]) {
    this.#session = session;
    this.#dialect = dialect;
    this.#statements = statements;
  }

  /** Runs the whole script, and gives its last statement's result. */
  async run(stop?: AbortSignal): Promise<SqlResult | object> {
    let result = {};
    for (const [index, statement] of this.#statements.entries()) {
      stop?.throwIfAborted();
      result = await this.#step(statement, index).catch(advise);
    }
    // Some statements answer a cancel by returning early, with no error.
    stop?.throwIfAborted();
    if (this.#dialect === "mysql" || (await this.#session.inTransaction())) await command(this.#session, "commit");
    return result;
  }

  async #step(statement: Statement, index: number): Promise<SqlResult> {
    const [session, dialect, head] = [this.#session, this.#dialect, headOf(statement)];
    const run = (): Promise<SqlResult> => resultOf(session, statement);
    if (BEGINS.test(head)) {
      // A second BEGIN is an error to SQLite, and makes MySQL commit.
      const isSecond = dialect !== "postgres" && (await session.inTransaction());
      return isSecond ? { columns: [], rows: [], row_count: 0 } : run();
    }
    // With autocommit off, MySQL opens each transaction by itself.
    if (dialect === "mysql") return run();
    if (await session.inTransaction()) {
      if (dialect === "sqlite") await this.#refuseIgnoredPragma(head, index);
      return run();
    }
    if (NEEDS_NONE[dialect].test(head)) return run();

    const mayCommit = dialect === "postgres" && /^(call|do)\b/.test(head);
    const next = this.#statements[index + 1];
    // Alone it is a transaction of its own, and free to commit.
    if (mayCommit && (!next || COMMITS.test(headOf(next)) || (await endsTransaction(session, statement)))) return run();
    // A write that follows a read can't wait for SQLite's lock, so several statements take it first.
    await command(session, dialect === "sqlite" && next ? "begin immediate" : "begin");
    return run();
  }

  /** Inside a transaction SQLite ignores this pragma in silence, and a later DROP would cascade. */
  async #refuseIgnoredPragma(head: string, index: number): Promise<void> {
    const value = /^pragma (?:\S+ \. )?\W?foreign_keys\W? [=(] \W?(\w+)/.exec(head)?.[1];
    if (value === undefined) return;
    const { rows } = await command(this.#session, "pragma foreign_keys");
    if (Boolean(rows[0]?.foreign_keys) === /^(on|yes|true|[1-9]\d*)$/.test(value)) return;
    const later = this.#statements.slice(index + 1);
    if (later.every((each) => /^(pragma|select|commit|end|vacuum|analyze)\b/.test(headOf(each)))) return;
    throw new ExplainedFailure(ownError("pragma_ignored"));
  }
}

function advise(error: Error): never {
  if (codeOf(error) === COMMITS_INSIDE) throw new ExplainedFailure(ownError("commits_inside", error.message));
  const isMisplaced =
    codeOf(error) === NOT_IN_TRANSACTION ||
    (codeOf(error) === "SQLITE_ERROR" && /(within|inside) a transaction$/.test(error.message));
  throw isMisplaced ? new ExplainedFailure(ownError("misplaced_statement", error.message)) : error;
}
