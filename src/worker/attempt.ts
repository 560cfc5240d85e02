import { randomBytes } from "node:crypto";
import type { Cancel } from "../model/cluster/clock.ts";
import type { AttemptInfo } from "../model/cluster/signals.ts";
import type { Params } from "../model/fields.ts";
import { readJson } from "../model/json.ts";
import type { AttemptContext, BreakerOptions, BreakerPass, Outcome, StepRecord } from "../model/runs/attempt.ts";
import type { Ending } from "../model/runs/lifecycle.ts";
import { type Run, runUuid } from "../model/runs/run.ts";
import type { Schedule } from "../model/schedules/schedule.ts";
import { AttemptLog } from "./attempt-log.ts";
import type { Link } from "./link.ts";
import type { Outbox } from "./outbox.ts";
import type { Surroundings } from "./surroundings.ts";

export interface AttemptHost extends Surroundings {
  readonly link: Link;
  readonly outbox: Outbox;
}

/** One execution of a run in this process. Everything costly is made on first use: most attempts need none of it. */
export class Attempt implements AttemptContext, AttemptInfo {
  readonly run: Run;
  readonly schedule: Schedule | null;
  /** Once told to stop: how it ends, whatever the script makes of that. */
  stopped: Ending | null = null;
  /** Its steps, where the database may not have the latest. */
  latest_steps: StepRecord[] | null = null;
  cancelTimeout: Cancel | null = null;
  private readonly host: AttemptHost;
  private controller: AbortController | null = null;
  private log: AttemptLog | null = null;
  private parsed: Params | null = null;

  constructor(host: AttemptHost, run: Run, schedule: Schedule | null) {
    this.host = host;
    this.run = run;
    this.schedule = schedule;
  }

  get run_id(): string {
    return runUuid(this.run);
  }
  get schedule_key(): string | null {
    return this.schedule?.definition.key ?? null;
  }
  get trigger(): string {
    return this.run.trigger;
  }
  get due_at(): number {
    return this.run.due_at;
  }
  get attempt(): number {
    return this.run.attempt;
  }
  get params(): Params {
    this.parsed ??= this.run.params === null ? {} : (readJson(this.run.params) as Params);
    return this.parsed;
  }
  get steps(): StepRecord[] {
    return this.run.detail.steps ?? [];
  }
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }
  get status_url(): string {
    return this.host.link.statusAddress(this.run).url;
  }
  get status_token(): string {
    return this.host.link.statusAddress(this.run).token;
  }

  now(): number {
    return this.host.clock.now();
  }

  stop(ending: Ending): void {
    if (this.stopped) return;
    this.stopped = ending;
    this.controller ??= new AbortController();
    this.controller.abort(new Error(ending.status === "error" ? ending.error : "The run was cancelled."));
  }

  timeOut(seconds: number): void {
    if (this.stopped) return;
    this.stop({ status: "error", failure_class: "timeout", error: `It ran past its timeout of ${seconds} s.` });
    this.host.link.timedOut(this.run).catch((error) => this.complain(error));
  }

  write(text: string): void {
    this.log ??= new AttemptLog(this.run);
    this.log.write(text);
    this.host.outbox.logWritten(this.log);
  }

  drop(bytes: number): void {
    this.log ??= new AttemptLog(this.run);
    this.log.drop(bytes);
  }

  saveSteps(steps: StepRecord[]): Promise<void> {
    this.latest_steps = steps;
    return this.host.link.saveSteps(this.run, steps).catch((error) => this.complain(error));
  }

  admit(target: string, options: BreakerOptions): Promise<BreakerPass | null> {
    return this.host.link.admitCall(this.run, target, options);
  }

  traceparent(): string {
    return (
      this.host.tracer?.traceparent() ?? `00-${this.run_id.replaceAll("-", "")}-${randomBytes(8).toString("hex")}-00`
    );
  }

  span(name: string, attributes: Record<string, string | number>, work: () => Promise<Outcome>): Promise<Outcome> {
    return this.host.tracer ? this.host.tracer.span(name, attributes, work) : work();
  }

  /** Through an outage the work goes on. */
  private complain(error: unknown): void {
    this.host.signals.emit("failure", "attempt", error);
  }
}
