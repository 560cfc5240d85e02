import { isCollection, isWide, writeJson } from "../../model/json.ts";

/** Takes rows one by one, so that they are never gathered. `start` opens each set of rows. */
export interface Rows {
  start(columns: string[]): void;
  add(cells: unknown[]): void;
}

/** One open connection. It commits nothing unasked once a transaction is open. */
export interface SqlSession {
  inTransaction(): Promise<boolean>;
  /** Gives the number of rows changed. */
  run(sql: string, values: unknown[], rows: Rows): Promise<number>;
  /** Asks the server to stop the statement in progress. */
  cancel?(): Promise<void>;
  close(): Promise<void>;
}

export interface SqlDriver {
  /** With a time limit, the session is for a timing's query, and read-only. */
  open(url: string, read_limit_ms?: number): Promise<SqlSession>;
  /** `gone`: the server can't be reached, or takes no connections. `busy`: a deadlock, a lock, or a standby. */
  trouble(error: unknown): "gone" | "busy" | null;
}

/** Databases send wide numbers as text. Conditions need numbers, so those that survive the trip become numbers. */
export function numberIfExact(digits: string): number | string {
  const plain = digits.includes(".") ? digits.replace(/\.?0*$/, "") : digits;
  return String(Number(digits)) === plain && Math.abs(Number(digits)) <= Number.MAX_SAFE_INTEGER
    ? Number(digits)
    : digits;
}

/** A param as a driver can bind it without rounding: a list or a map as JSON, and a wide number as its digits. */
export const asBound = (value: unknown): unknown =>
  isCollection(value) ? writeJson(value) : isWide(value) ? String(value) : value;

export const codeOf = (error: unknown): string => String((error as { code?: unknown }).code);

/** An error of the network, not of the database. */
export const isNetworkError = (error: unknown): boolean =>
  error instanceof AggregateError || "syscall" in (error as object) || /^E(TIMEDOUT|CONNRESET)$/.test(codeOf(error));
