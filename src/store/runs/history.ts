import { sql } from "kysely";
import { partition } from "../../model/lists.ts";
import { outcomeOfRun } from "../../model/runs/outcome.ts";
import type { Run, Status } from "../../model/runs/run.ts";
import { isFailure } from "../../model/runs/run.ts";
import { noteFailures } from "../alerts/failures.ts";
import type { Db, Tx } from "../db.ts";
import { noteChangedTicks } from "../report/recounts.ts";
import type { Tables } from "../tables.ts";
import { keepPreviousAttempts } from "./attempts.ts";
import { getLiveRuns, insertLiveRuns } from "./live.ts";
import { rangedRunsById } from "./ranges.ts";
import { historyRow, readRun } from "./rows.ts";
import { countEnded } from "./stats.ts";

// Ended runs.

/** `leaders` are the ids of those that had a range behind them, which stands for their ticks in the report. */
export async function insertEndedRuns(tx: Tx, runs: Run[], leaders?: Set<number>): Promise<void> {
  if (runs.length > 0)
    await Promise.all([
      tx.insertMany("runs", runs.map(historyRow)),
      keepPreviousAttempts(tx, runs),
      ...partition(runs.filter(isLastResult), isOneOfMany).map((some, index) => noteLastRuns(tx, some, index === 0)),
      countEnded(tx, runs, 1),
      noteFailures(tx, runs),
      noteChangedTicks(tx, leaders ? runs.filter(({ id }) => !leaders.has(id)) : runs),
    ]);
}

const NEWER = "(excluded.due_at, excluded.run_id) >= (last_runs.due_at, last_runs.run_id)";
const badness = (status: Status): number => (isFailure(status) ? 2 : status === "success" ? 0 : 1);
const badnessOf = (row: string): string =>
  `case when ${row}.status in ('error', 'timeout') then 2 when ${row}.status = 'success' then 0 else 1 end`;
/** Among one tick's runs on several instances, the worst stands for all. */
const NEWER_OR_WORSE = `excluded.run_id = last_runs.run_id
  or (excluded.due_at, ${badnessOf("excluded")}) >= (last_runs.due_at, ${badnessOf("last_runs")})`;
const takeIf = (newer: string, column: string): string =>
  `${column} = case when ${newer} then excluded.${column} else last_runs.${column} end`;
const lastRunUpdate = (newer: string): string =>
  `on conflict (schedule_id) do update set ${[
    ...["run_id", "status", "duration_ms", "due_at"].map((column) => takeIf(newer, column)),
    ...["success_due_at", "succeeded_at"].map((column) =>
      takeIf(`excluded.${column} > coalesce(last_runs.${column}, 0)`, column),
    ),
  ]}`;
/** A backfill that succeeds mends the tick that it repeats. */
const isOneOfMany = ({ detail, trigger }: Run): boolean => detail.each === true && trigger !== "backfill";

/** A run that never started is nobody's last result, unless its host was down. */
const isLastResult = (run: Run): boolean =>
  run.schedule_id !== null && (run.attempt > 0 || (isOneOfMany(run) && run.detail.reason === "instance_down"));

/**
 * Lists filter on this instead of searching history. The last result is that of the latest due time, so a backfill of
 * an old date does not hide today's failure.
 */
function noteLastRuns(tx: Tx, runs: Run[], of_many: boolean): Promise<void> {
  const latest = new Map<number, Tables["last_runs"]>();
  for (const run of runs) {
    const { id, status, due_at, started_at, ended_at } = run;
    const schedule_id = Number(run.schedule_id);
    const known = latest.get(schedule_id);
    const duration_ms = started_at === null || ended_at === null ? 0 : ended_at - started_at;
    const { success_due_at = null, succeeded_at = null } = known ?? {};
    const older =
      known && (due_at - known.due_at || (of_many ? badness(status) - badness(known.status) : id - known.run_id)) < 0;
    const row = older ? known : { schedule_id, run_id: id, status, duration_ms, due_at, success_due_at, succeeded_at };
    if (outcomeOfRun(run) === "succeeded") {
      row.success_due_at = Math.max(success_due_at ?? 0, due_at);
      row.succeeded_at = Math.max(succeeded_at ?? 0, ended_at ?? 0);
    }
    latest.set(schedule_id, row);
  }
  const rows = [...latest.values()].sort((a, b) => a.schedule_id - b.schedule_id);
  return tx.insertMany("last_runs", rows, lastRunUpdate(of_many ? NEWER_OR_WORSE : NEWER));
}

/** Takes a run out of history, for a person's retry or a late report. Of two who try at once, one gets it. */
export async function reviveRun(tx: Tx, id: number, { with_key = true } = {}): Promise<Run | undefined> {
  const row = await tx.one(tx.q.deleteFrom("runs").where("id", "=", id).returningAll());
  if (!row) return undefined;
  const run = readRun(row);
  await Promise.all([
    insertLiveRuns(tx, [with_key ? run : { ...run, detail: { ...run.detail, dedupe_key: undefined } }]),
    countEnded(tx, [run], -1),
  ]);
  if (run.status === "success" && run.schedule_id !== null) await recountSuccess(tx, run.schedule_id);
  return run;
}

/** A success that is taken back must no longer meet a deadline. */
async function recountSuccess(tx: Tx, schedule_id: number): Promise<void> {
  // The concatenation keeps the search on the schedule's index.
  const successes = tx.q
    .selectFrom("runs")
    .selectAll()
    .where("schedule_id", "=", schedule_id)
    .where(sql`status || ''`, "=", "success");
  const last = (await tx.all(successes.orderBy("due_at", "desc").limit(10)))
    .map(readRun)
    .find((run) => outcomeOfRun(run) === "succeeded");
  const values = { success_due_at: last?.due_at ?? null, succeeded_at: last?.ended_at ?? null };
  await tx.updateMany("last_runs", "schedule_id", [{ schedule_id, ...values }]);
}

export async function lockEndedRuns(tx: Tx, ids: number[]): Promise<Run[]> {
  return (await tx.lock(tx.q.selectFrom("runs").selectAll().where(tx.among("id", ids)).orderBy("id"))).map(readRun);
}

export const updateEndedDetails = (tx: Tx, runs: Run[]): Promise<void> =>
  tx.updateMany(
    "runs",
    "id",
    runs.map((run) => ({ id: run.id, detail: historyRow(run).detail })),
  );

/** Unfinished or ended. */
export async function getRuns(db: Db, ids: number[]): Promise<Map<number, Run>> {
  const found = await storedRuns(db, ids);
  const missing = ids.filter((id) => !found.has(id));
  if (missing.length === 0) return found;
  // One of these may have left its range since the tables were read.
  for (const run of await rangedRunsById(db, missing)) found.set(run.id, run);
  for (const [id, run] of await storedRuns(db, missing)) found.set(id, run);
  return found;
}

/** The live table is read first, so a run that ends meanwhile is still found. */
async function storedRuns(db: Db, ids: number[]): Promise<Map<number, Run>> {
  if (ids.length === 0) return new Map();
  const live = await getLiveRuns(db, ids);
  const ended =
    live.length === ids.length ? [] : await db.all(db.q.selectFrom("runs").selectAll().where(db.among("id", ids)));
  return new Map([...live, ...ended.map(readRun)].map((run) => [run.id, run]));
}

export async function lastRunIds(db: Db, schedule_ids: number[]): Promise<Map<number, number>> {
  const query = db.q
    .selectFrom("last_runs")
    .select(["schedule_id", "run_id"])
    .where(db.among("schedule_id", schedule_ids));
  return new Map((await db.all(query)).map((row) => [row.schedule_id, row.run_id]));
}

/** The due time of a schedule's n-th newest ended run, or 0 if it has fewer. */
export const nthNewest = (db: Db, schedule_id: string, n: number) =>
  db.q.fn.coalesce(
    db.q
      .selectFrom("runs as newer")
      .select("newer.due_at")
      .where("newer.schedule_id", "=", sql.ref<number>(schedule_id))
      .orderBy("newer.due_at", "desc")
      .limit(1)
      .offset(n - 1),
    sql.lit(0),
  );

/** At least the newest `count` ended runs of each schedule, newest first. */
export async function recentRuns(db: Db, schedule_ids: number[], count: number): Promise<Run[]> {
  const rows = await db.all(
    db.q
      .with(
        (cte) => cte("wanted").materialized(),
        (q) =>
          q
            .selectFrom("cursors")
            .select(["schedule_id", nthNewest(db, "cursors.schedule_id", count).as("since")])
            .where(db.among("schedule_id", schedule_ids)),
      )
      .selectFrom("wanted")
      .innerJoin("runs", (join) =>
        join.onRef("runs.schedule_id", "=", "wanted.schedule_id").onRef("runs.due_at", ">=", "wanted.since"),
      )
      .selectAll("runs"),
  );
  return rows.map(readRun).sort(newestFirst);
}

const newestFirst = (a: Run, b: Run): number => b.due_at - a.due_at || b.id - a.id;
