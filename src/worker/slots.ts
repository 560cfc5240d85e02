import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import type { Executors } from "../executors/index.ts";
import type { Outcome } from "../model/runs/attempt.ts";
import { type Ending, lost } from "../model/runs/lifecycle.ts";
import type { Lane, Run } from "../model/runs/run.ts";
import { Abandoned } from "./abandoned.ts";
import { Attempt, type AttemptHost, type Kept } from "./attempt.ts";
import type { Keepers } from "./keeper/keepers.ts";
import type { Assignment, Link } from "./link.ts";
import type { Outbox, Result } from "./outbox.ts";
import type { Surroundings } from "./surroundings.ts";

const ALERT_SLOTS = 8;

/** Whoever enqueues a job may be the one to start it. The job must not see that caller's `AsyncLocalStorage`. */
const withNoContext = AsyncLocalStorage.snapshot();

/** The slots of a worker, and the attempts in them. A slot is free as soon as its script returns. */
export class Slots {
  readonly attempts = new Map<number, Attempt>();
  readonly abandoned = new Abandoned();
  keepers: Keepers | null = null;
  /** How many of the attempts deliver alerts. Those are beyond `concurrency`. */
  private alerts = 0;
  private readonly host: AttemptHost & { outbox: Outbox };
  private readonly executors: Executors;
  private readonly onFree: (run: Run) => void;

  constructor(around: Surroundings, link: Link, executors: Executors, outbox: Outbox, onFree: (run: Run) => void) {
    this.host = { ...around, link, outbox, abandoned: this.abandoned };
    this.executors = executors;
    this.onFree = onFree;
  }

  free(lane: Lane): number {
    const { concurrency } = this.host.settings;
    return Math.max(0, lane === "alerts" ? ALERT_SLOTS - this.alerts : concurrency - this.attempts.size + this.alerts);
  }

  start(assignment: Assignment): void {
    withNoContext(() => new AsyncResource("tickwell.attempt").runInAsyncScope(this.execute, this, assignment));
  }

  /** Gives a slot to an attempt that an earlier process left with a keeper. */
  adopt(kept: Kept): void {
    this.execute({ run: kept.run, schedule: kept.schedule, script: undefined }, kept);
  }

  private execute(assignment: Assignment, adopted?: Kept): void {
    const { run, schedule, script } = assignment;
    const { clock, signals, tracer } = this.host;
    const attempt = new Attempt(this.host, assignment);
    if (run.trigger === "alert" && !this.attempts.has(run.id)) this.alerts++;
    this.attempts.set(run.id, attempt);
    signals.emit("attempt_started", attempt);

    attempt.kept = adopted ?? (script && this.keepers?.start(assignment, script)) ?? null;
    if (attempt.kept) return void attempt.kept.ended.then((result) => this.finish(attempt, result.ending, result));
    if (!script) {
      const error = `The script "${run.script_id}" is gone.`;
      this.finish(attempt, { status: "error", failure_class: "permanent", error });
      return;
    }
    const timeout = schedule?.definition.timeout_seconds ?? script.timeout_seconds;
    if (timeout) attempt.cancelTimeout = clock.after(timeout * 1000, () => attempt.timeOut(timeout));
    const execution = tracer
      ? tracer.attempt(attempt, () => this.executors.execute(script, attempt))
      : this.executors.execute(script, attempt);
    execution.then((outcome) => this.finish(attempt, outcome));
  }

  /** For the end of a shutdown: records what ignored being stopped, which the process is about to take with it. */
  giveUp(attempts: Attempt[]): void {
    for (const attempt of attempts) this.finish(attempt, lost("It did not stop when asked."));
  }

  private finish(attempt: Attempt, outcome: Outcome | Ending, kept?: Result): void {
    const { clock, signals, outbox } = this.host;
    const { run, stopped, abandoned } = attempt;
    if (this.attempts.get(run.id) !== attempt) return;
    this.attempts.delete(run.id);
    if (run.trigger === "alert") this.alerts--;
    attempt.cancelTimeout?.();
    const ending = kept?.ending ?? stopped ?? outcome;
    const at = kept?.at ?? clock.now();
    signals.emit("attempt_ended", attempt, ending, at - (run.started_at ?? at));
    outbox.add(kept ?? { run, ending, at, steps: attempt.unsavedSteps(), abandoned });
    this.onFree(run);
  }
}
