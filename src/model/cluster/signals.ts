import type { EventEmitter } from "node:events";
import type { Outcome } from "../runs/attempt.ts";
import type { Ending } from "../runs/lifecycle.ts";
import type { Run } from "../runs/run.ts";
import type { ScheduleEvent } from "../schedules/event.ts";
import type { Schedule } from "../schedules/schedule.ts";

export interface AttemptInfo {
  run: Run;
  schedule: Schedule | null;
  /** When it really began, if it had to wait for a slot after its claim. */
  started_at?: number | undefined;
}

/** What the engine announces in this process. Logs and metrics subscribe; nothing in the engine depends on them. */
export type Signals = EventEmitter<{
  attempt_started: [AttemptInfo];
  attempt_ended: [AttemptInfo, Ending, duration_ms: number];
  check_ended: [];
  /** After the commit, like `events`. */
  runs_ended: [Run[]];
  events: [ScheduleEvent[]];
  /** A tick of this script is due here within seconds. */
  foreseen: [script_id: string];
  /** This process has a new lease, and has claimed nothing under it yet. */
  joined: [token: string];
  /** Something an operator should know of that belongs to no schedule. */
  notice: [level: "info" | "warn", message: string];
  /** A loop's pass failed; it will try again. */
  failure: [loop: string, error: unknown];
}>;

/** Present only when traces are exported. */
export interface Tracer {
  attempt(info: AttemptInfo, work: () => Promise<Outcome>): Promise<Outcome>;
  span(name: string, attributes: Record<string, string | number>, work: () => Promise<Outcome>): Promise<Outcome>;
  /** Of the current span, if there is one. */
  traceparent(): string | undefined;
  /** Sends what is left, but does not wait long. */
  close(): Promise<void>;
}
