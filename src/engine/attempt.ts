import { randomBytes } from "node:crypto";
import type { Cancel } from "../model/cluster/clock.ts";
import type { AttemptInfo, Tracer } from "../model/cluster/signals.ts";
import type { Params } from "../model/fields.ts";
import type { AttemptContext, BreakerOptions, BreakerPass, Outcome, StepRecord } from "../model/runs/attempt.ts";
import type { Ending } from "../model/runs/lifecycle.ts";
import { type Run, type RunDetail, runUuid } from "../model/runs/run.ts";
import type { Schedule } from "../model/schedules/schedule.ts";
import { lockOwnAttempts, updateLiveRuns } from "../store/runs/live.ts";
import { AttemptLog } from "./attempt-log.ts";
import { briefly, type Cluster, publicUrl } from "./cluster/cluster.ts";
import { admitCall } from "./runs/breakers.ts";
import { statusToken } from "./runs/status-token.ts";

export interface AttemptHost {
  readonly cluster: Cluster;
  readonly tracer: Tracer | null;
  logWritten(log: AttemptLog): void;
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
    this.parsed ??= this.run.params === null ? {} : (JSON.parse(this.run.params) as Params);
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
    const base = publicUrl(this.host.cluster);
    return base ? `${base}/api/v1/runs/${this.run_id}/status` : "";
  }
  get status_token(): string {
    return statusToken(this.host.cluster.signing_key, this.run_id, this.run.attempt, this.run.started_at ?? 0);
  }

  now(): number {
    return this.host.cluster.store.clock.now();
  }

  stop(ending: Ending): void {
    if (this.stopped) return;
    this.stopped = ending;
    this.controller ??= new AbortController();
    this.controller.abort(new Error(ending.status === "error" ? ending.error : "The run was cancelled."));
  }

  write(text: string): void {
    this.log ??= new AttemptLog(this.run);
    this.log.write(text);
    this.host.logWritten(this.log);
  }

  drop(bytes: number): void {
    this.log ??= new AttemptLog(this.run);
    this.log.drop(bytes);
  }

  saveSteps(steps: StepRecord[]): Promise<void> {
    this.latest_steps = steps;
    return this.note({ steps });
  }

  /** Adds to the stored run. Through an outage the work goes on without it. */
  async note(detail: RunDetail): Promise<void> {
    const { store, signals } = this.host.cluster;
    await store
      .transaction(async (tx) => {
        const run = (await lockOwnAttempts(tx, [this.run])).get(this.run);
        if (!run) return;
        const stopping = run.detail.stopping ?? detail.stopping;
        await updateLiveRuns(tx, [{ ...run, detail: { ...run.detail, ...detail, stopping } }]);
      }, briefly(this.host.cluster))
      .catch((error) => signals.emit("failure", "attempt", error));
  }

  admit(target: string, options: BreakerOptions): Promise<BreakerPass | null> {
    return admitCall(this.host.cluster, this.run.id, target, options);
  }

  traceparent(): string {
    return (
      this.host.tracer?.traceparent() ?? `00-${this.run_id.replaceAll("-", "")}-${randomBytes(8).toString("hex")}-00`
    );
  }

  span(name: string, attributes: Record<string, string | number>, work: () => Promise<Outcome>): Promise<Outcome> {
    return this.host.tracer ? this.host.tracer.span(name, attributes, work) : work();
  }
}
