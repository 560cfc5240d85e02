import type { Outcome } from "../../model/runs/attempt.ts";
import type { ResourceUsage } from "../../model/runs/resources.ts";
import type { ContainerFields } from "../../model/scripts/container-fields.ts";
import type { Limits } from "../../model/scripts/process-fields.ts";
import type { ScriptContext, StepCalls } from "../../model/scripts/script.ts";
import type { EngineAddress } from "../containers/address.ts";

// The messages between the server, the runner and the runner's workers.

export type Environment = Record<string, string>;

export interface Command {
  kind: "command";
  argv: string[];
  /** Unset means the user's home, as under cron. */
  cwd?: string;
  /** The environment is made of `inherited`, then the user's HOME, USER and LOGNAME, then `env`. Later values win. */
  inherited: Environment;
  /** Cron's environment takes the place of `inherited`. It also does for another user. */
  clean_env?: boolean;
  expand_variables?: boolean;
  env: Environment;
  stdin?: string;
  /** The content of the file that TICKWELL_EVENT names. */
  event?: string;
  user?: string;
  limits?: Limits;
}

/** An engine, and the label that one instance's containers have there. */
export interface Site {
  address: EngineAddress;
  home: string;
}

export interface ContainerJob
  extends Pick<Command, "cwd" | "env" | "event" | "stdin" | "user" | "limits">,
    Omit<ContainerFields, "pull"> {
  kind: "container";
  site: Site;
  /** For people who list the engine's containers. */
  title: string;
  /** Unset means the image's own command. */
  argv?: string[];
}

export type ModuleSource = { path: string; folder: string } | { source: string };

export interface SqlTask {
  type: "sql";
  url: string;
  sql: string;
  /** As text, because a wide number doesn't survive the way to a worker otherwise. */
  params_json: string;
  /** Makes it a timing's query: one statement, read-only. */
  read_limit_ms?: number;
}

export type Task =
  | {
      type: "run";
      module: ModuleSource;
      context: Omit<ScriptContext, "signal" | "stopping" | "log" | keyof StepCalls>;
      env: Environment;
    }
  | { type: "describe"; module: ModuleSource }
  | SqlTask;

export interface Work {
  kind: "work";
  /** A warm process takes tasks of one pool only, so that what a script leaves behind can't harm another. */
  pool: string;
  cwd: string;
  inherited: Environment;
  task: Task;
  limits?: Limits;
}

export type RunnerJob = Command | ContainerJob | Work;

/** How a task ended. Its result travels as JSON text, cut at `MAX_RAW_BYTES`. */
export interface TaskAnswer {
  outcome: Outcome;
  json?: string;
  availability?: "unavailable" | "unreachable";
  /** The worker is of no further use. */
  spent?: boolean;
}

/** `stale`: the script's files changed since this worker loaded them. */
export type WorkerReply = { tickwell: TaskAnswer | "stale" };

/**
 * What a module's process and its attempt say to each other while it runs. The runner passes these on unread, and
 * steps/module.ts gives them their meaning.
 */
export type Relayed = { tickwell_relayed: unknown };

export type JobEnding = (
  | {
      kind: "exit";
      code: number | null;
      signal: string | null;
      json?: string /** Whether Tickwell had told it to stop. */;
      stopped?: boolean;
    }
  | ({ kind: "answer" } & TaskAnswer)
) & { usage?: ResourceUsage };

/** Requests and replies travel in arrays, since a message costs far more than what is in it. */
export type RunnerRequest =
  | { type: "start"; id: number; job: RunnerJob; grace_ms: number }
  | { type: "stop"; id: number }
  | { type: "relay"; id: number; message: unknown }
  | { type: "expect"; count: number }
  | { type: "keep_alive"; ms: number | null };

export type Reply =
  | { type: "usage"; id: number; usage: ResourceUsage }
  | { type: "relay"; id: number; message: unknown }
  | { type: "output"; id: number; dropped: number; data: Uint8Array }
  | { type: "end"; id: number; ending: JobEnding };

/** Far above the cap on a result, so that the server masks secrets first and cuts afterwards. */
export const MAX_RAW_BYTES = 1024 * 1024;
