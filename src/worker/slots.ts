import { AsyncResource } from "node:async_hooks";
import type { Executors } from "../executors/index.ts";
import type { Outcome } from "../model/runs/attempt.ts";
import { ownError } from "../model/runs/error-words.ts";
import type { Lane } from "../model/runs/lanes.ts";
import { freeSlots, LANES, laneOf, perLane } from "../model/runs/lanes.ts";
import { endingOf, type Finished, lost } from "../model/runs/lifecycle.ts";
import { AHEAD_MS, MOST_AHEAD, MOST_EARLY } from "../model/runs/pace.ts";
import type { Run } from "../model/runs/run.ts";
import { INLINE } from "../model/scripts/script.ts";
import { Abandoned } from "./abandoned.ts";
import { ClaimedAhead, Durations, SHORTEST_MS } from "./ahead.ts";
import { Attempt, type AttemptHost } from "./attempt.ts";
import type { Keepers } from "./keeper/keepers.ts";
import type { Kept } from "./kept.ts";
import type { Assignment, Link } from "./link.ts";
import { Loop } from "./loop.ts";
import type { KeptResult, Outbox } from "./outbox.ts";
import type { Surroundings } from "./surroundings.ts";

/** Whoever enqueues a job may be the one to start it. The job must not see that caller's `AsyncLocalStorage`. */
const NO_CONTEXT = new AsyncResource("tickwell");

interface SlotUser {
  mayStart(run: Run): boolean;
  onFree(run: Run): void;
}

interface LaneSlots {
  lane: Lane;
  busy: number;
  waiting: ClaimedAhead;
}

/** The slots of a worker, and the attempts in them. A slot is free as soon as its script returns. */
export class Slots {
  readonly attempts = new Map<number, Attempt>();
  readonly abandoned = new Abandoned();
  keepers: Keepers | null = null;
  readonly durations = new Durations();
  readonly clearing: Loop;
  private readonly lanes: Record<Lane, LaneSlots>;
  private readonly host: AttemptHost & { link: Link; outbox: Outbox };
  private readonly executors: Executors;
  private readonly user: SlotUser;

  constructor(around: Surroundings, link: Link, executors: Executors, outbox: Outbox, user: SlotUser) {
    this.host = { ...around, link, outbox, abandoned: this.abandoned };
    this.executors = executors;
    this.user = user;
    const giveBack = (assignments: Assignment[]): void => this.giveBack(assignments);
    this.lanes = perLane((lane) => ({ lane, busy: 0, waiting: new ClaimedAhead(around.clock, giveBack) }));
    this.clearing = new Loop(around, "clearing", () => this.clearNext());
  }

  /** How many runs of a lane have been claimed ahead, and are about to start. */
  claimedAhead(lane: Lane): number {
    return this.lanes[lane].waiting.size;
  }

  /** All that it has: executing, or waiting for a slot. */
  get runs(): Run[] {
    return [...this.attempts.values(), ...LANES.flatMap((lane) => this.lanes[lane].waiting.assignments)].map(
      ({ run }) => run,
    );
  }

  has(run: Run): boolean {
    return (
      this.attempts.has(run.id) || this.lanes[laneOf(run)].waiting.assignments.some((each) => each.run.id === run.id)
    );
  }

  /** The slots that no attempt has, and no claimed run waits for. */
  free(lane: Lane): number {
    return freeSlots(lane, this.host.settings.concurrency, this.lanes[lane].busy + this.lanes[lane].waiting.size);
  }

  /** How many more runs of these quick scripts could wait here, and all start within `AHEAD_MS`. */
  roomAhead(lane: Lane, script_ids: string[], in_crowd = false): number {
    const { durations, lanes } = this;
    const now = this.host.clock.elapsed();
    const held = [...this.attempts.values()].filter(
      ({ began, run }) => (now - began > AHEAD_MS || durations.usualMs(run.script_id) === null) && laneOf(run) === lane,
    ).length;
    const longest = Math.max(...script_ids.map((id) => durations.usualMs(id) ?? SHORTEST_MS));
    const total = Math.min(
      MOST_AHEAD,
      Math.floor((freeSlots(lane, this.host.settings.concurrency, held) * AHEAD_MS) / longest),
    );
    // At this pace, claiming the rest of a crowd later would take longer than running it.
    if (in_crowd && total === MOST_AHEAD) return MOST_EARLY;
    const taken = LANES.reduce((sum, each) => sum + lanes[each].waiting.size, 0);
    // Topping up a few at a time would cost a commit each.
    return 2 * taken > total ? 0 : total - taken;
  }

  start(assignments: Assignment[]): void {
    const since = this.host.clock.elapsed();
    NO_CONTEXT.runInAsyncScope(() => {
      assignments.forEach((assignment) => {
        const { lane, waiting } = this.lanes[laneOf(assignment.run)];
        if (!assignment.reservation && waiting.size === 0 && this.free(lane) > 0) this.begin(assignment);
        else waiting.add(assignment, since);
      });
      for (const lane of LANES) this.startWaiting(this.lanes[lane], since);
    });
  }

  /** Hands back the runs that wait for a slot. False if there were none. */
  handBack(): boolean {
    const some = LANES.some((lane) => this.lanes[lane].waiting.size > 0);
    for (const lane of LANES) this.lanes[lane].waiting.giveUp();
    return some;
  }

  /** Gives a slot to an attempt that an earlier process left with a keeper. */
  adopt(kept: Kept): void {
    this.execute({ run: kept.run, schedule: kept.schedule, script: undefined }, kept);
  }

  private begin(assignment: Assignment, waited = false): void {
    if (this.user.mayStart(assignment.run)) this.execute(assignment, undefined, waited);
    else this.giveBack([assignment]);
  }

  private giveBack(assignments: Assignment[]): void {
    const { outbox, clock, link } = this.host;
    for (const { run, reservation, place } of assignments) {
      // Its script has not been as quick as it seemed.
      this.durations.forget(run.script_id);
      // Once its last run is back in the queue, a reservation is of no use. At worst it goes with the lease.
      const last = reservation && place === reservation.size - 1 && reservation.cleared < reservation.size;
      const stored = last ? (): void => void link.clear?.(reservation, reservation.size).catch(() => {}) : undefined;
      outbox.add({ run, ending: { status: "unstarted" }, at: clock.now(), stored });
    }
  }

  private startWaiting(slots: LaneSlots, now: number): void {
    const { lane, waiting } = slots;
    const { concurrency } = this.host.settings;
    while (freeSlots(lane, concurrency, slots.busy) > 0) {
      const next = waiting.take(now);
      if (!next) break;
      this.begin(next, true);
    }
    if (waiting.runsLow(concurrency)) this.clearing.wake();
  }

  /** Keeps up to two runs for each slot cleared. Those are the most that a crash can lose without their having started. */
  private async clearNext(): Promise<null> {
    const { clock, settings, link } = this.host;
    for (;;) {
      // Runs that never yield use up all that is cleared before this goes on, so that one write clears twice as many.
      await new Promise((resolve) => process.nextTick(resolve));
      const low = Object.values(this.lanes).filter(({ waiting }) => waiting.runsLow(settings.concurrency));
      if (low.length === 0) return null;
      const began = clock.elapsed();
      const writes = low.flatMap(({ waiting }) =>
        [...waiting.marksFor(2 * settings.concurrency)].map(async ([reservation, count]) => {
          if (await link.clear?.(reservation, count)) reservation.cleared = count;
          else waiting.giveUp();
        }),
      );
      await Promise.all(writes);
      const now = clock.elapsed();
      for (const slots of low) {
        slots.waiting.excuse(now - began);
        NO_CONTEXT.runInAsyncScope(() => this.startWaiting(slots, now));
      }
    }
  }

  private execute(assignment: Assignment, adopted?: Kept, waited = false): void {
    const { run, schedule, script } = assignment;
    const { clock, signals, tracer } = this.host;
    const attempt = new Attempt(this.host, assignment);
    if (waited) attempt.started_at = Math.max(clock.now(), Number(run.started_at));
    const replaced = this.attempts.get(run.id);
    if (replaced) this.lanes[laneOf(replaced.run)].busy--;
    this.lanes[laneOf(run)].busy++;
    this.attempts.set(run.id, attempt);
    signals.emit("attempt_started", attempt);

    attempt.kept = adopted ?? (script && this.keepers?.start(assignment, script)) ?? null;
    if (attempt.kept) return void attempt.kept.ended.then((result) => this.finish(attempt, result.ending, result));
    if (!script) {
      const error = assignment.refusal_text ?? ownError("script_gone", run.script_id);
      this.finish(attempt, { status: "error", failure_class: "permanent", error });
      return;
    }
    const timeout = schedule?.definition.timeout_seconds ?? script.timeout_seconds;
    if (timeout) attempt.cancelTimeout = clock.after(timeout * 1000, () => attempt.timeOut(timeout));
    const execute = (): Promise<Outcome> => this.executors.execute(script, attempt);
    // Only the script runs in this scope, so what it enters into its context doesn't reach the job that follows it.
    new AsyncResource("tickwell.attempt")
      .runInAsyncScope(tracer ? () => tracer.attempt(attempt, execute) : execute)
      .then((outcome) => this.finish(attempt, outcome));
  }

  /** For the end of a shutdown: records what ignored being stopped, which the process is about to take with it. */
  giveUp(attempts: Attempt[]): void {
    for (const attempt of attempts) this.finish(attempt, lost(ownError("not_stopped")));
  }

  private finish(attempt: Attempt, outcome: Outcome | Finished["ending"], kept?: KeptResult): void {
    const { clock, signals, outbox } = this.host;
    const { run, stopped, abandoned } = attempt;
    if (this.attempts.get(run.id) !== attempt) return;
    this.attempts.delete(run.id);
    const slots = this.lanes[laneOf(run)];
    slots.busy--;
    const elapsed = clock.elapsed();
    // What a keeper runs outlives a crash, which a run that was only claimed would not.
    if (!kept && run.script_id !== INLINE) this.durations.note(run.script_id, elapsed - attempt.began);
    attempt.cancelTimeout?.();
    const ending = kept?.ending ?? endingOf(stopped, outcome);
    const at = kept?.at ?? clock.now();
    if (ending.status !== "unstarted")
      signals.emit("attempt_ended", attempt, ending, at - (attempt.started_at ?? run.started_at ?? at));
    outbox.add(
      kept ?? {
        run,
        ending,
        at,
        log: attempt.endLog(),
        started_at: attempt.started_at,
        steps: attempt.unsavedSteps(),
        usage: attempt.tally?.total,
        abandoned,
      },
    );
    this.startWaiting(slots, elapsed);
    this.user.onFree(run);
  }
}
