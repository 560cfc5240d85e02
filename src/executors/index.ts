// This folder executes scripts, with a file or a folder for each type. It knows nothing of the database or of
// schedules: an attempt's context brings all that a script needs.

import { setMaxListeners } from "node:events";
import { noAgentOf } from "../model/access/teams.ts";
import { TickwellError } from "../model/errors.ts";
import type { AttemptContext, Outcome } from "../model/runs/attempt.ts";
import { checkParams } from "../model/scripts/params-check.ts";
import { needsContainer, type Script } from "../model/scripts/script.ts";
import { secretNames } from "../model/secrets/params.ts";
import type { HandedSecret } from "../model/secrets/secret.ts";
import { loadAjv, loadAjv2020, loadAjvFormats, loadCel, loadRe2 } from "../packages/on-demand.cjs";
import {
  type Call,
  type ExecutorHost,
  type ExecutorOptions,
  isStopped,
  type ScriptOf,
  throughBreaker,
} from "./call.ts";
import { AttemptFiles } from "./files.ts";
import { type Description, describeModule, readFolder, type ScriptsFolder } from "./folder.ts";
import { FunctionContext, NO_SECRETS } from "./function.ts";
import { failed, outcomeOf, stopped } from "./outcomes.ts";
import { runModule, runShell } from "./process.ts";
import { present } from "./results.ts";
import { RunnerClient } from "./runner/client.ts";
import { MaskedLog } from "./secrets/masked-log.ts";
import { hideValue, openedParams } from "./secrets/params.ts";
import { Secrets } from "./secrets/secrets.ts";
import { Queries, type QueryResult, runSql } from "./sql/index.ts";
import { runSteps } from "./steps/steps.ts";

export { defineScript, PermanentError, SkipRun, TransientError } from "./script-api.ts";

const writePlain = (context: AttemptContext, text: string): void => context.write(NO_SECRETS.mask(text));

const returned = (result: unknown): Outcome =>
  result === undefined ? { status: "success" } : present({ status: "success", result }, NO_SECRETS);

/**
 * Tickwell's own refusals, such as of invalid params, are `permanent`. The same error is an ordinary failure if it
 * comes out of a user's function.
 */
const refusedOrFailed = (error: unknown): Outcome =>
  error instanceof TickwellError && error.kind === "invalid" ? failed("permanent", error.text) : outcomeOf(error);

async function runFunction(script: ScriptOf<"function">, call: Call): Promise<Outcome> {
  const { context, params, log, step } = call;
  const given = new FunctionContext(context, params, (_, text) => log.write(text), call);
  try {
    const result = await context.awaitFunction(Promise.resolve(script.run(given)), step?.signal);
    return FunctionContext.close(given, { status: "success", result });
  } catch (error) {
    return FunctionContext.close(given, outcomeOf(error));
  }
}

async function dispatch(script: Script, call: Call): Promise<Outcome> {
  if (script.type === "http") return (await import("./http/http.ts")).runHttp(script, call);
  if (script.type === "email") return (await import("./email/email.ts")).runEmail(script, call);
  if (script.type === "sql") return runSql(script, call);
  return throughBreaker(script, call, null, async () => {
    let outcome: Outcome;
    if (script.type === "shell") outcome = await runShell(script, call);
    else if (script.type === "module") outcome = await runModule(script, call);
    else if (script.type === "steps") outcome = await runSteps(script, call);
    else outcome = await runFunction(script, call);
    const transient = outcome.status === "error" && outcome.failure_class === "transient";
    return { outcome, availability: transient ? "unavailable" : "available" };
  });
}

async function perform(script: Script, call: Call): Promise<Outcome> {
  // The queue gives such a script to no other process, but it may have been edited since its run was claimed.
  if (script.confined && !script.only_hosts && script.team !== call.host.options.team)
    return failed("permanent", noAgentOf(String(script.team)));
  let outcome: Outcome;
  try {
    // A step's params are made from the run's, which are open by then.
    const given = openedParams(call.params, call.step ? [] : call.context.secrets, call.secrets);
    for (const name of secretNames(script.params)) hideValue(call.secrets, given[name]);
    const params = checkParams(script.params, given);
    outcome = isStopped(call) ? stopped() : await dispatch(script, { ...call, script_id: script.id, params });
  } catch (error) {
    outcome = refusedOrFailed(error);
  }
  call.log.flush();
  return present(outcome, call.secrets);
}

/** Runs scripts of every type. It knows no store: the attempt's context brings the rest. */
export class Executors {
  readonly #closing = new AbortController();
  readonly #host: ExecutorHost;
  readonly #queries: Queries;

  constructor(options: ExecutorOptions) {
    setMaxListeners(0, this.#closing.signal);
    this.#host = { options, runner: new RunnerClient(), closing: this.#closing.signal, perform };
    this.#queries = new Queries(this.#host);
  }

  /**
   * Never rejects. It settles once the work has really stopped, or once a function that ignores its signal is left
   * behind.
   */
  execute(script: Script, context: AttemptContext): Promise<Outcome> {
    const plain = !context.secrets && secretNames(script.params).length === 0;
    if (script.type === "function" && !script.breaker && plain) return this.#callDirectly(script, context);
    const secrets = script.only_hosts
      ? Secrets.storedOnly(context.secrets)
      : new Secrets(this.#host.options.secrets_dir, context.secrets);
    const log = new MaskedLog(secrets, context);
    const files = new AttemptFiles(context, this.#host.runner, log, secrets);
    const call = { host: this.#host, context, script_id: script.id, params: context.params, secrets, log, files };
    return perform(script, call).then((outcome) => files.collect(outcome));
  }

  /** The hot path. A function that has been given no secret needs none of the masking. */
  async #callDirectly(script: ScriptOf<"function">, context: AttemptContext): Promise<Outcome> {
    let given: FunctionContext | undefined;
    try {
      const params = script.params ? checkParams(script.params, context.params) : context.params;
      given = new FunctionContext(context, params, writePlain);
      const value = script.run(given);
      const result = value === undefined ? value : await context.awaitFunction(Promise.resolve(value));
      return FunctionContext.close(given, returned(result));
    } catch (error) {
      if (!given) return present(refusedOrFailed(error), NO_SECRETS);
      return FunctionContext.close(given, present(outcomeOf(error), NO_SECRETS));
    }
  }

  /** For `query` timings: one statement, read-only, limited in time and rows. Its errors hold no secret. */
  query(connection: string, sql: string, timeout_ms: number, stored?: HandedSecret[]): Promise<QueryResult> {
    return this.#queries.run(connection, sql, timeout_ms, stored);
  }

  /** What a module says about itself, read in a child process. */
  describe(path: string, folder: string): Promise<Description> {
    return describeModule(this.#host.runner, path, folder);
  }

  /** Loads now all that these scripts will need in this process. */
  async preload(scripts: Script[]): Promise<void> {
    const has = (type: Script["type"]): boolean => scripts.some((script) => script.type === type);
    this.warm();
    for (const load of [loadCel, loadRe2]) load();
    if (scripts.some((script) => script.params)) for (const load of [loadAjv, loadAjv2020, loadAjvFormats]) load();
    await Promise.all([
      has("http") && import("./http/http.ts"),
      has("email") && import("./email/email.ts"),
      scripts.some(needsContainer) && import("./containers/prepare.ts"),
    ]);
  }

  /** Starts the runner ahead of the first script that needs it. */
  warm(): void {
    this.#host.runner.start();
  }

  /** Gets ready for this many commands, which are about to start together. */
  expect(count: number): void {
    this.#host.runner.expect(count);
  }

  /** Unless this is called again within `ms`, every child process is killed, and no new one starts. Null lifts that. */
  keepAlive(ms: number | null): void {
    this.#host.runner.keepAlive(ms);
  }

  /** Kills what is left, at once. */
  close(): Promise<void> {
    this.#closing.abort();
    return this.#host.runner.close();
  }
}

export const readScriptsFolder = (folder: string, executors: Executors): Promise<ScriptsFolder> =>
  readFolder(folder, (path, root) => executors.describe(path, root));
