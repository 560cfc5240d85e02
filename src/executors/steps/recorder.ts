// The half of a function's or a module's steps that has the attempt. It answers code.ts from the stored steps, and stores
// new ones. A step is found by its name. Its path only gives its place on the run's page.

import { z } from "zod";
import { startOf } from "../../language/clip.ts";
import { readJson, writeJson } from "../../model/json.ts";
import { pieces } from "../../model/pieces.ts";
import { type AttemptContext, MAX_NOTE_CHARS, type Outcome, type StepRecord } from "../../model/runs/attempt.ts";
import { CHILDREN_AT_ONCE, childJob, MAX_CHILDREN } from "../../model/runs/children.ts";
import { MAX_ERROR_CHARS, ownError } from "../../model/runs/error-words.ts";
import { type Later, timeOf } from "../../model/runs/when.ts";
import { MAX_STEPS } from "../../model/scripts/check.ts";
import { sha256 } from "../../model/sha256.ts";
import { validate } from "../../model/validate.ts";
import type { Call } from "../call.ts";
import { ExplainedFailure, saidBy } from "../outcomes.ts";
import { present } from "../results.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { Answer, Ask, Thrown } from "./code.ts";
import { Journal } from "./journal.ts";
import { wholeResult, withResult } from "./large-results.ts";

const DONE: Answer = { is: "done" };
const childrenCall = z.object({ children: z.array(childJob) });

export class StepRecorder {
  readonly #context: AttemptContext;
  readonly #script_id: string;
  readonly #secrets: Secrets;
  readonly #journal: Journal;
  readonly #signal: AbortSignal;
  /** Set if the code is itself a step of a `steps` script. */
  readonly #prefix: string;
  readonly #paths = new Map<string | null, string>();
  #last = 0;

  constructor({ context, script_id, secrets, step }: Pick<Call, "context" | "script_id" | "secrets" | "step">) {
    this.#context = context;
    this.#script_id = script_id;
    this.#secrets = secrets;
    this.#journal = step?.journal ?? new Journal(context);
    this.#signal = step?.signal ?? context.signal;
    this.#prefix = step ? `${step.path}.` : "";
    for (const record of this.#journal.under(this.#prefix)) {
      this.#last = Math.max(this.#last, Number.parseInt(record.path.slice(this.#prefix.length), 10) || 0);
      if (record.kind && record.script_id === script_id) this.#paths.set(record.id, record.path);
    }
  }

  /** Never rejects. */
  async answer(ask: Ask): Promise<Answer> {
    try {
      if (ask.to === "begin") return await this.#begin(ask.name);
      if (ask.to === "sleep") return await this.#sleep(ask.name, ask.later);
      if (ask.to === "children") return await this.#children(ask.name, ask.json);
      if (ask.to === "succeed") await this.#succeed(ask.name, ask.json);
      else if (ask.to === "fail") await this.#fail(ask.name, ask.outcome, ask.thrown);
      else {
        const { note } = ask.progress;
        this.#context.progress({ ...ask.progress, note: note && startOf(this.#secrets.mask(note), MAX_NOTE_CHARS) });
      }
      return DONE;
    } catch (error) {
      return { is: "refused", error: saidBy(error) };
    }
  }

  async #begin(name: string): Promise<Answer> {
    const { fresh, stored } = this.#reach(name, "step");
    if (stored?.status === "success") return this.#resultOf(stored);
    // A wait costs no attempt, so it repeats no failed step either: the code has already dealt with that failure.
    if (stored?.status === "error" && stored.attempt === fresh.attempt)
      return { is: "thrown", thrown: stored.result as Thrown };
    const early = this.#handBack();
    if (early) return early;
    await this.#journal.save(fresh);
    // The database may have been away for so long that the attempt was stopped.
    return this.#signal.aborted ? (this.#handBack() as Answer) : { is: "new", key: this.#keyOf(name) };
  }

  #succeed(name: string, json: string | undefined): Promise<void> {
    return this.#journal.save(...withResult({ ...this.#ended(name), status: "success" }, json, this.#secrets));
  }

  #fail(name: string, outcome: Outcome, thrown: Thrown): Promise<void> {
    const shown = present(outcome, this.#secrets);
    if (shown.status !== "error")
      return this.#journal.save({ ...this.#ended(name), status: shown.status === "skipped" ? "skipped" : "paused" });
    const hide = (words: string): string => startOf(this.#secrets.mask(words), MAX_ERROR_CHARS / 2);
    const result = { name: hide(thrown.name), message: hide(thrown.message) };
    return this.#journal.save({ ...this.#ended(name), ...shown, result });
  }

  async #sleep(name: string, later: Later): Promise<Answer> {
    const { fresh, stored } = this.#reach(name, "sleep");
    if (stored?.status === "success") return DONE;
    const now = this.#context.now();
    const step = stored ?? { ...fresh, status: "paused", until: timeOf(later, now) };
    const over = Number(step.until) <= now;
    if (over || !stored) await this.#journal.save(over ? { ...step, status: "success", ended_at: now } : step);
    return over ? DONE : { is: "waiting", wait: { status: "deferred", until: step.until } };
  }

  async #children(name: string, json: string): Promise<Answer> {
    const { fresh, stored } = this.#reach(name, "children");
    // Someone may have retried the failed children since an earlier attempt counted them.
    const { failed } = Object(stored?.result);
    if (stored?.status === "success" && (failed === 0 || stored.attempt === fresh.attempt))
      return this.#resultOf(stored);

    let step: StepRecord = { ...fresh, status: "paused", started_at: stored?.started_at ?? fresh.started_at };
    const known = stored?.children;
    const jobs = known && known.added === known.total ? null : readJobs(json, this.#secrets);
    const total = jobs?.length ?? Number(known?.total);
    let from = Math.min(known?.added ?? 0, total);
    const batches = pieces(jobs?.slice(from) ?? [], CHILDREN_AT_ONCE);
    for (const some of batches.length > 0 ? batches : [[]]) {
      const early = this.#handBack();
      if (early) return early;
      const answer = await this.#context.addChildren({ step, from, total, jobs: some });
      if ("refusal" in answer) return this.#handBack() ?? { is: "refused", error: answer.refusal };
      step = answer.step;
      from += some.length;
    }
    return step.status === "success"
      ? this.#resultOf(step)
      : { is: "waiting", wait: { status: "deferred", children: true } };
  }

  /** The step as it would begin now, and as it is stored. */
  #reach(name: string, kind: StepRecord["kind"]): { fresh: StepRecord; stored?: StepRecord } {
    if (++this.#journal.reached > MAX_STEPS) throw new ExplainedFailure(ownError("too_many_steps", MAX_STEPS));
    const id = this.#idOf(name);
    const path = this.#paths.get(id) ?? `${this.#prefix}${++this.#last}`;
    this.#paths.set(id, path);
    const stored = this.#journal.at(path);
    const times = { attempt: this.#context.attempt, started_at: this.#context.now(), ended_at: null };
    return {
      fresh: { path, id, kind, script_id: this.#script_id, status: "running", ...times },
      stored: stored?.kind === kind ? stored : undefined,
    };
  }

  /** Two names may look alike once they are masked, so such a name is stored as its key. */
  #idOf(name: string): string {
    return this.#secrets.mask(name) === name ? name : this.#keyOf(name);
  }

  #ended(name: string): StepRecord {
    const begun = this.#journal.at(String(this.#paths.get(this.#idOf(name)))) as StepRecord;
    return { ...begun, ended_at: this.#context.now() };
  }

  /** No new work begins in a process that is stopping, nor in an attempt that has been told to stop. */
  #handBack(): Answer | null {
    if (this.#context.stopping.aborted)
      return { is: "waiting", wait: { status: "deferred", until: this.#context.now() } };
    return this.#signal.aborted ? { is: "refused", error: ownError("stopped") } : null;
  }

  #resultOf(step: StepRecord): Answer {
    const whole = wholeResult(step, (path) => this.#journal.at(path));
    return whole ? { is: "done", json: whole } : { is: "done", json: writeJson(step.result), altered: step.altered };
  }

  /** A version 8 UUID, since services limit an idempotency key's length and letters. */
  #keyOf(name: string): string {
    const hash = sha256(`${this.#context.run_id} ${this.#prefix} ${name}`);
    return hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
  }
}

/** All are checked before any is enqueued. */
function readJobs(json: string, secrets: Secrets): unknown[] {
  const children = readJson(json);
  if (children?.length > MAX_CHILDREN) throw new ExplainedFailure(ownError("too_many_children", MAX_CHILDREN));
  validate(childrenCall, { children });
  if (!secrets.finds(json)) return children;
  const holdsSecret = (value: unknown): boolean => value != null && secrets.finds(writeJson(value));
  return children.map((job: z.input<typeof childJob>) => {
    // These two can't be encrypted, since runs are found by them.
    for (const field of ["meta", "partition"] as const)
      if (holdsSecret(job[field])) throw new ExplainedFailure(ownError("secret_in_child", field));
    const secret_params = Object.entries(job.params ?? {}).flatMap(([name, value]) => (holdsSecret(value) ? name : []));
    return { secret_params, ...job };
  });
}
