import type { ScriptOptions } from "../scripts/script.ts";

// A script's limits hold across the cluster. What they hold back stays in the queue, and takes no slot.

export type Limits = Pick<ScriptOptions, "max_concurrency" | "partition_concurrency" | "rate_limit">;
export type LimitName = keyof Limits;

export const limitsConcurrency = (script: Limits | undefined): boolean =>
  script?.max_concurrency !== undefined || script?.partition_concurrency !== undefined;

export const isLimited = (script: Limits | undefined): boolean =>
  limitsConcurrency(script) || script?.rate_limit !== undefined;

/** How much of its limits a script is using. */
export interface Usage {
  /** The runs that are executing, by partition. Those with none are under null. */
  executing: Map<string | null, number>;
  /** The attempts that started within the last `per_seconds`. */
  started: number;
  /** When the oldest of those stops counting. */
  eases_at: number | null;
}

export const noUsage = (): Usage => ({ executing: new Map(), started: 0, eases_at: null });

function left(
  { max_concurrency = Infinity, rate_limit }: Limits,
  usage: Usage,
): Omit<Record<LimitName, number>, "partition_concurrency"> {
  let executing = 0;
  for (const count of usage.executing.values()) executing += count;
  return { max_concurrency: max_concurrency - executing, rate_limit: (rate_limit?.max ?? Infinity) - usage.started };
}

/** How many more attempts of the script may start now. */
export const leftForScript = (limits: Limits, usage: Usage): number => Math.min(...Object.values(left(limits, usage)));

/** The same for one partition, as far as its own limit goes. Runs with no partition have none. */
export const leftForPartition = (
  { partition_concurrency = Infinity }: Limits,
  usage: Usage,
  partition: string | null,
): number => (partition === null ? Infinity : partition_concurrency - (usage.executing.get(partition) ?? 0));

/** The limit that holds back a run of this partition, if any does. */
export function limitReached(limits: Limits, usage: Usage, partition: string | null): LimitName | null {
  const { rate_limit, max_concurrency } = left(limits, usage);
  if (rate_limit <= 0) return "rate_limit";
  if (max_concurrency <= 0) return "max_concurrency";
  return leftForPartition(limits, usage, partition) <= 0 ? "partition_concurrency" : null;
}
