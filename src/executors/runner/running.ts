import type { ChildProcess } from "node:child_process";
import { isDeepStrictEqual } from "node:util";
import { sized } from "../../language/size.ts";
import { ownError } from "../../model/runs/error-words.ts";
import type { ResourceUsage } from "../../model/runs/resources.ts";
import type { Limits } from "../../model/scripts/process-fields.ts";
import { failed } from "../outcomes.ts";
import { Meter } from "./meter.ts";
import type { Output } from "./output.ts";
import { signalGroup } from "./process-table.ts";
import type { JobEnding, Relayed } from "./protocol.ts";
import type { ProcessSession } from "./session.ts";

const FIRST_REPORT_MS = 1000;
/** Each report is a write to the database, so they grow further apart as a job ages. */
const SLOWEST_REPORT_MS = 10_000;

/** A job in progress: where its output goes, what it uses, and the means to stop it. */
export class Running {
  stopping = false;
  /** Takes what its process says to its attempt. */
  heard: (message: unknown) => void = () => {};
  /** What `stop` and `kill` signal: its session, or its container. */
  target: Pick<ProcessSession, "signal"> | undefined;
  /** Its process, if that takes messages. */
  child: ChildProcess | undefined;
  readonly output: Output;
  readonly #graceMs: number;
  #session: ProcessSession | undefined;
  /** The last one that was sent, for a process that was still being spawned then. */
  #signal: "SIGTERM" | "SIGKILL" | undefined;
  #killTimer: NodeJS.Timeout | undefined;
  readonly #report: (usage: ResourceUsage) => void;
  readonly #began = performance.now();
  #reportAt = this.#began + FIRST_REPORT_MS;
  #reported: ResourceUsage | undefined;
  #meter: Meter | undefined;
  /** The memory limit that it was killed for. */
  #exceeded: number | undefined;

  constructor(output: Output, graceMs: number, report: (usage: ResourceUsage) => void) {
    this.#report = report;
    this.output = output;
    this.#graceMs = graceMs;
  }

  attach(session: ProcessSession, { memory }: Limits = {}): void {
    this.#session = session;
    this.target = session;
    session.output = this.output;
    this.#meter?.end({ cpu_ms: 0, peak_bytes: 0 });
    if (session.pid === undefined) return;
    if (this.#signal) session.signal(this.#signal);
    this.#meter = new Meter(session.pid, {
      limit: memory,
      warm: session.used,
      measured: (usage) => this.measured(usage),
      exceeded: (pids) => {
        this.#exceeded = memory;
        // A grace would only let it take more. A process that has left the session goes too, as the leader of a group.
        this.kill();
        for (const pid of pids) signalGroup(pid, "SIGKILL");
      },
    });
    session.used = true;
  }

  measured(usage: ResourceUsage): void {
    const now = performance.now();
    if (now < this.#reportAt || isDeepStrictEqual(usage, this.#reported)) return;
    this.#reported = usage;
    this.#reportAt = now + Math.min((now - this.#began) / 2, SLOWEST_REPORT_MS);
    this.#report(usage);
  }

  /** Passes a message on to its process. */
  tell(tickwell_relayed: unknown): void {
    this.child?.send?.({ tickwell_relayed } satisfies Relayed, () => undefined);
  }

  stop(): void {
    if (this.stopping) return;
    this.stopping = true;
    this.#signal = "SIGTERM";
    this.target?.signal("SIGTERM");
    this.#killTimer = setTimeout(() => this.kill(), this.#graceMs);
  }

  kill(): void {
    this.stopping = true;
    this.#signal = "SIGKILL";
    this.target?.signal("SIGKILL");
  }

  finish(ending: JobEnding): void {
    if (this.#session?.output === this.output) this.#session.output = null;
    clearTimeout(this.#killTimer);
    const usage = this.#meter?.end(this.#session?.counted) ?? ending.usage;
    if (this.#exceeded) {
      const error = ownError("out_of_memory", sized(usage?.peak_memory_bytes ?? 0), sized(this.#exceeded));
      this.output.end({ kind: "answer", outcome: failed("out_of_memory", error), usage });
    } else if (ending.kind === "answer") this.output.end({ ...ending, usage });
    else {
      const { kind, code, signal, json } = ending;
      this.output.end({ kind, code, signal, json, stopped: this.stopping, usage });
    }
  }
}
