import { type SqlBool, sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { groupBy, pluck } from "../../model/lists.ts";
import { hostOf, isStoppedRetry, needsMending, outcomeOfRun } from "../../model/runs/outcome.ts";
import type { Run } from "../../model/runs/run.ts";
import { inScope } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import { counted, type Some } from "../insight/overview.ts";
import type { AlertTables } from "./tables.ts";

// Each schedule's latest failure, and with `run_on: each` each host's. It counts until that due time or a later one
// succeeds, or a person dismisses it. A tick's first attempt that succeeds writes nothing here: the watch tidies
// afterwards.

export type Failure = AlertTables["failures"];

/** A backfill's failure on one host says nothing of how that host does today. */
const hostKey = (run: Run): string => (run.trigger === "backfill" ? "" : (hostOf(run) ?? ""));

/** Whether a success may mend a failure that no later due time would show to be over. */
const repeats = (run: Run): boolean =>
  run.attempt > 1 || hostOf(run) !== null || (run.detail.flow?.trigger ?? run.trigger) !== "schedule";

export async function noteFailures(tx: Tx, ended: Run[]): Promise<void> {
  const runs = ended.filter((run) => run.schedule_id !== null && run.attempt > 0);
  const rows = runs
    .filter((run) => needsMending(run) && !isStoppedRetry(run))
    .map((run) => ({ schedule_id: Number(run.schedule_id), host: hostKey(run), run_id: run.id, due_at: run.due_at }))
    .sort((a, b) => a.schedule_id - b.schedule_id || a.due_at - b.due_at || a.run_id - b.run_id);
  if (rows.length > 0)
    await tx.insertMany(
      "failures",
      [...new Map(rows.map((row) => [`${row.schedule_id} ${row.host}`, row])).values()],
      `on conflict (schedule_id, host) do update set run_id = excluded.run_id, due_at = excluded.due_at
       where excluded.due_at >= failures.due_at`,
    );
  const successes = groupBy(
    runs.filter((run) => repeats(run) && outcomeOfRun(run) === "succeeded" && !isStoppedRetry(run)),
    (run) => Number(run.schedule_id),
  );
  if (successes.size === 0) return;
  const open = await tx.all(
    tx.q
      .selectFrom("failures")
      .selectAll()
      .where(tx.among("schedule_id", [...successes.keys()])),
  );
  const isMended = ({ schedule_id, host, due_at }: Failure): boolean =>
    successes.get(schedule_id)?.some((run) => run.due_at >= due_at && (host === "" || host === hostOf(run))) === true;
  await deleteFailures(tx, pluck(open.filter(isMended), "run_id"));
}

export async function deleteFailures(tx: Tx, run_ids: number[]): Promise<void> {
  if (run_ids.length > 0) await tx.run(tx.q.deleteFrom("failures").where(tx.among("run_id", run_ids)));
}

const failures = (db: Db, mended: boolean) => {
  const success = db.q
    .selectFrom("last_runs")
    .select("success_due_at")
    .where(sql<SqlBool>`schedule_id = failures.schedule_id`);
  const over = sql<SqlBool>`(host = '' and failures.due_at < coalesce(${success}, 0))`;
  return db.q.selectFrom("failures").where(mended ? over : sql<SqlBool>`not ${over}`);
};

/** The newest of each active schedule, newest first. A run that waits for another attempt is listed as that instead. */
export async function listFailures(db: Db, scope: Scope, limit: number): Promise<Some<number>> {
  const newest = sql<number>`max(run_id)`;
  const retrying = db.q
    .selectFrom("live_runs")
    .select("live_runs.id")
    .where(sql<SqlBool>`live_runs.id = run_id and status || '' = 'retrying'`);
  const rows = await db.all(
    failures(db, false)
      .innerJoin("schedules", "schedules.id", "failures.schedule_id")
      .where(inScope(scope))
      .where("mode", "=", "active")
      .where(({ not, exists }) => not(exists(retrying)))
      .groupBy("failures.schedule_id")
      .select([newest.as("run_id"), counted])
      .orderBy(newest, "desc")
      .limit(limit),
  );
  return { items: pluck(rows, "run_id"), total: rows[0]?.total ?? 0 };
}

/** The runs of these schedules that need attention, the latest due time last. */
export const failuresOf = (db: Db, schedule_ids: number[]): Promise<Failure[]> =>
  db.all(
    failures(db, false).selectAll().where(db.among("schedule_id", schedule_ids)).orderBy("due_at").orderBy("run_id"),
  );

export const failuresOfHosts = (db: Db): Promise<Failure[]> =>
  db.all(db.q.selectFrom("failures").selectAll().where("host", "<>", ""));

export const mendedFailures = async (db: Db, limit: number): Promise<number[]> =>
  pluck(await db.all(failures(db, true).select("run_id").limit(limit)), "run_id");
