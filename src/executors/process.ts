import { dirname, resolve } from "node:path";
import { sized } from "../language/size.ts";
import { iso } from "../model/fields.ts";
import { forScript, isWide, readJson, writeJson } from "../model/json.ts";
import type { Outcome } from "../model/runs/attempt.ts";
import { errorIn, ownError, type RunError, withOutput } from "../model/runs/error-words.ts";
import { sha256 } from "../model/sha256.ts";
import { type Call, type ScriptOf, signalOf } from "./call.ts";
import { readEnvFiles } from "./env-files.ts";
import { ExplainedFailure, type Failed, failed, fromJson } from "./outcomes.ts";
import type { Listener } from "./runner/client.ts";
import type { Environment, JobEnding, ModuleSource, RunnerJob, Task, Work } from "./runner/protocol.ts";
import { moduleListener } from "./steps/module.ts";
import { Templates } from "./templates.ts";
import { MAX_VARIABLE_BYTES, refuseChangedUpstream, upstreamVariable } from "./upstream-variable.ts";

// Shell and module scripts: what their processes get, and what their endings mean.

const EX_TEMPFAIL = 75;
const KILLED = 137;
const LINES_IN_ERROR = 5;

export function inheritedEnvironment(): Environment {
  const inherited: Environment = {};
  for (const name of Object.keys(process.env))
    if (!name.startsWith("TICKWELL_")) inherited[name] = process.env[name] ?? "";
  return inherited;
}

function filled(env: Environment | undefined, call: Call): Environment | undefined {
  if (!env) return undefined;
  const templates = Templates.of(call);
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, templates.text(value)]));
}

function runEnvironment({ context, params }: Call, own: Environment = {}): Environment {
  const env: Environment = {};
  for (const [name, value] of Object.entries(params))
    if (isWide(value) || (typeof value !== "object" && value !== undefined))
      env[`PARAM_${name.replace(/[^a-zA-Z0-9]/gu, "_").toUpperCase()}`] = String(value);
  Object.assign(env, own, {
    TICKWELL_RUN_ID: context.run_id,
    TICKWELL_SCHEDULE: context.schedule_key ?? "",
    TICKWELL_DUE_AT: iso(context.due_at),
    TICKWELL_ATTEMPT: String(context.attempt),
    TICKWELL_PARAMS: writeJson(params),
    TICKWELL_UPSTREAM: upstreamVariable(context.upstream),
    TRACEPARENT: context.traceparent(),
  });
  for (const name in env) {
    const value = String(env[name]);
    if (value.includes("\0")) throw new ExplainedFailure(ownError("nul_in_variable", name));
    // No character takes more than three bytes for each unit of its length.
    const may_be_large = 3 * (name.length + 1 + value.length) >= MAX_VARIABLE_BYTES;
    if (may_be_large && Buffer.byteLength(`${name}=${value}`) >= MAX_VARIABLE_BYTES)
      throw new ExplainedFailure(ownError("variable_too_large", name));
  }
  return env;
}

async function run(job: RunnerJob, call: Call, listener?: Listener): Promise<JobEnding> {
  const ending = await call.host.runner.run(job, {
    signal: signalOf(call),
    grace_ms: call.host.options.kill_grace_seconds * 1000,
    sink: call.log,
    measured: (usage) => call.context.measured(job, usage, false),
    listener,
  });
  if (ending.usage) call.context.measured(job, ending.usage, true);
  return ending;
}

function exitWords({ code, signal }: Extract<JobEnding, { kind: "exit" }>): RunError {
  return signal ? ownError("signal", signal) : ownError("exit_code", String(code));
}

/** Explains a SIGKILL that came from elsewhere. A shell reports its child's as the code 137. */
function failureWords(ending: Extract<JobEnding, { kind: "exit" }>, usually: RunError): RunError {
  if (ending.stopped || (ending.signal !== "SIGKILL" && ending.code !== KILLED)) return usually;
  const peak = ending.usage?.peak_memory_bytes;
  return ownError("killed_outside", exitWords(ending), peak ? ownError("peak_memory", sized(peak)) : "");
}

function lastLines({ log }: Call): string {
  log.flush();
  return log.tail.trimEnd().split("\n").slice(-LINES_IN_ERROR).join("\n");
}

async function jobOf(script: ScriptOf<"shell">, call: Call): Promise<RunnerJob | Failed> {
  const { command, image, clean_env, stdin, user, limits } = script;
  const cwd = image === undefined && script.cwd ? resolve(script.cwd) : process.cwd();
  const own = clean_env ? script.env : filled(script.env, call);
  const env = runEnvironment(call, {
    ...own,
    ...(await readEnvFiles(script, cwd, call)),
    ...(await call.files.environment()),
  });
  const argv = typeof command === "string" ? [script.shell ?? "/bin/sh", "-c", command] : command;
  if (image !== undefined)
    return (await import("./containers/prepare.ts")).prepareContainer({ ...script, image }, argv, env, call);
  const inherited = call.host.options.inherited ?? inheritedEnvironment();
  return {
    kind: "command",
    argv: argv ?? [],
    cwd: clean_env && !script.cwd ? undefined : cwd,
    inherited,
    clean_env,
    expand_variables: script.expand_variables,
    env,
    event: call.context.event,
    stdin,
    user,
    limits,
  };
}

export async function runShell(script: ScriptOf<"shell">, call: Call): Promise<Outcome> {
  await refuseChangedUpstream(script, call.context.upstream);
  const job = await jobOf(script, call);
  if ("status" in job) return job;
  const ending = await run(job, call);
  if (ending.kind === "answer") return ending.outcome;

  const code = ending.code ?? -1;
  const result = fromJson(ending.json);
  if (script.skip_exit_codes?.includes(code))
    return { status: "skipped", message: `${errorIn("en", exitWords(ending))}.` };
  if ((script.success_exit_codes ?? [0]).includes(code)) return { status: "success", result };
  const error = withOutput(failureWords(ending, ownError("joined", exitWords(ending), ".")), lastLines(call));
  return { ...failed(code === EX_TEMPFAIL ? "transient" : "unknown", error), result };
}

export const workerJob = (pool: string, cwd: string, task: Task): Work => ({
  kind: "work",
  pool,
  cwd,
  inherited: inheritedEnvironment(),
  task,
});

/** A module runs in the folder that holds `scripts/`. */
export const moduleJob = (task: Extract<Task, { module: ModuleSource }>): Work =>
  "path" in task.module
    ? workerJob(`${task.type} ${task.module.path}`, dirname(task.module.folder), task)
    : workerJob(sha256(task.module.source), process.cwd(), task);

export function workerOutcome(ending: JobEnding, output = ""): Outcome {
  if (ending.kind === "exit")
    return failed("unknown", withOutput(failureWords(ending, ownError("before_return", exitWords(ending))), output));
  return ending.json === undefined ? ending.outcome : { status: "success", result: fromJson(ending.json) };
}

export async function runModule(script: ScriptOf<"module">, call: Call): Promise<Outcome> {
  const { run_id, schedule_key, due_at, attempt } = call.context;
  const home = "path" in script ? dirname(script.folder ?? dirname(script.path)) : ".";
  const from_files = await readEnvFiles(script, home, call);
  const job = moduleJob({
    type: "run",
    module:
      "path" in script
        ? { path: script.path, folder: script.folder ?? dirname(script.path) }
        : { source: script.source },
    context: {
      run_id,
      script_id: call.context.script_id,
      meta: forScript(call.context.meta ?? {}),
      schedule_key,
      due_at: iso(due_at),
      attempt,
      params: forScript(call.params),
      upstream: forScript(call.context.upstream),
      event: forScript(readJson(call.context.event ?? "{}")),
    },
    env: runEnvironment(call, {
      ...("path" in script ? {} : filled(script.env, call)),
      ...from_files,
      ...(await call.files.environment()),
    }),
  });
  // A warm process keeps the priority that it was started with.
  if (script.limits) Object.assign(job, { limits: script.limits, pool: `${job.pool} ${writeJson(script.limits)}` });
  return workerOutcome(await run(job, call, moduleListener(call)), lastLines(call));
}
