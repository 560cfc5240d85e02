import { groupBy } from "../lists.ts";
import { hasEnded, isFailure, type Run } from "./run.ts";

// Whether a due time is done. Attention, retries, missed ticks, needs and deadlines all ask here, so that they agree.

/** From best to worst. A tick has the best outcome of its runs, and with `run_on: each` the worst of its hosts. */
const TICK_OUTCOMES = ["succeeded", "unfinished", "failed", "missed", "cancelled", "skipped"] as const;
export type TickOutcome = (typeof TICK_OUTCOMES)[number];

export type TickRun = Pick<Run, "status" | "trigger" | "due_at" | "instance" | "ended_at" | "detail">;

export interface Tick {
  /** Its own run, the backfills of its due time, and any other runs that the caller lets stand for it. */
  runs: readonly TickRun[];
}

/** Why a tick's run may be skipped without anyone having decided so. Such a tick is as lost as one that no instance took. */
const LOSSES = ["expired", "upstream", "unwatched", "unmet", "unapproved"] as const;

export const isLostTick = ({ detail: { reason }, trigger }: TickRun): boolean =>
  LOSSES.some((loss) => loss === reason) &&
  (trigger === "schedule" || trigger === "catch_up" || (trigger === "after" && reason === "unmet"));

/** What one run says of its due time. A trial says nothing. */
export function outcomeOfRun(run: TickRun): TickOutcome | null {
  const { status, detail } = run;
  if (detail.trial) return null;
  if (!hasEnded(run)) return "unfinished";
  if (status === "success") return "succeeded";
  if (isFailure(status)) return "failed";
  if (isLostTick(run)) return "missed";
  return status === "cancelled" ? "cancelled" : "skipped";
}

export const bestOutcome = (one: TickOutcome, other = one): TickOutcome =>
  TICK_OUTCOMES.indexOf(other) < TICK_OUTCOMES.indexOf(one) ? other : one;

export const hostOf = (run: TickRun): string | null => (run.detail.each ? run.instance : null);

/** How a due time stands, or stood at the instant `by`. One that got no run is missed. */
export function outcomeOf({ runs }: Tick, by = Number.POSITIVE_INFINITY): TickOutcome {
  const counted = runs.filter((run) => outcomeOfRun(run) !== null);
  // Nearly every tick has one run, and a report asks about very many.
  const [only] = counted;
  if (only && counted.length === 1 && Number(only.ended_at) <= by) return outcomeOfRun(only) as TickOutcome;
  const bestOf = (own: TickRun[]): TickOutcome => {
    const outcomes = new Set(own.map((run) => (Number(run.ended_at) > by ? "unfinished" : outcomeOfRun(run))));
    return TICK_OUTCOMES.find((each) => outcomes.has(each)) ?? "missed";
  };
  const hosts = new Set([...groupBy(counted, hostOf).values()].map(bestOf));
  if (hosts.has("unfinished")) return "unfinished";
  return TICK_OUTCOMES.slice(1).find((each) => hosts.has(each)) ?? (hosts.size > 0 ? "succeeded" : "missed");
}

/** A run of a tick, or a follower of one. Any other run's due time is only when it was asked for. */
export const isOfTick = ({ trigger, detail }: TickRun): boolean =>
  ["schedule", "catch_up", "backfill"].includes(detail.flow?.trigger ?? trigger);

/** What other runs have made of an ended run's due time since it ended: with `run_on: each`, on its host. */
export function outcomeSince(run: Run, others: readonly Run[]): TickOutcome {
  const isLater = ({ ended_at, id }: Run): boolean =>
    ended_at === null || (ended_at - Number(run.ended_at) || id - run.id) > 0;
  const isSame = (other: Run): boolean => other.due_at === run.due_at && hostOf(other) === hostOf(run);
  return outcomeOf({ runs: others.filter((other) => other.id !== run.id && isSame(other) && isLater(other)) });
}

/** It was stopped by `cancel_previous`, and so was the run before it. Such a schedule gets nothing done. */
export const isReplacedAgain = ({ status, detail }: TickRun): boolean =>
  status === "cancelled" && detail.replaces === true && detail.replaced_by !== undefined;

/** A retry that is stopped ends as the failure that it was, or if it had not started, as the success that it was. */
export const isStoppedRetry = ({ status, detail }: TickRun): boolean =>
  (isFailure(status) || (status === "success" && detail.called_off_at !== undefined)) &&
  detail.cancelled_by !== undefined;

/** Whether an ended run needs a person, unless a success follows. */
export const needsMending = (run: TickRun): boolean =>
  outcomeOfRun(run) === "failed" || (outcomeOfRun(run) === "cancelled" && isReplacedAgain(run));

/**
 * Whether a tick was done by an instant, where a later success counts for it too, as it does for a deadline. `runs` are
 * those of the tick and of later ones. Hosts come and go, so the hosts of any one due time will do.
 */
export function isCaughtUp(runs: readonly TickRun[], by?: number): boolean {
  const counted = runs.filter((run) => outcomeOfRun(run) !== null);
  const hosts = [...groupBy(counted, hostOf)];
  const done = new Set(hosts.flatMap(([host, own]) => (outcomeOf({ runs: own }, by) === "succeeded" ? [host] : [])));
  return [...groupBy(counted, (run) => run.due_at).values()].some((own) => own.every((run) => done.has(hostOf(run))));
}
