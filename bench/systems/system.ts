/** One measurement's circumstances. */
export interface Setup {
  system: "tickwell" | "bullmq" | "pg-boss" | "graphile-worker";
  store: "postgres" | "sqlite" | "redis";
  /** A URL or a path, and empty. */
  database: string;
  concurrency: number;
  count: number;
  /** The round trip to the database, through a relay. Without it, the database is on loopback. */
  away_ms?: number;
  /** Tickwell only: ended runs in the history beforehand, instances, and a timing of its own for each schedule. */
  old_runs?: number;
  instances?: number;
  distinct?: boolean;
  /** The process has started a herd before, so its code is compiled. */
  warm?: boolean;
  /** Another process stores the herd's schedules, and has ended before this one starts. */
  fresh?: boolean;
  /** The database already has its schedules. */
  joins?: boolean;
  /** The script may be repeated after a crash, as the peers' jobs are. */
  idempotent?: boolean;
  partitions?: number;
  seconds?: number;
}

export interface Timing {
  cron: string;
  timezone: string;
}

/** What the scenarios need of a scheduler. Job `index` belongs to the schedule or enqueued job of that index. */
export interface System {
  schedule(timings: Timing[]): Promise<void>;
  enqueue(indexes: number[]): Promise<unknown>;
  work(job: (index: number) => void): Promise<unknown>;
  /** Whether every job is stored as done. */
  drained(): Promise<boolean>;
}

export async function openSystem(setup: Setup): Promise<System> {
  return (await import(`./${setup.system}.ts`)).open(setup);
}
