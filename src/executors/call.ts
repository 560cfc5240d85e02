import type { Settings } from "../model/cluster/settings.ts";
import type { Params } from "../model/fields.ts";
import type { AttemptContext, Availability, Outcome } from "../model/runs/attempt.ts";
import type { Script, ScriptOptions } from "../model/scripts/script.ts";
import type { AttemptFiles } from "./files.ts";
import { outcomeOf } from "./outcomes.ts";
import { present } from "./results.ts";
import type { RunnerClient } from "./runner/client.ts";
import type { MaskedLog } from "./secrets/masked-log.ts";
import type { Secrets } from "./secrets/secrets.ts";
import type { Journal } from "./steps/journal.ts";

export type ScriptOf<Type extends Script["type"]> = Extract<Script, { type: Type }>;

/** Which instance this is. It knows its containers by this after a crash. */
export type Home = Partial<Pick<Settings, "instance_id" | "data_dir">>;

export interface ExecutorOptions extends Home {
  /** The team of the agent that executes the scripts, if it has one. */
  team?: string;
  script(id: string): Script | undefined;
  connections(): Record<string, string>;
  /** What commands inherit, in a process whose variables never change. Otherwise they are read for each command. */
  inherited?: Record<string, string>;
  secrets_dir?: string;
  kill_grace_seconds: number;
}

/** What lives as long as the executors do. */
export interface ExecutorHost {
  options: ExecutorOptions;
  runner: RunnerClient;
  /** Aborts when the executors are closed. */
  closing: AbortSignal;
  perform(script: Script, call: Call): Promise<Outcome>;
}

/** One script being run: a whole attempt, or one of its steps. */
export interface Call {
  host: ExecutorHost;
  context: AttemptContext;
  script_id: string;
  params: Params;
  secrets: Secrets;
  log: MaskedLog;
  files: AttemptFiles;
  /** Set for a step. `callers` are the `steps` scripts around it, and `signal` adds its own timeout. */
  step?: { path: string; callers: string[]; journal: Journal; signal: AbortSignal };
}

/** An outcome, and what it says about the target's health. */
export interface CallVerdict {
  outcome: Outcome;
  /** Null when the target was never asked. */
  availability: Availability | null;
}

export const signalOf = (call: Call): AbortSignal => call.step?.signal ?? call.context.signal;
export const isStopped = (call: Call): boolean => signalOf(call).aborted || call.host.closing.aborted;

const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs `work` with a signal that aborts with any of `parents`, or when `ms` have passed, which `expired` tells. */
export async function withDeadline<T>(
  parents: AbortSignal[],
  ms: number,
  work: (signal: AbortSignal, expired: () => boolean) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  let timer: NodeJS.Timeout | undefined;
  let expired = false;
  const wait = (left: number): void => {
    if (left > 0) timer = setTimeout(wait, Math.min(left, MAX_TIMER_MS), left - MAX_TIMER_MS);
    else if (!controller.signal.aborted) {
      expired = true;
      abort();
    }
  };
  wait(ms);
  for (const parent of parents) parent.addEventListener("abort", abort);
  if (parents.some((parent) => parent.aborted)) abort();
  try {
    return await work(controller.signal, () => expired);
  } finally {
    clearTimeout(timer);
    for (const parent of parents) parent.removeEventListener("abort", abort);
  }
}

/** Makes a call as a child span, which sees only the masked outcome. */
export async function traced(
  { context, secrets }: Call,
  name: string,
  attributes: Record<string, string>,
  work: () => Promise<CallVerdict>,
): Promise<CallVerdict> {
  let availability: CallVerdict["availability"] = null;
  const outcome = await context.span(name, attributes, async () => {
    const verdict = await work().catch((error): CallVerdict => ({ outcome: outcomeOf(error), availability: null }));
    availability = verdict.availability;
    return present(verdict.outcome, secrets);
  });
  return { outcome, availability };
}

/** Makes a call through the circuit breaker of its target, if it has one. */
export async function throughBreaker(
  script: ScriptOptions,
  call: Call,
  ownTarget: string | null,
  work: () => Promise<CallVerdict>,
): Promise<Outcome> {
  const options = script.breaker ?? {};
  const target = options && (options.key ?? ownTarget);
  if (!options || !target) return (await work()).outcome;
  const pass = await call.context.admit(target, options);
  if (!pass) return { status: "paused", target };
  const { outcome, availability } = await work();
  if (availability === null || outcome.status === "paused") return outcome;
  if (outcome.status === "error" && (outcome.failure_class === "lost" || isStopped(call))) {
    // A target that keeps a call waiting until its timeout is unavailable. Any other stop says nothing about it.
    const timedOut = call.context.signal.aborted ? call.context.timed_out : signalOf(call).aborted;
    if (timedOut) await pass("unavailable").catch(() => false);
    return outcome;
  }
  // The work is done, and a report that fails must not undo its outcome.
  return (await pass(availability).catch(() => false)) ? { status: "paused", target } : outcome;
}
