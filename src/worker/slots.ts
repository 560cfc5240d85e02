import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import type { Executors } from "../executors/index.ts";
import type { Outcome } from "../model/runs/attempt.ts";
import { type Ending, lost } from "../model/runs/lifecycle.ts";
import type { Lane, Run } from "../model/runs/run.ts";
import { Abandoned } from "./abandoned.ts";
import { Attempt, type AttemptHost } from "./attempt.ts";
import type { Assignment, Link } from "./link.ts";
import type { Outbox } from "./outbox.ts";
import type { Surroundings } from "./surroundings.ts";

const ALERT_SLOTS = 8;

/** Whoever enqueues a job may be the one to start it. The job must not see that caller's `AsyncLocalStorage`. */
const withNoContext = AsyncLocalStorage.snapshot();

/** The slots of a worker, and the attempts in them. A slot is free as soon as its script returns. */
export class Slots {
  readonly attempts = new Map<number, Attempt>();
  readonly abandoned = new Abandoned();
  /** How many of the attempts deliver alerts. Those are beyond `concurrency`. */
  private alerts = 0;
  private readonly host: AttemptHost;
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

  private execute(assignment: Assignment): void {
    const { run, schedule, script } = assignment;
    const { clock, signals, tracer } = this.host;
    const attempt = new Attempt(this.host, assignment);
    if (run.trigger === "alert" && !this.attempts.has(run.id)) this.alerts++;
    this.attempts.set(run.id, attempt);
    signals.emit("attempt_started", attempt);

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

  stopAll(ending: Ending): void {
    for (const attempt of this.attempts.values()) attempt.stop(ending);
  }

  /** For the end of a shutdown: records what ignored being stopped, which the process is about to take with it. */
  giveUp(): void {
    for (const attempt of this.attempts.values()) this.finish(attempt, lost("It did not stop when asked."));
  }

  private finish(attempt: Attempt, outcome: Outcome | Ending): void {
    const { clock, signals, outbox } = this.host;
    const { run, stopped, abandoned } = attempt;
    if (this.attempts.get(run.id) !== attempt) return;
    this.attempts.delete(run.id);
    if (run.trigger === "alert") this.alerts--;
    attempt.cancelTimeout?.();
    const ending = stopped ?? outcome;
    const at = clock.now();
    signals.emit("attempt_ended", attempt, ending, at - (run.started_at ?? at));
    outbox.add({ run, ending, at, steps: attempt.unsavedSteps(), abandoned });
    this.onFree(run);
  }
}
