import { setImmediate as breathe } from "node:timers/promises";
import type { Text } from "../../language/text.ts";
import type { Scope } from "../../model/access/access.ts";
import { deadlineOf, latestTickPastDeadline, lateWords, slowWords } from "../../model/alerts/deadlines.ts";
import { frozenAt, frozenSpans } from "../../model/freezes/freeze.ts";
import { pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import type { ScheduleEvent } from "../../model/schedules/event.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { byTeam } from "../../store/access/scope.ts";
import {
  type Deadline,
  lockDeadlines,
  lockDueDeadlines,
  nextDeadline,
  noLongerLate,
  putDeadlines,
  runsBySlowness,
} from "../../store/alerts/deadlines.ts";
import { caughtUp, lastSuccesses } from "../../store/alerts/successes.ts";
import type { Tx } from "../../store/db.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { saveEvents } from "../runs/save.ts";
import { aboutSchedule } from "./alerts.ts";
import { NOT_LATE, nextToJudge, steadySince, tickSources } from "./deadline-tracking.ts";
import { type Late, lateBetween, lateEvent } from "./late-ticks.ts";
import { MOST_FINDINGS } from "./overdue-and-stuck.ts";
import { announce, type Happening } from "./sending.ts";

// Judges each tick at its deadline. What is judged next is stored, so a deadline that passes while every instance is
// down is judged at the next start.

const BATCH = 200;
/** A run that ended just in time may not have its result stored yet. */
const SETTLING_MS = 1000;

/** Ends the lateness that a success has mended, and judges the deadlines that have come. Gives the time of the next. */
export async function watchDeadlines(cluster: Cluster): Promise<number | null> {
  const { store } = cluster;
  for (;;) {
    const [mended, next] = [await noLongerLate(store), await nextDeadline(store)];
    const look_at = next === null ? null : next + SETTLING_MS;
    if (mended.length === 0 && (look_at === null || look_at > store.clock.now())) return look_at;
    const judged = await store.transaction(async (tx) => {
      const due =
        mended.length > 0
          ? lockDeadlines(tx, mended.slice(0, BATCH))
          : lockDueDeadlines(tx, tx.now - SETTLING_MS, BATCH);
      return judge(cluster, tx, await due);
    }, briefly(cluster));
    // Another instance has locked the rows that are due, and is judging them.
    if (judged === 0) return null;
    await breathe();
  }
}

async function judge(cluster: Cluster, tx: Tx, rows: Deadline[]): Promise<number> {
  const ids = pluck(rows, "schedule_id");
  const [schedules, successes] = await Promise.all([getSchedules(tx, ids), lastSuccesses(tx, ids)]);
  const now = tx.now - SETTLING_MS;
  const { freezes } = cluster.catalog;
  const news: Happening[] = [];
  const events: ScheduleEvent[] = [];
  const ticksOf = tickSources(tx);
  for (const row of rows) {
    const schedule = schedules.get(row.schedule_id) as Schedule;
    const { id, definition } = schedule;
    const success = successes.get(id) ?? { due_at: 0, at: 0 };
    const about = { ...aboutSchedule(schedule), spell: "late" } as const;
    /** Whether the tick has succeeded, or had by an instant. */
    const isMet = async (tick: number, by?: number): Promise<boolean> => {
      if (success.due_at < tick) return false;
      const isPlain = definition.run_on !== "each" && (by === undefined || success.at <= by);
      return isPlain || caughtUp(tx, schedule, tick, by);
    };
    const endIfMended = async (): Promise<void> => {
      if (row.late_due_at === null || !(await isMet(row.late_due_at))) return;
      Object.assign(row, NOT_LATE);
      news.push({ ...about, ended: true });
    };
    await endIfMended();
    if (row.due_at === null || Number(row.check_at) > now) continue;

    const { source, timing } = await ticksOf(schedule);
    const [both, first] = [[...new Set([schedule, source])], row.due_at];
    const since = Math.max(steadySince(schedule), steadySince(source));
    const thawed = both.reduce((ticks, each) => ticks?.without(frozenSpans(freezes, each, first, now)) ?? null, timing);
    const latest = (thawed && latestTickPastDeadline(definition, thawed, now)) ?? 0;
    const due_at = Math.max(row.due_at, latest > since ? latest : 0);
    const deadline = deadlineOf(definition, due_at);
    Object.assign(row, nextToJudge(schedule, timing?.next(Math.max(due_at, since)) ?? null));
    // A frozen tick was never meant to run.
    const isLate = async (tick: number): Promise<boolean> =>
      !both.some((each) => frozenAt(freezes, each, tick)) && !(await isMet(tick, deadlineOf(definition, tick)));
    const late: Late[] = (await isLate(first)) ? [[first, first, 1]] : [];
    // Only the latest tick is announced, but the record has each one that passed unjudged.
    const second = thawed?.next(Math.max(first, since)) ?? Number.POSITIVE_INFINITY;
    if (thawed && second <= due_at)
      late.push(...(await lateBetween({ schedule, timing: thawed, isMet }, second, due_at)));
    for (const ticks of late) events.push(lateEvent(schedule, ticks, tx.now));
    if (late.at(-1)?.[1] !== due_at) continue;

    Object.assign(row, { late_due_at: due_at, late_since: deadline });
    const details = lateWords({ schedule_id: id, due_at, deadline }, definition);
    news.push({ ...about, ended: false, since: deadline, details });
    await endIfMended();
  }
  await putDeadlines(tx, rows);
  await saveEvents(cluster, tx, events);
  if (news.length > 0 && cluster.alerts.follows("late")) await announce(cluster, tx, news);
  return rows.length;
}

interface Slow {
  schedule: Schedule;
  run: Run;
  words: Text;
}

/** The attempts that are past their `slow_after_seconds`, one for each schedule, and when the next will be. */
export async function findSlow({ store }: Cluster, scope: Scope): Promise<{ found: Slow[]; next_at: number | null }> {
  const now = store.clock.now();
  const all = await byTeam(store, scope, MOST_FINDINGS, (share) => runsBySlowness(store, share, MOST_FINDINGS));
  all.sort((a, b) => a.slow_at - b.slow_at);
  const slow = all.filter(({ slow_at }) => slow_at <= now);
  const schedules = await getSchedules(
    store,
    slow.map(({ run }) => run.schedule_id),
  );
  const found = new Map<number, Slow>();
  for (const { run, slow_at } of slow) {
    const [schedule, started_at] = [schedules.get(Number(run.schedule_id)), Number(run.started_at)];
    if (schedule && !found.has(schedule.id))
      found.set(schedule.id, { schedule, run, words: slowWords(run.id, now - started_at, slow_at - started_at) });
  }
  return { found: [...found.values()], next_at: all[slow.length]?.slow_at ?? null };
}
