import { sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { readJson, writeJson } from "../../model/json.ts";
import { pluck } from "../../model/lists.ts";
import { type Place, placesIn, type Range, runOfRange, sizeOf } from "../../model/runs/range.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { ofSchedulesIn } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import { getSchedules } from "../schedules/schedules.ts";
import type { Tables } from "../tables.ts";

// The waiting runs that have no row yet. A run moves from its range to `live_runs`, and from there to history. So read
// ranges before the other two, and a run that moves meanwhile is still found.

type Row = Tables["ranges"];

const COLUMNS = ["last_id", "schedule_id", "run_id", "template", "stretches"] as const;

const read = (row: Omit<Row, "size">): Range => ({
  ...row,
  template: readJson(row.template),
  stretches: JSON.parse(row.stretches),
});

const changing = (range: Range) => ({
  last_id: range.last_id,
  run_id: range.run_id,
  size: sizeOf(range),
  stretches: JSON.stringify(range.stretches),
});

export const insertRanges = (tx: Tx, ranges: Range[]): Promise<void> =>
  tx.insertMany(
    "ranges",
    ranges.map((range) => ({
      schedule_id: range.schedule_id,
      template: writeJson(range.template),
      ...changing(range),
    })),
  );

export const updateRanges = (tx: Tx, ranges: Range[]): Promise<void> =>
  tx.updateMany("ranges", "last_id", ranges.map(changing));

export async function deleteRanges(tx: Tx, ranges: Range[]): Promise<void> {
  if (ranges.length > 0) await tx.run(tx.q.deleteFrom("ranges").where(tx.among("last_id", pluck(ranges, "last_id"))));
}

export const rangesBy = async (db: Db, key: "last_id" | "schedule_id" | "run_id", ids: number[]): Promise<Range[]> =>
  (await db.byKeys("ranges", COLUMNS, key, ids)).map(read);

/** The wanted runs of these ranges. */
export async function runsInRanges(db: Db, ranges: Range[], wanted = (_: Place): boolean => true): Promise<Run[]> {
  if (ranges.length === 0) return [];
  const schedules = await getSchedules(db, pluck(ranges, "schedule_id"));
  return ranges.flatMap((range) =>
    placesIn(range)
      .filter(wanted)
      .map((place) => runOfRange(range, place, schedules.get(range.schedule_id) as Schedule)),
  );
}

export const rangedRunsOf = async (db: Db, schedule_id: number, wanted: (place: Place) => boolean): Promise<Run[]> =>
  runsInRanges(db, await rangesBy(db, "schedule_id", [schedule_id]), wanted);

export async function rangedRunsById(db: Db, ids: number[]): Promise<Run[]> {
  const holds = sql<boolean>`exists (
    select 1 from ${db.dialect.rowsOf(ids)} where wanted.value > ranges.run_id and wanted.value <= ranges.last_id)`;
  const [rows, wanted] = [await db.all(db.q.selectFrom("ranges").select(COLUMNS).where(holds)), new Set(ids)];
  return runsInRanges(db, rows.map(read), ({ id }) => wanted.has(id));
}

/** A list's filters, as far as they are the same for all the runs of a range. */
export interface RangeQuery {
  scope: Scope;
  schedule_id?: number;
  script_id?: string;
  backfill?: Record<"schedule_id" | "first_run_id" | "last_run_id", number>;
}

function matching(db: Db, { scope, schedule_id, script_id, backfill }: RangeQuery) {
  let query = db.q.selectFrom("ranges").where(ofSchedulesIn(db, scope, "schedule_id"));
  if (schedule_id !== undefined) query = query.where("schedule_id", "=", schedule_id);
  if (script_id !== undefined)
    query = query.where(
      "schedule_id",
      "in",
      db.q.selectFrom("schedules").select("id").where("script_id", "=", script_id),
    );
  if (!backfill) return query;
  return query
    .where("schedule_id", "=", backfill.schedule_id)
    .where((eb) => eb.between("last_id", backfill.first_run_id, backfill.last_run_id));
}

/** Newest first, from below a `last_id`. */
export async function findRanges(db: Db, filter: RangeQuery, limit: number, below?: number): Promise<Range[]> {
  const query = matching(db, filter).where("last_id", "<", below ?? Number.MAX_SAFE_INTEGER);
  return (await db.all(query.select(COLUMNS).orderBy("last_id", "desc").limit(limit))).map(read);
}

/** How many runs the ranges hold, as a query with the one column `runs`. */
export const rangedCount = (db: Db, filter: RangeQuery) =>
  matching(db, filter).select(sql<number>`cast(coalesce(sum(size), 0) as bigint)`.as("runs"));
