import { format } from "node:util";
import { iso, type Params } from "../model/fields.ts";
import type { AttemptContext } from "../model/runs/attempt.ts";
import type { ScriptContext } from "../model/scripts/script.ts";

/** Getters, because most functions never ask for what is costly to make. */
export class FunctionContext implements ScriptContext {
  params: Params;
  readonly #attempt: AttemptContext;
  readonly #write: (context: AttemptContext, text: string) => void;
  readonly #signal: AbortSignal | undefined;

  constructor(
    attempt: AttemptContext,
    params: Params,
    write: (context: AttemptContext, text: string) => void,
    signal?: AbortSignal,
  ) {
    this.params = params;
    this.#attempt = attempt;
    this.#write = write;
    this.#signal = signal;
  }

  get run_id(): string {
    return this.#attempt.run_id;
  }

  get schedule_key(): string | null {
    return this.#attempt.schedule_key;
  }

  get due_at(): string {
    return iso(this.#attempt.due_at);
  }

  get attempt(): number {
    return this.#attempt.attempt;
  }

  get signal(): AbortSignal {
    return this.#signal ?? this.#attempt.signal;
  }

  get log(): ScriptContext["log"] {
    return (...values) => this.#write(this.#attempt, `${format(...values)}\n`);
  }
}

/** A step's params serve all of its runs, so each function gets a copy that it may change. */
export function ownParams(params: Params): Params {
  const copy = { ...params };
  for (const name in copy) if (typeof copy[name] === "object") copy[name] = structuredClone(copy[name]);
  return copy;
}
