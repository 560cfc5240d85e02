import { processSalt, type Run } from "../../model/runs/run.ts";
import type { Tx } from "../db.ts";
import type { Tables } from "../tables.ts";

export const BUCKET_MS = 15 * 60_000;

/**
 * Keeps totals of ended runs, so that no chart has to read history. Each process adds to rows of its own, and so waits
 * for no other. Lateness is that of first attempts at ticks.
 */
export function countEnded(tx: Tx, runs: Run[], sign: 1 | -1): Promise<void> {
  // Taking back has rows of its own too: the same transaction goes on to add, and would lock them out of order.
  const salt = sign > 0 ? processSalt : -1 - processSalt;
  const totals: Tables["run_stats"][] = [];
  for (const run of runs) {
    const bucket = Math.floor((run.ended_at ?? tx.now) / BUCKET_MS) * BUCKET_MS;
    let total = totals.find((each) => each.bucket === bucket && each.status === run.status);
    if (!total) {
      total = { bucket, status: run.status, salt, runs: 0, started: 0, lateness_sum: 0, lateness_max: 0 };
      totals.push(total);
    }
    total.runs += sign;
    if (sign < 0 || run.trigger !== "schedule" || run.attempt !== 1 || run.started_at === null) continue;
    const lateness = Math.max(0, run.started_at - run.start_at);
    total.started++;
    total.lateness_sum += lateness;
    total.lateness_max = Math.max(total.lateness_max, lateness);
  }
  return tx.insertMany(
    "run_stats",
    totals.sort((a, b) => a.bucket - b.bucket || (a.status < b.status ? -1 : 1)),
    `on conflict (bucket, status, salt) do update set
       runs = run_stats.runs + excluded.runs,
       started = run_stats.started + excluded.started,
       lateness_sum = run_stats.lateness_sum + excluded.lateness_sum,
       lateness_max = case when excluded.lateness_max > run_stats.lateness_max
         then excluded.lateness_max else run_stats.lateness_max end`,
  );
}
