import type { Run } from "./run.ts";

// A lane is a kind of run with slots of its own. No run ever takes a slot of another lane, so a backlog in one lane
// can't keep another waiting, however long its runs are.

/** In the order in which they are served. */
export const LANES = ["ticks", "alerts", "before_ticks", "webhooks", "catch_ups", "jobs"] as const;
export type Lane = (typeof LANES)[number];

const ALERT_SLOTS = 8;

/**
 * Whatever can come in any number stays out of the lane of ticks. If its schedule's next tick may have to wait for it,
 * it stays out of the lane of jobs too, and once a tick does wait, it leaves the other catch-ups behind. A follower goes
 * with the first run of its flow.
 */
export function laneOf({ trigger: own, detail, serial }: Pick<Run, "trigger" | "detail" | "serial">): Lane {
  const trigger = detail.flow?.trigger ?? own;
  if (trigger === "alert") return "alerts";
  if (trigger !== "enqueue" && trigger !== "catch_up" && trigger !== "backfill" && !detail.in_bulk)
    return trigger === "webhook" ? "webhooks" : "ticks";
  return !serial ? "jobs" : detail.before_tick_since === undefined ? "catch_ups" : "before_ticks";
}

export const perLane = <T>(make: (lane: Lane) => T): Record<Lane, T> =>
  Object.fromEntries(LANES.map((lane) => [lane, make(lane)])) as Record<Lane, T>;

/** How many more runs of a lane an instance can start, while `busy` of them hold a slot there. */
export const freeSlots = (lane: Lane, concurrency: number, busy: number): number =>
  Math.max(0, (lane === "alerts" ? ALERT_SLOTS : concurrency) - busy);
