/** What a statement gave besides its rows. */
export interface Summary {
  columns: string[];
  /** Set for a statement that returns no rows. */
  affected?: number;
}

/** One open connection. Rows are handed over one by one, and never gathered. */
export interface Session {
  /** The statements that open a transaction; with a time limit, a read-only one. */
  begin(readLimitMs: number | undefined, statements: number): string[];
  run(sql: string, values: unknown[], onRow: (row: Record<string, unknown>) => void): Promise<Summary>;
  /** Asks the server to stop the statement in progress. */
  cancel?(): Promise<void>;
  close(): Promise<void>;
}

export interface Driver {
  open(url: string, readOnly: boolean): Promise<Session>;
  /** `gone`: the server can't be reached, or takes no connections. `busy`: a deadlock, or a lock not granted. */
  trouble(error: unknown): "gone" | "busy" | null;
}

export const CONNECT_MS = 10_000;

/** Databases send wide numbers as text. Conditions need numbers, so those that survive the trip become numbers. */
export function numberIfExact(digits: string): number | string {
  const plain = digits.includes(".") ? digits.replace(/\.?0*$/, "") : digits;
  return String(Number(digits)) === plain && Math.abs(Number(digits)) <= Number.MAX_SAFE_INTEGER
    ? Number(digits)
    : digits;
}

export const jsonIfObject = (value: unknown): unknown =>
  typeof value === "object" && value !== null ? JSON.stringify(value) : value;

export const codeOf = (error: unknown): string => String((error as { code?: unknown }).code);

/** An error of the network, not of the database. */
export const isNetworkError = (error: unknown): boolean =>
  error instanceof AggregateError || "syscall" in (error as object) || /^E(TIMEDOUT|CONNRESET)$/.test(codeOf(error));
