import { type Text, text } from "../../language/text.ts";
import type { Run } from "../runs/run.ts";
import type { ScheduleEvent } from "../schedules/event.ts";
import { describeEvent } from "../schedules/event-words.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { usableTiming } from "../ticks/plan.ts";
import { zonedTime } from "../time-words.ts";

/** Ticks in a row that never ran, although no person or policy had asked for that. */
export interface Miss {
  schedule_id: number;
  due_at: number;
  last_due_at: number;
  count: number;
  /** The reason of a `missed` event, or of the skipped run. */
  reason: string | null;
}

export function missOfEvent({ type, schedule_id, due_at, until, count, reason }: ScheduleEvent): Miss | [] {
  if (type !== "missed" || schedule_id === null) return [];
  return { schedule_id, due_at: Number(due_at), last_due_at: Number(until), count: Number(count), reason };
}

/** The words for a tick whose run was skipped without anyone having decided so. */
const LOSSES: Record<string, Text> = {
  expired: text(
    "was skipped: its run had not started by its deadline",
    "пропущено: запуск не начался до крайнего срока",
  ),
  upstream: text(
    "was skipped: a schedule that it needs had not succeeded in time",
    "пропущено: нужное ему расписание не выполнилось успешно в срок",
  ),
  unmet: text("was skipped: its condition was not met in time", "пропущено: условие не выполнилось в срок"),
  unapproved: text("was skipped: nobody approved its run in time", "пропущено: запуск никто не одобрил в срок"),
  unwatched: text(
    "got no ping, but Tickwell was down for some of the time, so the job may well have run",
    "осталось без сигнала, но Tickwell часть времени не работал, так что задача могла выполниться",
  ),
};

export const missOfRun = ({ schedule_id, due_at, detail }: Run): Miss => ({
  schedule_id: Number(schedule_id),
  due_at,
  last_due_at: due_at,
  count: 1,
  reason: detail.reason ?? null,
});

/** Joins a tick whose run was skipped to the stretch just before it, if they were lost for the same reason. */
export function joinMiss(before: Miss | undefined, miss: Miss, schedule: Schedule | undefined): Miss {
  const follows =
    before?.reason === miss.reason && schedule && usableTiming(schedule)?.next(before.last_due_at) === miss.due_at;
  return follows ? { ...miss, due_at: before.due_at, count: before.count + miss.count } : miss;
}

export function describeMiss(miss: Miss, zone: string): Text {
  const loss = LOSSES[miss.reason ?? ""];
  if (!loss) return describeEvent({ ...miss, type: "missed", at: miss.due_at, until: miss.last_due_at }, zone);
  const [first, last] = [zonedTime(zone, miss.due_at), zonedTime(zone, miss.last_due_at)];
  if (miss.count === 1) return text(`The tick at ${last} ${loss.en}.`, `Срабатывание ${last} ${loss.ru}.`);
  return text(
    `Each of the ${miss.count} ticks from ${first} to ${last} ${loss.en}.`,
    `Каждое срабатывание с ${first} по ${last} (всего ${miss.count}) ${loss.ru}.`,
  );
}
