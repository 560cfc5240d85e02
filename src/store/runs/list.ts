import { setImmediate as breathe } from "node:timers/promises";
import { type Expression, type SqlBool, sql } from "kysely";
import type { Scope } from "../../model/access/access.ts";
import { pluck } from "../../model/lists.ts";
import { type Place, placesIn, type Range, runsIn } from "../../model/runs/range.ts";
import { ENDED_STATUSES, hasEnded, LIVE_STATUSES, type Run, type Status } from "../../model/runs/run.ts";
import { inScope } from "../access/scope.ts";
import type { Db } from "../db.ts";
import { type Page, type PageRequest, pageOf } from "../page.ts";
import type { Backfill } from "./backfills.ts";
import { hasDedupeKey } from "./dedupe.ts";
import { findRanges } from "./ranges.ts";
import { readRun } from "./rows.ts";
import { allOf, before, liveRuns, SLICE, withStatus } from "./seeks.ts";

// Lists of runs. They are read one status at a time, so that each select follows an index in order and stops early.

export interface RunQuery {
  scope: Scope;
  ids?: number[];
  /** The ids of one flow's runs. */
  flow?: number[];
  schedule_id?: number;
  parent_id?: number;
  backfill?: Backfill;
  /** Only catch-ups and backfills. */
  of_past_ticks?: boolean;
  /** `started` are those that have had an attempt. */
  only?: "held" | "started";
  script_id?: string;
  dedupe_key?: string;
  status?: Status[];
  instance?: string;
  /** On `due_at`: `since` is included, `until` is not. */
  since?: number;
  until?: number;
  /** The same on `ended_at`. */
  ended_since?: number;
  ended_until?: number;
}

const isByEnd = (filter: RunQuery): boolean => (filter.ended_since ?? filter.ended_until) !== undefined;
const endedBetween = (since = 0, until = Number.MAX_SAFE_INTEGER): Expression<SqlBool> =>
  sql`ended_at >= ${since} and ended_at < ${until}`;

/** What people call held: it waits for a person or a service, and not for its turn among other runs. */
const IS_HELD = sql<SqlBool>`(hold like 'pause:%' or hold like 'freeze:%' or hold like 'approval:%' or hold like 'breaker:%')`;

/** By every filter but `status`. */
function matching(db: Db, table: "live_runs" | "runs", filter: RunQuery, from = db.q.selectFrom(table)) {
  const { ids, backfill, since, until, ended_since, ended_until } = filter;
  let query = from.where(inScope(filter.scope));
  for (const column of ["schedule_id", "parent_id", "script_id", "instance"] as const)
    if (filter[column] !== undefined) query = query.where(column, "=", filter[column]);
  if (filter.dedupe_key !== undefined) query = query.where(hasDedupeKey(table, filter.dedupe_key));
  if (since !== undefined) query = query.where("due_at", ">=", since);
  if (until !== undefined) query = query.where("due_at", "<", until);
  if (isByEnd(filter))
    query = query.where(table === "runs" ? endedBetween(ended_since, ended_until) : sql<SqlBool>`1 = 0`);
  if (filter.of_past_ticks) query = query.where("trigger", "in", ["catch_up", "backfill"]);
  if (filter.only === "started") query = query.where("attempt", ">", 0);
  if (filter.only === "held") query = query.where(table === "runs" ? sql<SqlBool>`1 = 0` : IS_HELD);
  if (ids) query = query.where(db.among("id", ids));
  if (filter.flow) query = query.where(db.among("id", filter.flow));
  if (backfill)
    query = query
      .where("schedule_id", "=", backfill.schedule_id)
      .where((eb) => eb.between("due_at", backfill.first_due_at, backfill.last_due_at))
      .where((eb) => eb.between("id", backfill.first_run_id, backfill.last_run_id));
  return query;
}

type LiveQuery = RunQuery & { status: Status[] };

/** The matching runs among the next `SLICE` unfinished ones below an id, and the id below which the next slice begins. */
async function sliceBelow(db: Db, filter: LiveQuery, id = Number.MAX_SAFE_INTEGER) {
  const ids = db.q.selectFrom("live_runs").select("id").where("id", "<", id).orderBy("id", "desc");
  const lowest = (await db.one(ids.limit(1).offset(SLICE - 1)))?.id;
  const runs = matching(db, "live_runs", filter).where(db.among("status", filter.status));
  return { runs: runs.where("id", "<", id).where("id", ">=", lowest ?? 0), lowest };
}

export async function countLiveRuns(db: Db, filter: LiveQuery, below?: number): Promise<number> {
  const { runs, lowest } = await sliceBelow(db, filter, below);
  const count = (await db.one(runs.select((eb) => eb.fn.countAll<number>().as("count"))))?.count ?? 0;
  await breathe();
  return lowest === undefined ? count : count + (await countLiveRuns(db, filter, lowest));
}

/** The ids of unfinished runs, highest first. A page may be short, or empty, and still have a next. */
export async function listLiveRuns(db: Db, filter: LiveQuery, page: PageRequest): Promise<Page<number>> {
  const { runs, lowest } = await sliceBelow(db, filter, page.after?.[1]);
  const ids = (
    await db.all(
      runs
        .select("id")
        .orderBy("id", "desc")
        .limit(page.limit + 1),
    )
  ).map((row) => row.id);
  const { items, next } = pageOf(ids, page.limit, (id) => [0, id]);
  return { items, next: next ?? (lowest === undefined ? null : [0, lowest]) };
}

/** The runs of a range that pass the filters which `findRanges` leaves out, other than `status`. */
export function placesMatching(range: Range, filter: RunQuery): Place[] {
  const { ids, flow, instance, since = Number.NEGATIVE_INFINITY, until = Number.POSITIVE_INFINITY } = filter;
  if (filter.parent_id !== undefined || filter.only) return [];
  if (isByEnd(filter) || (instance !== undefined && instance !== range.template.instance)) return [];
  if (filter.dedupe_key !== undefined) return [];
  const lists = [ids, flow].flatMap((list) => (list ? new Set(list) : []));
  return placesIn(range).filter(
    ({ id, due_at }) => due_at >= since && due_at < until && lists.every((list) => list.has(id)),
  );
}

/** A list of many schedules reads only this many ranges, because each of them may have a run on any page. */
const MOST_RANGES = 20;

/** The page's share of the runs that wait in ranges. */
async function rangedRuns(db: Db, filter: RunQuery, { after, limit }: PageRequest): Promise<Run[]> {
  const of_one = filter.schedule_id !== undefined || filter.backfill;
  const ranges = await findRanges(db, filter, of_one ? Number.MAX_SAFE_INTEGER : MOST_RANGES);
  const newestFirst = (a: Place, b: Place): number => b.due_at - a.due_at || b.id - a.id;
  const from = after && { due_at: Number(after[0]), id: after[1] };
  const places = ranges
    .flatMap((range) => placesMatching(range, filter))
    .filter((place) => !from || newestFirst(from, place) < 0);
  const wanted = new Set(pluck(places.sort(newestFirst).slice(0, limit + 1), "id"));
  return runsIn(ranges, ({ id }) => wanted.has(id));
}

/** Newest first by due time, unfinished and ended together; or by their end, if the filter is on that. */
export async function listRuns(db: Db, filter: RunQuery, page: PageRequest): Promise<Page<Run>> {
  const order = isByEnd(filter) ? "ended_at" : "due_at";
  const selects = (table: "live_runs" | "runs", from: Parameters<typeof matching>[3]) => {
    const query = matching(db, table, filter, from).selectAll();
    const newest = query.orderBy(order, "desc").orderBy("id", "desc");
    return before(order, page.after).map((part) => newest.where(part).limit(page.limit + 1));
  };
  const statuses = [...new Set(filter.status ?? [...LIVE_STATUSES, ...ENDED_STATUSES])];
  const live = order === "due_at" ? statuses.filter((status) => !hasEnded({ status })) : [];
  const ended = statuses.filter((status) => hasEnded({ status })).map(endedAs);
  const history = filter.status || order === "ended_at" ? ended : [sql<SqlBool>`1 = 1`];

  // Unfinished runs are read first: one that ends meanwhile is then seen twice rather than not at all.
  const ranged = live.includes("queued") ? await rangedRuns(db, filter, page) : [];
  const runs = new Map(ranged.map((run) => [run.id, run]));
  for (const parts of [
    live.flatMap((status) => selects("live_runs", liveRuns(db, status))),
    history.flatMap((status) => selects("runs", db.q.selectFrom("runs").where(status))),
  ])
    for (const row of await allOf(db, parts)) runs.set(row.id, readRun(row));
  const time = (run: Run): number => Number(run[order]);
  const sorted = [...runs.values()].sort((a, b) => time(b) - time(a) || b.id - a.id);
  return pageOf(sorted, page.limit, (run) => [time(run), run.id]);
}

/** The second term is spelled out for the partial index. */
const endedAs = (status: Status): Expression<SqlBool> =>
  status === "success" ? sql`status = 'success'` : sql`status = ${sql.lit(status)} and status <> 'success'`;

const oldestWith = (db: Db, status: Status) => liveRuns(db, status).orderBy("due_at").orderBy("id");

/** A schedule's unfinished runs, oldest first: up to `limit` of each status. */
export async function unfinishedRuns(db: Db, schedule_id: number, limit: number): Promise<Run[]> {
  const selects = LIVE_STATUSES.map((status) =>
    oldestWith(db, status).selectAll().where("schedule_id", "=", schedule_id).limit(limit),
  );
  return (await allOf(db, selects)).map(readRun).sort((a, b) => a.id - b.id);
}

/** The one unfinished run that stands for each schedule: one that is executing if there is any, and a retry last. */
export async function activeRunIds(db: Db, schedule_ids: number[]): Promise<Map<number, number>> {
  const own = sql.ref<number>("cursors.schedule_id");
  const firsts = (["awaiting", "queued", "paused", "retrying"] as const).map((status) =>
    oldestWith(db, status).select("id").where("schedule_id", "=", own).limit(1),
  );
  type Row = { schedule_id: number; id: number | null; running: number };
  const waiting = db.q
    .selectFrom("cursors")
    .select(["schedule_id", sql`coalesce(${sql.join(firsts)})`.as("id"), sql.lit(0).as("running")])
    .where(db.among("schedule_id", schedule_ids));
  const running = db.q
    .selectFrom("live_runs")
    .select(({ fn }) => ["schedule_id", fn.min("id").as("id"), sql.lit(1).as("running")])
    .where(withStatus("running"))
    .groupBy([sql`schedule_id + 0`, "schedule_id"]);
  const rows = await allOf(db, [waiting.$castTo<Row>(), running.$castTo<Row>()]);
  const wanted = new Set(schedule_ids);
  rows.sort((a, b) => a.running - b.running);
  return new Map(rows.flatMap(({ schedule_id, id }) => (id && wanted.has(schedule_id) ? [[schedule_id, id]] : [])));
}
