// This folder stores runs. Unfinished ones are in `live_runs` (this file), which is also the queue (queue.ts), and
// ended ones are in `runs` (history.ts). Change a run only while its row is locked.

import { type Expression, type SqlBool, sql } from "kysely";
import { groupBy, indexBy, pluck } from "../../model/lists.ts";
import type { Sibling } from "../../model/runs/overlap.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Db, Tx } from "../db.ts";
import { keepPreviousAttempts } from "./attempts.ts";
import { FAR_BEHIND } from "./lines.ts";
import { detailJson, liveRow, readDetail, readHold, readRun } from "./rows.ts";

/** Word for word as in the index, or SQLite would not use it. */
export const EXECUTING = sql<SqlBool>`status in ('running', 'awaiting')`;

const select = (db: Db, where: Expression<SqlBool>) =>
  db.q.selectFrom("live_runs").selectAll().where(where).orderBy("id");
const underLease = (token: string): Expression<SqlBool> => sql`${EXECUTING} and owner = ${token}`;

const lockWhere = async (tx: Tx, where: Expression<SqlBool>): Promise<Run[]> =>
  (await tx.lock(select(tx, where))).map(readRun);

export const lockRuns = (tx: Tx, ids: number[]): Promise<Run[]> => lockWhere(tx, tx.among("id", ids));
export const lockRunsUnderLease = (tx: Tx, token: string): Promise<Run[]> => lockWhere(tx, underLease(token));
export const lockRunsPlacedAt = (tx: Tx, placement: string): Promise<Run[]> =>
  lockWhere(tx, sql`placement = ${placement}`);
export const lockRunsOfSchedules = (tx: Tx, ids: number[]): Promise<Run[]> =>
  lockWhere(tx, tx.among("schedule_id", ids));
/** The held runs of some schedules and, for those of them in `wholly`, all other runs too. */
export const lockHeldRunsOf = async (tx: Tx, ids: number[], wholly: number[]): Promise<Run[]> =>
  ids.length === 0
    ? []
    : lockWhere(
        tx,
        sql`${tx.among("schedule_id", ids)} and (ready_at is null and not ${EXECUTING} or ${tx.among("schedule_id", wholly)})`,
      );

export const getLiveRuns = async (db: Db, ids: number[]): Promise<Run[]> =>
  (await db.all(select(db, db.among("id", ids)))).map(readRun);

/**
 * The fence on every write by a run's executor: of these attempts, the ones that are still under way, locked and
 * with whatever others have noted on them since. An attempt may have moved to a later lease of its instance.
 */
export async function lockOwnAttempts(tx: Tx, runs: Run[]): Promise<Map<Run, Run>> {
  const stored = indexBy(runs.length === 0 ? [] : await lockRuns(tx, pluck(runs, "id")), (run) => run.id);
  const held = new Map<Run, Run>();
  for (const run of runs) {
    const now = stored.get(run.id);
    if (
      now?.lease_token &&
      now.instance === run.instance &&
      now.attempt === run.attempt &&
      now.started_at === run.started_at
    )
      held.set(run, now);
  }
  return held;
}

/**
 * The same fence in one statement, for the commonest case: first attempts under one lease whose detail is plain, and
 * has not changed since the claim. It takes those out of the table, and gives the ids of the others.
 */
export async function removeUntouched(tx: Tx, runs: Run[], lease_token: string | null): Promise<Set<number>> {
  const [ids, starts] = [pluck(runs, "id"), pluck(runs, "started_at") as number[]];
  const left = indexBy(runs, (run) => run.id);
  const details = [...new Set(runs.map(({ detail }) => detailJson(detail)))].filter((json) => json !== null);
  const distinct = left.size === runs.length;
  const rows = await tx.lists<[id: number, started_at: number]>(sql`
    delete from ${sql.raw(tx.dialect.ddl.schema)}live_runs
    where ${tx.among("id", ids)} and ${tx.among("started_at", [...new Set(starts)])}
      and owner = ${lease_token} and attempt = 1 and (detail is null or ${tx.among("detail", details)})
    returning id, started_at`);
  // A database that went back in time gives ids out again. The worker splits a batch that fails, and one run is exact.
  if (!distinct || !rows.every((row) => left.get(row[0])?.started_at === row[1] && left.delete(row[0])))
    throw new Error("Two runs have had the same id.");
  return new Set(left.keys());
}

const SIBLING = `run.id, run.schedule_id, run.status, run.attempt, run.trigger, run.start_at, run.owner, run.hold,
  run.placement, case when run.trigger = 'after' or run.hold like 'turn:%' then run.detail end as detail`;

type SiblingRow = [
  id: number,
  schedule_id: number,
  status: Run["status"],
  attempt: number,
  trigger: Run["trigger"],
  start_at: number,
  owner: string | null,
  hold: string | null,
  placement: string | null,
  detail: string | null,
];

const readSibling = (row: SiblingRow): Sibling => ({
  id: row[0],
  schedule_id: row[1],
  status: row[2],
  attempt: row[3],
  trigger: row[4],
  start_at: row[5],
  lease_token: row[6],
  hold: row[7] === null ? null : readHold(row[7]),
  placement: row[8],
  detail: readDetail(row[9]),
});

/**
 * Each schedule's unfinished runs, oldest first, as far as the overlap rules need them. It leaves out retries that are
 * not due, and all but the first of the catch-ups and retries that wait their turn, so a tick costs the same however
 * many of them there are.
 */
export async function siblingsOf(db: Db, schedule_ids: number[], now: number): Promise<Map<number | null, Sibling[]>> {
  if (schedule_ids.length === 0) return new Map();
  const runs = sql.raw(`${db.dialect.ddl.schema}live_runs`);
  const columns = sql.raw(SIBLING);
  // Each schedule gets its own search of the index, whatever stale statistics say. SQLite's cross join already means that.
  const due = sql`${runs} run where run.schedule_id = busy.id and run.blocks_from <= ${now}`;
  const blocking = db.dialect.engine === "postgres" ? sql`lateral (select * from ${due} offset 0) run` : due;
  const rows = await db.lists<SiblingRow>(sql`
      with busy (id) as materialized (
        select wanted.value from ${db.dialect.rowsOf(schedule_ids)} where (
          select 1 from ${runs} where schedule_id = wanted.value order by blocks_from limit 1) = 1)
      select ${columns} from busy cross join ${blocking}
      union all
      select ${columns} from busy cross join ${runs} run where run.id = (
        select id from ${runs} where schedule_id = busy.id and blocks_from >= ${FAR_BEHIND}
        order by blocks_from, id limit 1)`);
  return groupBy(
    rows.map(readSibling).sort((a, b) => a.id - b.id),
    (run) => run.schedule_id,
  );
}

/** The runs of a process that someone has cancelled. */
export async function cancelledRuns(db: Db, token: string): Promise<Pick<Run, "id" | "stopping">[]> {
  const query = db.q.selectFrom("live_runs").select(["id", "stopping"]).where("stopping", "is not", null);
  return (await db.all(query.where("owner", "=", token))).filter((run) => run.stopping !== "timeout");
}

export async function nextExpiry(db: Db): Promise<number | null> {
  const query = db.q.selectFrom("live_runs").select("expires_at").where("expires_at", "is not", null);
  return (await db.one(query.orderBy("expires_at").limit(1)))?.expires_at ?? null;
}

export async function lockExpiredRuns(tx: Tx, limit: number): Promise<Run[]> {
  const query = tx.q.selectFrom("live_runs").selectAll().where("expires_at", "<=", tx.now).orderBy("expires_at");
  return (await tx.lock(query.limit(limit), "update skip locked")).map(readRun);
}

export const insertLiveRuns = (tx: Tx, runs: Run[]): Promise<void> =>
  tx.insertMany(
    "live_runs",
    runs.map((run) => liveRow(run, tx.now)),
  );

/** Writes only what `begin` changes. */
export const markStarted = (tx: Tx, runs: Run[]): Promise<void> =>
  tx.updateMany(
    "live_runs",
    "id",
    runs.map(({ id, status, attempt, lease_token: owner, instance, started_at, ready_at, expires_at }) => {
      return { id, status, attempt, owner, instance, started_at, ready_at, expires_at, line: null, blocks_from: 0 };
    }),
  );

export async function updateLiveRuns(tx: Tx, runs: Run[]): Promise<void> {
  const rows = runs.map((run) => {
    const { salt, schedule_id, trigger, due_at, created_at, dedupe_key, parent_id, batch_id, ...changing } = liveRow(
      run,
      tx.now,
    );
    return changing;
  });
  // Only a job that can be replaced gets a new due time, or takes over a key, and only before its first attempt.
  const replaceable = runs.filter((run) => run.detail.on_duplicate && run.attempt === 0);
  const rekeyed = replaceable.map((run) => ({
    id: run.id,
    due_at: run.due_at,
    dedupe_key: liveRow(run, tx.now).dedupe_key,
  }));
  await Promise.all([
    tx.updateMany("live_runs", "id", rows),
    tx.updateMany("live_runs", "id", rekeyed),
    keepPreviousAttempts(tx, runs),
  ]);
}

export async function deleteLiveRuns(tx: Tx, ids: number[]): Promise<void> {
  if (ids.length > 0) await tx.run(tx.q.deleteFrom("live_runs").where(tx.among("id", ids)));
}

/** Those of these runs that have a row here. */
export const liveIdsAmong = async (db: Db, ids: number[]): Promise<Set<number>> =>
  new Set(pluck(await db.byKeys("live_runs", ["id"], "id", ids), "id"));
