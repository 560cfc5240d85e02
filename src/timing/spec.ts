export const KINDS = ["interval", "daily", "weekly", "monthly", "cron", "mask", "query", "once", "on_start"] as const;
export type Kind = (typeof KINDS)[number];

export const MISSED_POLICIES = ["skip", "last", "all", "restart", "restart_and_wait"] as const;
export type MissedPolicy = (typeof MISSED_POLICIES)[number];

/** Whose rules a cron expression follows. */
export const DIALECTS = ["unix", "quartz", "aws"] as const;
export type Dialect = (typeof DIALECTS)[number];

export type Preset = Record<string, unknown>;

export interface TimingSpec {
  kind: Kind;
  preset: Preset;
  timezone: string;
  window_start?: string | null;
  window_end?: string | null;
}

/** One row of a query's result, as the `mask` preset that means the same. */
export type QueryRow = Record<string, string>;

/** What the scheduler keeps beside a definition. */
export interface TimingState {
  anchor: number | null;
  rows?: QueryRow[] | null;
}
