import { type Text, text } from "../../language/text.ts";
import type { Run } from "../runs/run.ts";
import type { ScheduleEvent } from "../schedules/event.ts";
import { describeEvent } from "../schedules/event-words.ts";
import { zonedTime } from "../time-words.ts";

/** Ticks in a row that never ran, though nobody had decided so. */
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

/** A tick whose run waited past its start deadline, or whose ping nobody could hear, is as lost as one that no instance took. */
export const isLostTick = ({ detail: { reason }, trigger }: Run): boolean =>
  (reason === "expired" || reason === "unwatched") && (trigger === "schedule" || trigger === "catch_up");

export const missOfRun = ({ schedule_id, due_at, detail }: Run): Miss => ({
  schedule_id: Number(schedule_id),
  due_at,
  last_due_at: due_at,
  count: 1,
  reason: detail.reason ?? null,
});

export function describeMiss(miss: Miss, zone: string): Text {
  if (miss.reason !== "expired")
    return describeEvent({ ...miss, type: "missed", at: miss.due_at, until: miss.last_due_at }, zone);
  const due = zonedTime(zone, miss.due_at);
  return text(
    `The tick at ${due} was skipped: its run had not started by its deadline.`,
    `Срабатывание ${due} пропущено: запуск не начался до крайнего срока.`,
  );
}
