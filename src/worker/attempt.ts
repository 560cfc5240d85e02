import { randomUUID } from "node:crypto";
import { RetryLater } from "../executors/script-api.ts";
import type { Cancel } from "../model/cluster/clock.ts";
import type { AttemptInfo } from "../model/cluster/signals.ts";
import { DAY_MS, type Params } from "../model/fields.ts";
import { readJson } from "../model/json.ts";
import {
  type AttemptContext,
  type BreakerOptions,
  type BreakerPass,
  type ChildrenAnswer,
  type ChildrenBatch,
  FINALLY_SECONDS,
  type Outcome,
  type Progress,
  type StepRecord,
} from "../model/runs/attempt.ts";
import { ExplainedFailure, errorIn, ownError } from "../model/runs/error-words.ts";
import type { Ending } from "../model/runs/lifecycle.ts";
import type { FileChunk, FilesRequest } from "../model/runs/log.ts";
import { type ResourceUsage, UsageTally } from "../model/runs/resources.ts";
import { type Run, runUuid } from "../model/runs/run.ts";
import type { Schedule } from "../model/schedules/schedule.ts";
import type { Upstream } from "../model/scripts/script.ts";
import { type Abandoned, MOST_ABANDONED, type PendingFunction } from "./abandoned.ts";
import { AttemptLog } from "./attempt-log.ts";
import { AttemptSteps } from "./attempt-steps.ts";
import type { Kept } from "./kept.ts";
import type { Assignment, Link } from "./link.ts";
import type { Outbox } from "./outbox.ts";
import type { Surroundings } from "./surroundings.ts";

export interface AttemptHost extends Surroundings {
  readonly link: Pick<Link, "saveSteps" | "addChildren" | "timedOut" | "admitCall" | "statusAddress" | "readFiles">;
  readonly outbox: Pick<Outbox, "measured" | "logWritten">;
  readonly abandoned: Abandoned;
  /** Where a keeper puts what it has no room for in memory. */
  readonly spool_path?: string;
}

/** One execution of a run in this process. Everything costly is made on first use: most attempts need none of it. */
export class Attempt implements AttemptContext, AttemptInfo {
  readonly run: Run;
  readonly schedule: Schedule | null;
  /** Once told to stop: how it ends, whatever the script makes of that. */
  stopped: Ending | null = null;
  /** Whether a function of it was left behind. */
  abandoned = false;
  readonly steps: StepRecord[];
  readonly secrets: Assignment["secrets"];
  readonly event: string | undefined;
  readonly file_sources: Assignment["file_sources"];
  /** On the elapsed clock. */
  readonly began: number;
  /** When it really began, if it had to wait for a slot after its claim. */
  started_at: number | undefined = undefined;
  cancelTimeout: Cancel | null = null;
  kept: Kept | null = null;
  tally: UsageTally | null = null;
  private readonly host: AttemptHost;
  private controller: AbortController | null = null;
  private final: AbortController | null = null;
  private log: AttemptLog | null = null;
  /** Its upstream runs: as JSON until they are first read. */
  private given: string | Upstream | undefined;
  private parsed: Params | null = null;
  /** Whether it has been told to stop, and its functions have only the kill grace for that. */
  private impatient = false;
  private warning: AbortController | null = null;
  private written: AttemptSteps | null = null;
  /** The functions that it waits for. */
  private functions: PendingFunction[] | null = null;

  constructor(host: AttemptHost, { run, schedule, event, secrets, steps = [], file_sources, upstream }: Assignment) {
    this.host = host;
    this.run = run;
    this.schedule = schedule;
    this.steps = steps;
    this.secrets = secrets;
    this.event = event;
    this.file_sources = file_sources;
    this.given = upstream;
    this.began = host.clock.elapsed();
  }

  get run_id(): string {
    return runUuid(this.run);
  }
  get script_id(): string {
    return this.run.script_id;
  }
  get meta(): Params | undefined {
    return this.run.detail.meta;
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
  get upstream(): Upstream {
    if (typeof this.given !== "object") this.given = readJson(this.given ?? "{}") as Upstream;
    return this.given;
  }
  get timed_out(): boolean {
    return this.stopped?.status === "error" && this.stopped.failure_class === "timeout";
  }
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    return this.controller.signal;
  }
  get final_signal(): AbortSignal {
    this.final ??= new AbortController();
    return this.final.signal;
  }
  get stopping(): AbortSignal {
    this.warning ??= new AbortController();
    return this.warning.signal;
  }
  get patience_ms(): number {
    const { trial, suspended } = this.run.detail;
    return trial ? 0 : DAY_MS - (suspended ? this.now() - suspended.began : 0);
  }
  private get writer(): AttemptSteps {
    this.written ??= new AttemptSteps(this.host, this);
    return this.written;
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

  /** Tells it that the process has begun to stop. */
  warn(): void {
    if (this.warning?.signal.aborted) return;
    this.warning ??= new AbortController();
    this.warning.abort(new RetryLater(0));
    this.kept?.warn?.();
  }

  /** With `patiently`, a function that ignores its signal is waited for, because another run may start only after it. */
  stop(ending: Ending, patiently = false): void {
    const isLost = ending.status === "error" && ending.failure_class === "lost";
    if (!this.stopped || isLost) this.kept?.stop(ending);
    if (!this.stopped) {
      this.stopped = ending;
      this.controller ??= new AbortController();
      this.controller.abort(
        new Error(ending.status === "error" ? errorIn("en", ending.error) : "The run was cancelled."),
      );
      if (this.final) this.limitFinally();
    }
    if (isLost) this.stopFinally();
    this.impatient ||= !patiently;
    if (!patiently) for (const each of this.functions ?? []) if (each.step?.aborted ?? true) this.startGrace(each);
  }

  private limitFinally(): void {
    const timers = [this.cancelTimeout, this.host.clock.after(FINALLY_SECONDS * 1000, () => this.stopFinally())];
    this.cancelTimeout = () => {
      for (const cancel of timers) cancel?.();
    };
  }

  private stopFinally(): void {
    this.final?.abort();
    for (const each of this.functions ?? []) this.startGrace(each);
  }

  timeOut(seconds: number): void {
    this.stop({ status: "error", failure_class: "timeout", error: ownError("timeout", seconds) });
    this.host.link.timedOut(this.run).catch((error) => this.host.signals.emit("failure", "attempt", error));
  }

  write(text: string): void {
    this.changedLog().write(text);
  }

  drop(bytes: number): void {
    this.changedLog().drop(bytes);
  }

  keepFile(chunk: FileChunk): void {
    this.changedLog().addFile(chunk);
  }

  /** Call when the attempt is over. */
  endLog(): AttemptLog | undefined {
    this.log?.endLine();
    if (this.log?.unsaved) this.changedLog();
    return this.log ?? undefined;
  }

  async readFiles(request: FilesRequest): Promise<FileChunk[]> {
    return (await this.writer.persistently(() => this.host.link.readFiles(this.run, request))) ?? [];
  }

  measured(job: object, usage: ResourceUsage, ended: boolean): void {
    this.tally ??= new UsageTally(this.run.detail.suspended && this.run.detail.last?.usage);
    this.tally.note(job, usage, ended);
    if (!ended) this.host.outbox.measured(this.run, this.tally.total ?? usage);
  }

  saveSteps(steps: StepRecord[]): Promise<void> {
    return this.writer.save(steps);
  }

  addChildren(batch: ChildrenBatch): Promise<ChildrenAnswer> {
    return this.writer.addChildren(batch);
  }

  progress(progress: Progress): void {
    this.writer.progress(progress);
  }

  /** Call when it is over. */
  unsavedSteps(): StepRecord[] | undefined {
    return this.written?.close();
  }

  leaveFunction(step?: AbortSignal): void {
    for (const each of this.functions ?? []) if (each.step === step) each.resolve(undefined as never);
    this.functions &&= this.functions.filter((each) => each.step !== step);
  }

  awaitFunction<T>(work: Promise<T>, step?: AbortSignal): Promise<T> {
    return new Promise((resolve, reject) => {
      const awaited = { work, step, resolve, reject, grace: false };
      this.functions ??= [];
      this.functions.push(awaited);
      // A step's signal also aborts when the whole attempt is stopped, which decides for itself.
      const late = this.stopped !== null;
      step?.addEventListener("abort", () => (this.stopped && !late) || this.startGrace(awaited), { once: true });
      if (late ? this.impatient && (step?.aborted ?? true) : step?.aborted) this.startGrace(awaited);
      work.then(resolve, reject);
    });
  }

  admit(target: string, options: BreakerOptions): Promise<BreakerPass | null> {
    return this.host.link.admitCall(this.run, target, options);
  }

  traceparent(): string {
    // A UUID is the cheapest source of random digits.
    const own = (): string => randomUUID().replaceAll("-", "").slice(-16);
    return this.host.tracer?.traceparent() ?? `00-${this.run_id.replaceAll("-", "")}-${own()}-00`;
  }

  span(name: string, attributes: Record<string, string | number>, work: () => Promise<Outcome>): Promise<Outcome> {
    return this.host.tracer ? this.host.tracer.span(name, attributes, work) : work();
  }

  /** The log, which the outbox is told to look at. */
  private changedLog(): AttemptLog {
    this.log ??= new AttemptLog(this.run, this.host.spool_path);
    this.host.outbox.logWritten(this.log);
    return this.log;
  }

  private startGrace(awaited: PendingFunction): void {
    const { clock, settings } = this.host;
    if (awaited.grace) return;
    awaited.grace = true;
    const cancel = clock.after(settings.kill_grace_seconds * 1000, () => {
      if (this.abandon(awaited.work)) awaited.reject(new ExplainedFailure(ownError("left_running")));
    });
    awaited.work.then(cancel, cancel);
  }

  private abandon(work: Promise<unknown>): boolean {
    const { id, script_id } = this.run;
    const left = this.host.abandoned.add(script_id, work);
    const then = left
      ? "The run ends, and the function may still be running."
      : `${MOST_ABANDONED} others of this script have not stopped either, so it keeps its slot.`;
    this.host.signals.emit("notice", "warn", `Run #${id} of "${script_id}" ignores its signal. ${then}`);
    this.abandoned ||= left;
    return left;
  }
}
