import { setImmediate as breathe } from "node:timers/promises";
import { sql } from "kysely";
import type { CountedRun, Span } from "../../model/report/tally.ts";
import { runsIn, within } from "../../model/runs/range.ts";
import { NO_DETAIL } from "../../model/runs/run.ts";
import type { ScheduleEvent } from "../../model/schedules/event.ts";
import type { Db } from "../db.ts";
import { beyond, type Position } from "../page.ts";
import { rangesBy } from "../runs/ranges.ts";
import { readDetail } from "../runs/rows.ts";

// Reads history in pages, each of which takes a few milliseconds.

const PAGE = 1000;
const COLUMNS = ["id", "schedule_id", "trigger", "status", "due_at", "instance", "started_at", "detail"] as const;

type ScheduledRun = CountedRun & { schedule_id: number | null };

/** Results and errors may be large, and a day may have very many runs. */
function slimDetail(json: string | null): CountedRun["detail"] {
  if (json === null) return NO_DETAIL;
  const { trial, each, flow, reason, watch, last } = readDetail(json);
  return { trial, each, flow, reason, watch, last: { usage: last?.usage } } as CountedRun["detail"];
}

const due = (db: Db, table: "runs" | "live_runs", { since, until }: Span) =>
  db.q
    .selectFrom(table)
    .select([...COLUMNS, sql<number | null>`${sql.raw(table === "runs" ? "ended_at" : "null")}`.as("ended_at")])
    .where("due_at", ">=", since)
    .where("due_at", "<", until);

/** All the runs of these schedules that are due in a span. A run that moves on meanwhile is found where it went. */
export async function runsDueIn(db: Db, ids: number[], span: Span): Promise<ScheduledRun[]> {
  const runs = new Map<number, ScheduledRun>();
  const ranges = (await rangesBy(db, "schedule_id", ids)).flatMap((range) => within(range, span) ?? []);
  for (const run of runsIn(ranges)) runs.set(run.id, run);
  const read = async (query: ReturnType<typeof due>): Promise<{ id: number; after: Position } | null> => {
    const rows = await db.all(query);
    for (const row of rows) runs.set(row.id, { ...row, detail: slimDetail(row.detail) });
    const last = rows[PAGE - 1];
    if (last) await breathe();
    return last ? { id: Number(last.schedule_id), after: [last.due_at, last.id] } : null;
  };
  await read(due(db, "live_runs", span).where(db.among("schedule_id", ids)));

  const page = due(db, "runs", span).orderBy("schedule_id").orderBy("due_at").orderBy("id").limit(PAGE);
  for (let left = ids; left.length > 0; ) {
    let cut = await read(page.where(db.among("schedule_id", left)));
    const reached = cut?.id ?? Number.POSITIVE_INFINITY;
    left = left.filter((id) => id > reached);
    while (cut)
      cut = await read(page.where("schedule_id", "=", cut.id).where(beyond(sql.ref("due_at"), "id", "asc", cut.after)));
  }
  return [...runs.values()];
}

/** The events that tell of missed or late ticks in a span. */
export const tickEventsIn = (db: Db, ids: number[], { since, until }: Span): Promise<ScheduleEvent[]> =>
  db.all(
    db.q
      .selectFrom("events")
      .selectAll()
      .where(db.among("schedule_id", ids))
      .where("at", ">=", since)
      .where("type", "in", ["missed", "late"])
      .where("due_at", "<", until)
      .where("until", ">=", since),
  );

/** The earliest due time in history, at or after an instant. */
export async function firstDueFrom(db: Db, at: number): Promise<number | null> {
  const query = db.q.selectFrom("runs").select("due_at").where("due_at", ">=", at);
  return (await db.one(query.orderBy("due_at").limit(1)))?.due_at ?? null;
}

/** Where the earliest stretch of missed or late ticks begins that reaches an instant or lies after it. */
export async function firstEventFrom(db: Db, at: number): Promise<number | null> {
  const query = db.q.selectFrom("events").select(sql<number | null>`min(due_at)`.as("first"));
  const later = query.where("at", ">=", at).where("type", "in", ["missed", "late"]).where("until", ">=", at);
  return (await db.one(later))?.first ?? null;
}

/** For those of these schedules that have one, the first tick that nobody has taken, if it is before an instant. */
export async function cursorsBefore(db: Db, ids: number[], at: number): Promise<Map<number, number>> {
  const query = db.q.selectFrom("cursors").select(["schedule_id", "next_at"]).where(db.among("schedule_id", ids));
  return new Map((await db.all(query.where("next_at", "<", at))).map((row) => [row.schedule_id, Number(row.next_at)]));
}
