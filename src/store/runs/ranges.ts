import { type SelectQueryBuilder, sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { readJson, writeJson } from "../../model/json.ts";
import { pluck } from "../../model/lists.ts";
import { endOf, type Place, type Range, runsIn, sizeOf, type Template } from "../../model/runs/range.ts";
import type { Run } from "../../model/runs/run.ts";
import { ofSchedulesIn } from "../access/scope.ts";
import type { Db, Tx } from "../db.ts";
import { noteChangedTicks } from "../report/recounts.ts";
import type { Tables } from "../tables.ts";

// The waiting runs that have no row yet. A run moves from its range to `live_runs`, and from there to history. So read
// ranges before the other two, and a run that moves meanwhile is still found.

const COLUMNS = ["last_id", "schedule_id", "run_id", "since", "template", "stretches"] as const;

type Stored = [
  last_id: number,
  schedule_id: number,
  run_id: number,
  since: number,
  template: string,
  stretches: string,
];

/** Ranges that were made together mostly have the same template, which is then parsed once. */
async function read(db: Db, query: SelectQueryBuilder<Tables, "ranges", unknown>): Promise<Range[]> {
  const templates = new Map<string, Template>();
  return (await db.lists<Stored>(query.select(COLUMNS))).map(
    ([last_id, schedule_id, run_id, since, json, stretches]) => {
      const template: Template = templates.get(json) ?? readJson(json);
      templates.set(json, template);
      return { last_id, schedule_id, run_id, since, template, stretches: JSON.parse(stretches) };
    },
  );
}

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
      since: range.since,
      template: writeJson(range.template),
      ...changing(range),
    })),
  );

export const updateRanges = (tx: Tx, ranges: Range[]): Promise<void> =>
  tx.updateMany("ranges", "last_id", ranges.map(changing));

/** Rewrites the templates of ranges whose runs are locked. It locks their rows too, since a new key for secrets does. */
export async function changeTemplates(tx: Tx, ranges: Range[], change: (range: Range) => Range): Promise<void> {
  if (ranges.length === 0) return;
  const query = tx.q
    .selectFrom("ranges")
    .where(tx.among("last_id", pluck(ranges, "last_id")))
    .orderBy("last_id");
  const changed = (await read(tx, query.modifyEnd(sql.raw(tx.dialect.locking("update"))))).map(change);
  await tx.updateMany(
    "ranges",
    "last_id",
    changed.map(({ last_id, template }) => ({ last_id, template: writeJson(template) })),
  );
}

/** The report has counted their days again at each look. A note has it do so once more. */
export async function deleteRanges(tx: Tx, ranges: Range[]): Promise<void> {
  if (ranges.length === 0) return;
  const spans = ranges.map(({ schedule_id, since, stretches }) => ({
    schedule_id,
    due_at: since,
    until: endOf(stretches),
  }));
  await noteChangedTicks(tx, spans);
  await tx.run(tx.q.deleteFrom("ranges").where(tx.among("last_id", pluck(ranges, "last_id"))));
}

export const rangesBy = async (db: Db, key: "last_id" | "schedule_id", ids: number[]): Promise<Range[]> =>
  ids.length === 0 ? [] : read(db, db.q.selectFrom("ranges").where(db.among(key, ids)));

/** The ranges that come right after these runs. They are found by schedule, so that moving one changes no index. */
export function rangesBehind(db: Db, runs: Run[]): Promise<Range[]> {
  const schedule_ids = pluck(runs, "schedule_id").filter((id) => id !== null);
  const ranges = db.q.selectFrom("ranges").where(db.among("schedule_id", schedule_ids));
  return read(db, ranges.where(db.among("run_id", pluck(runs, "id"))));
}

export const rangedRunsOf = async (db: Db, schedule_id: number, wanted: (place: Place) => boolean): Promise<Run[]> =>
  runsIn(await rangesBy(db, "schedule_id", [schedule_id]), wanted);

export async function rangedRunsById(db: Db, ids: number[]): Promise<Run[]> {
  const holds = sql<boolean>`exists (
    select 1 from ${db.dialect.rowsOf(ids)} where wanted.value > ranges.run_id and wanted.value <= ranges.last_id)`;
  const [ranges, wanted] = [await read(db, db.q.selectFrom("ranges").where(holds)), new Set(ids)];
  return runsIn(ranges, ({ id }) => wanted.has(id));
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
  return read(db, query.orderBy("last_id", "desc").limit(limit));
}

/** How many runs the ranges hold, as a query with the one column `runs`. */
export const rangedCount = (db: Db, filter: RangeQuery) =>
  matching(db, filter).select(sql<number>`cast(coalesce(sum(size), 0) as bigint)`.as("runs"));
