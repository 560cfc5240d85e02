import { isAnswering, type Lease, takesWork } from "../cluster/instance.ts";
import { placedOnEach } from "../cluster/placement.ts";
import { groupBy } from "../lists.ts";
import { skip } from "./lifecycle.ts";
import type { Run } from "./run.ts";

/**
 * One run for each instance, for a schedule with `run_on: each`. `leases` are those that match it, newest first. An
 * instance that stopped cleanly, is drained or takes no work gets none, and one that is down gets a skipped one.
 */
export function onEachInstance(run: Run, leases: Lease[], now: number): Run[] {
  const [up, down]: [Run[], Run[]] = [[], []];
  for (const [instance, processes] of [...groupBy(leases, (lease) => lease.name)].sort(([a], [b]) =>
    a.localeCompare(b),
  )) {
    const own: Run = {
      ...run,
      instance,
      placement: placedOnEach(run.placement, instance),
      detail: { ...run.detail, each: true },
    };
    const answering = processes.filter((lease) => isAnswering(lease, now));
    const [latest] = processes as [Lease];
    if (answering.some(takesWork)) up.push(own);
    else if (answering.length === 0 && takesWork(latest) && latest.left_at === null && latest.end_reason !== "stopped")
      down.push(skip(own, "instance_down", now));
  }
  return [...up, ...down];
}

/** Ends a waiting run whose instance is not coming back. One that waited for a retry ends with the failure that it had. */
export function withoutInstance(run: Run, now: number): Run {
  const { previous, failures = [], ...detail } = run.detail;
  if (!previous || failures.length === 0) return skip(run, "instance_down", now);
  const { number, instance, status, started_at, ended_at, ...last } = previous;
  return { ...run, status, started_at, ended_at, detail: { ...detail, failures: failures.slice(0, -1), last } };
}
