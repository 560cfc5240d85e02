import type { Output } from "./output.ts";
import type { JobEnding } from "./protocol.ts";
import type { ProcessSession } from "./session.ts";

/** A job in progress: where its output goes, and the means to stop it. */
export class Running {
  stopping = false;
  readonly #output: Output;
  readonly #graceMs: number;
  #session: ProcessSession | undefined;
  #killTimer: NodeJS.Timeout | undefined;

  constructor(output: Output, graceMs: number) {
    this.#output = output;
    this.#graceMs = graceMs;
  }

  attach(session: ProcessSession): void {
    this.#session = session;
    session.output = this.#output;
  }

  stop(): void {
    if (this.stopping) return;
    this.stopping = true;
    this.#session?.signal("SIGTERM");
    this.#killTimer = setTimeout(() => this.kill(), this.#graceMs);
  }

  kill(): void {
    this.stopping = true;
    this.#session?.signal("SIGKILL");
  }

  finish(ending: JobEnding): void {
    if (this.#session?.output === this.#output) this.#session.output = null;
    clearTimeout(this.#killTimer);
    this.#output.end(ending);
  }
}
