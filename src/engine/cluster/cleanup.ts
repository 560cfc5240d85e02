import { setTimeout as sleep } from "node:timers/promises";
import { DAY_MS, iso } from "../../model/fields.ts";
import { firstKeptDay, midnightOf } from "../../model/report/days.ts";
import { CLEANUP } from "../../model/scripts/script.ts";
import { REMEMBER_DAYS } from "../../model/triggers/webhook.ts";
import type { Tx } from "../../store/db.ts";
import type { Position } from "../../store/page.ts";
import { deleteTotalsBefore } from "../../store/report/totals.ts";
import { type AgedTable, deleteOlder, deleteOutput, deleteRuns, notePruning, oldRuns } from "../../store/runs/prune.ts";
import { updateTotals } from "../report/totals.ts";

import type { LocalScript } from "./catalog.ts";
import { briefly, type Cluster } from "./cluster.ts";

const DEFAULT_DAYS = 90;
const KEPT_RUNS = 10;
/** For an instance that has left, and a target that nothing calls any more. */
const FORGET_DAYS = 30;
/** On SQLite a batch holds up the whole process, so it must take a few milliseconds. */
const BATCH = 200;

export const cleanupScript = (cluster: Cluster): LocalScript => ({
  id: CLEANUP,
  type: "function",
  source: "built-in",
  title: "Clean up history",
  description: `Deletes old runs, logs and events. Keeps each schedule's last ${KEPT_RUNS} runs, and all changes.`,
  params: {
    type: "object",
    properties: {
      days: {
        type: ["integer", "string"],
        minimum: 1,
        maximum: 36_500,
        // Smaller units are refused, because someone who writes "3m" for months would lose all history.
        pattern: "^[1-9][0-9]{0,3} ?(d|days?|w|weeks?)$",
        examples: [90, "30d", "12w"],
        default: DEFAULT_DAYS,
        description: "How long to keep",
      },
    },
    additionalProperties: false,
  },
  idempotent: true,
  max_concurrency: 1,
  async run({ params, signal, log }) {
    // Nothing is deleted before the report's totals have it.
    const { zone, next_day } = await updateTotals(cluster, signal);
    const days = Number.parseInt(String(params.days), 10) * (String(params.days).includes("w") ? 7 : 1);
    const before = Math.min(cluster.store.clock.now() - days * DAY_MS, midnightOf(zone, next_day));
    const deleted = await new Cleanup(cluster, signal).run(before, firstKeptDay(zone, cluster.store.clock.now()));
    log(`Deleted what ended before ${iso(before)}. Runs: ${deleted.runs}, events: ${deleted.events}.`);
    return deleted;
  },
});

class Cleanup {
  private readonly cluster: Cluster;
  private readonly signal: AbortSignal;
  private rested_at = performance.now();

  constructor(cluster: Cluster, signal: AbortSignal) {
    this.cluster = cluster;
    this.signal = signal;
  }

  async run(before: number, first_kept_day: number): Promise<{ runs: number; events: number }> {
    const { store } = this.cluster;
    const ago = (days: number): number => store.clock.now() - days * DAY_MS;
    // First, so that "why" can account for every gap even if we are stopped halfway.
    await notePruning(store, before);
    const deleted = { runs: await this.runs(before), events: await this.older("events", before) };
    // The charts outlive a short history.
    for (const table of ["run_stats", "team_run_stats"] as const)
      await this.older(table, Math.min(before, ago(DEFAULT_DAYS)));
    await this.repeat((tx) => deleteTotalsBefore(tx, first_kept_day, BATCH));
    await this.older("sessions", ago(0));
    await this.older("backfills", before);
    await this.older("keyed_requests", ago(1));
    await this.older("deliveries", ago(REMEMBER_DAYS));
    // No rate limit looks further back than this.
    await this.older("starts", ago(32));
    await this.older("leases", ago(FORGET_DAYS));
    await this.older("breakers", ago(FORGET_DAYS));
    return deleted;
  }

  private async runs(before: number): Promise<number> {
    let deleted = 0;
    let after: Position | undefined;
    do {
      const { ids, next } = await oldRuns(this.cluster.store, { before, keep: KEPT_RUNS }, after, BATCH);
      after = next;
      // Logs and files go first and may take many batches, so that none is ever left without its run.
      let count: number | null = null;
      while (count === null)
        count = await this.batch(async (tx) =>
          (await deleteOutput(tx, ids, before, BATCH + 1)) > BATCH ? null : deleteRuns(tx, ids, before),
        );
      deleted += count;
    } while (after);
    return deleted;
  }

  private older(table: AgedTable, before: number): Promise<number> {
    return this.repeat((tx) => deleteOlder(tx, table, before, BATCH));
  }

  private async repeat(deleteSome: (tx: Tx) => Promise<number>): Promise<number> {
    for (let deleted = 0; ; ) {
      const count = await this.batch(deleteSome);
      deleted += count;
      if (count < BATCH) return deleted;
    }
  }

  /** Rests as long as it has worked, in real time: that leaves the process and the database to the ticks. */
  private async batch<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    const result = await this.cluster.store.transaction(work, briefly(this.cluster));
    await sleep(performance.now() - this.rested_at, null, { signal: this.signal });
    this.rested_at = performance.now();
    return result;
  }
}
