import { ownNameOrNull } from "../access/teams.ts";
import { place, placedOnEach, schedulePlacement } from "../cluster/placement.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { isCatchingUp } from "./overlap.ts";
import { copyRun, type Run } from "./run.ts";

/** A run as its schedule now wants it: where it may execute, whom it takes turns with, and how urgent it is. */
export function following(run: Run, schedule: Pick<Schedule, "definition" | "state">): Run {
  const { team, group, priority, partition, overlap_policy } = schedule.definition;
  const ordered = copyRun(run);
  ordered.group_name = ownNameOrNull(team, group);
  ordered.priority = priority;
  ordered.partition = ownNameOrNull(team, partition);
  // An on_start run belongs to one process, and takes turns with no other.
  if (run.trigger === "start" && run.placement !== null) return ordered;
  ordered.serial = overlap_policy !== "allow" || isCatchingUp(run);
  const placement = schedulePlacement(schedule);
  const own = run.detail.each ? run.instance : null;
  return place(ordered, own === null ? placement : placedOnEach(placement, own));
}
