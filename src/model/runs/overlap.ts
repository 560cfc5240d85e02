import { areApart } from "../cluster/placement.ts";
import type { ScheduleDefinition } from "../schedules/schedule.ts";
import { isExecuting, isSuspended, type Run } from "./run.ts";

/** As much of an unfinished run as these rules look at. */
export type Sibling = Pick<
  Run,
  "id" | "schedule_id" | "status" | "attempt" | "trigger" | "start_at" | "lease_token" | "hold" | "placement"
> &
  Triggered;

/** The detail is read only for a follower, and for a run that waits its turn. */
type Triggered = Pick<Run, "trigger"> & Partial<Pick<Run, "detail">>;

export type Judgement =
  | { action: "accept"; serial: boolean }
  | { action: "skip"; reason: "overlap" | "queue_full"; blocked_by: Sibling }
  | { action: "replace"; previous: Sibling[] };

/** A catch-up, a backfill, or a follower of either. */
export function isCatchingUp({ trigger, detail }: Triggered): boolean {
  const origin = detail?.flow?.trigger ?? trigger;
  return origin === "catch_up" || origin === "backfill";
}

/** Such as a run that waits for its `needs`, or for the end of a freeze. It is in the way of no other. */
const standsAside = ({ hold }: Sibling): boolean => hold?.aside === true;

/** What becomes of a new run, given its schedule's unfinished runs, oldest first. */
export function judgeOverlap(
  run: Triggered & Partial<Pick<Run, "placement">>,
  { overlap_policy, queue_limit, external }: Pick<ScheduleDefinition, "overlap_policy" | "queue_limit" | "external">,
  siblings: Sibling[],
): Judgement {
  // A job that runs elsewhere can't be held back.
  if (external) return { action: "accept", serial: false };
  if (isCatchingUp(run)) return { action: "accept", serial: true };
  // Every process gets its own on_start run, and has only the one.
  if (run.trigger === "start") return { action: "accept", serial: false };

  const blockers = siblings.filter(
    (other) => other.status !== "retrying" && !standsAside(other) && !areApart(run.placement ?? null, other.placement),
  );
  const oldest = blockers[0];
  if (!oldest) return { action: "accept", serial: overlap_policy !== "allow" };

  const upToLimit = (taken: number, serial: boolean): Judgement =>
    // A delivery was refused if there was no room for it, and one that was accepted is never dropped.
    taken < queue_limit || run.trigger === "webhook"
      ? { action: "accept", serial }
      : { action: "skip", reason: "queue_full", blocked_by: oldest };
  const waiting = blockers.filter(
    (other) => other.status === "queued" && !isSuspended(other) && !isCatchingUp(other),
  ).length;

  switch (blockers.some(isCatchingUp) ? "queue" : overlap_policy) {
    case "skip":
      return { action: "skip", reason: "overlap", blocked_by: oldest };
    case "queue":
      return upToLimit(waiting, true);
    case "allow":
      return upToLimit(blockers.length, false);
    case "cancel_previous":
      return { action: "replace", previous: blockers };
  }
}

/**
 * Whether a serial run may start now: nothing of its schedule is executing or suspended, and nothing older is due. A
 * suspended run keeps the turn that it has, even against the retry of an older run.
 */
export function hasTurn(run: Sibling, siblings: Sibling[], now: number): boolean {
  const { id, placement, trigger } = run;
  const goesFirst = (other: Sibling): boolean => {
    if (isExecuting(other)) return true;
    // Deliveries keep their order, whatever holds the earlier ones.
    if (standsAside(other) && !(trigger === "webhook" && other.trigger === trigger)) return false;
    // Only the oldest run that is parked for its turn is ever woken, so it must not wait for a younger one there.
    if (isSuspended(other)) return other.id < id || (!isSuspended(run) && other.hold?.kind !== "turn");
    return other.id < id && other.start_at <= now && !isSuspended(run);
  };
  return !siblings.some((other) => other.id !== id && goesFirst(other) && !areApart(placement, other.placement));
}
