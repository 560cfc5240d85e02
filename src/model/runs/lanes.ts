import type { Run } from "./run.ts";

// Which slots a run may use. Alerts have slots of their own. Ticks may use any of the others, and jobs only those that
// are not kept for ticks, so that no backlog delays a schedule.

export const LANES = ["alerts", "ticks", "jobs"] as const;
export type Lane = (typeof LANES)[number];

const ALERT_SLOTS = 8;
/** However many schedules there are, jobs have the rest. */
const MOST_KEPT = 0.8;

/** Whatever can come in any number is a job. A follower goes with the first run of its flow. */
export function laneOf({ trigger: own, detail }: Pick<Run, "trigger" | "detail">): Lane {
  const trigger = detail.flow?.trigger ?? own;
  if (trigger === "alert") return "alerts";
  if (detail.before_a_tick) return "ticks";
  return trigger === "enqueue" || trigger === "catch_up" || trigger === "backfill" || detail.in_bulk ? "jobs" : "ticks";
}

export interface Capacity {
  concurrency: number;
  /** How many schedules may tick on this instance, the cleanup apart. */
  schedules: number;
}

/** The most slots that a lane can fill. One is kept from jobs for each schedule. */
export function slotsOf(lane: Lane, { concurrency, schedules }: Capacity): number {
  if (lane === "alerts") return ALERT_SLOTS;
  return lane === "ticks" ? concurrency : concurrency - Math.min(schedules, Math.floor(concurrency * MOST_KEPT));
}

/** How many runs may be on slots that their ticks have lent them. Half of the kept slots stay free for other ticks. */
export const mostLent = (concurrency: number): number => Math.max(1, Math.floor((concurrency * MOST_KEPT) / 2));

/** How many more runs of a lane can start, given how many of each lane hold a slot. */
export function freeSlots(lane: Lane, capacity: Capacity, busy: Record<Lane, number>): number {
  const own = slotsOf(lane, capacity) - busy[lane];
  return Math.max(0, lane === "alerts" ? own : Math.min(own, capacity.concurrency - busy.ticks - busy.jobs));
}
