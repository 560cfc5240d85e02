import type { Executors } from "../executors/index.ts";
import type { Outcome } from "../model/runs/attempt.ts";
import type { Ending } from "../model/runs/lifecycle.ts";
import type { Run } from "../model/runs/run.ts";
import { COMMAND_FIELDS, type Schedule } from "../model/schedules/schedule.ts";
import { INLINE, type Script } from "../model/scripts/script.ts";
import { Attempt, type AttemptHost } from "./attempt.ts";
import type { Finished } from "./runs/save.ts";

export const lost = (error: string): Ending => ({ status: "error", failure_class: "lost", error });

const ALERT_SLOTS = 8;

/** The slots of this process, and the attempts in them. */
export class Pool {
  readonly attempts = new Map<number, Attempt>();
  /** How many of the attempts deliver alerts. Those are beyond `concurrency`. */
  private alerts = 0;
  private readonly host: AttemptHost;
  private readonly executors: Executors;
  private readonly onFinish: (finished: Finished) => void;

  constructor(host: AttemptHost, executors: Executors, onFinish: (finished: Finished) => void) {
    this.host = host;
    this.executors = executors;
    this.onFinish = onFinish;
  }

  get free(): number {
    return Math.max(0, this.host.cluster.settings.concurrency - this.attempts.size + this.alerts);
  }

  get free_for_alerts(): number {
    return Math.max(0, ALERT_SLOTS - this.alerts);
  }

  /** Call only once the claim is committed. */
  start(run: Run, schedule: Schedule | null): void {
    const { cluster, tracer } = this.host;
    const { store, signals } = cluster;
    const attempt = new Attempt(this.host, run, schedule);
    if (run.trigger === "alert" && !this.attempts.has(run.id)) this.alerts++;
    this.attempts.set(run.id, attempt);
    signals.emit("attempt_started", attempt);

    const script = this.scriptOf(run, schedule);
    if (!script) {
      const error = `The script "${run.script_id}" is gone.`;
      this.finish(attempt, { status: "error", failure_class: "permanent", error });
      return;
    }
    const timeout = schedule?.definition.timeout_seconds ?? script.timeout_seconds;
    if (timeout) attempt.cancelTimeout = store.clock.after(timeout * 1000, () => timeOut(attempt, timeout));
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
    const { run, stopped, latest_steps } = attempt;
    if (this.attempts.get(run.id) !== attempt) return;
    this.attempts.delete(run.id);
    if (run.trigger === "alert") this.alerts--;
    attempt.cancelTimeout?.();
    const ending = stopped ?? outcome;
    const at = this.host.cluster.store.clock.now();
    this.host.cluster.signals.emit("attempt_ended", attempt, ending, at - (run.started_at ?? at));
    this.onFinish({ run, ending, at, steps: latest_steps });
  }

  private scriptOf(run: Run, schedule: Schedule | null): Script | undefined {
    if (run.script_id !== INLINE) return this.host.cluster.catalog.script(run.script_id);
    const { definition } = schedule ?? {};
    if (definition?.command === undefined) return undefined;
    const fields = Object.fromEntries(COMMAND_FIELDS.map((field) => [field, definition[field]]));
    return { ...fields, id: INLINE, type: "shell", command: definition.command };
  }
}

function timeOut(attempt: Attempt, seconds: number): void {
  if (attempt.stopped) return;
  attempt.stop({ status: "error", failure_class: "timeout", error: `It ran past its timeout of ${seconds} s.` });
  void attempt.note({ stopping: "timeout" });
}
