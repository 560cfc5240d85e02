import type { Text } from "../language/text.ts";
import type { Lease, Offer } from "../model/cluster/instance.ts";
import type { BreakerOptions, BreakerPass, ChildrenAnswer, ChildrenBatch, StepRecord } from "../model/runs/attempt.ts";
import type { Lane } from "../model/runs/lanes.ts";
import type { Finished } from "../model/runs/lifecycle.ts";
import type { FileChunk, FileSource, FilesRequest, LogWrite } from "../model/runs/log.ts";
import type { ResourceUsage } from "../model/runs/resources.ts";
import type { Run } from "../model/runs/run.ts";
import type { Schedule } from "../model/schedules/schedule.ts";
import type { Script } from "../model/scripts/script.ts";
import type { HandedSecret } from "../model/secrets/secret.ts";
import type { Verdict } from "../model/triggers/terms.ts";

/** A run that has been claimed for a worker, with what it takes to execute it. */
export interface Assignment {
  run: Run;
  schedule: Schedule | null;
  /** Undefined if the script was deleted as the run was claimed. */
  script: Script | undefined;
  /** What its steps have done before. */
  steps?: StepRecord[];
  /** The stored secrets that it names, decrypted. No assignment may be written to a disk or a log. */
  secrets?: HandedSecret[];
  /** An `Upstream` as JSON, if the run has any. */
  upstream?: string;
  /** A `RunEvent` as JSON, if the run has one. */
  event?: string;
  file_sources?: FileSource[];
  /** Why there is no script, if that is not because it is gone. */
  refusal?: string;
  /** The same in both languages. An agent of 0.2.0 knows only the English. */
  refusal_text?: Text;
  /** Set if it was claimed ahead of the slots. It may start only once its `place` there has been cleared. */
  reservation?: Reservation;
  place?: number;
}

export interface CheckWork<Job = Assignment> {
  checks: Job[];
  /** When to ask again, if that is known. */
  next_at: number | null;
}

/** The runs of one claim that had no slot yet. */
export interface Reservation {
  first_id: number;
  claimed_at: number;
  size: number;
  /** The cluster knows that the first so many may have started. */
  cleared: number;
}

/** What a worker says of itself at each heartbeat. */
export interface Beat extends About {
  /** The token of the lease to renew. Null asks for a new one. */
  renews: string | null;
  duration_ms: number;
  /** Sent with a new lease, and whenever it has changed. */
  offer: Offer | null;
  /** The token of this process's last lease. A drain lasts as long as the process, so a new lease takes it from there. */
  previous: string | null;
  /** What the process last heard of its drain. It counts only if that lease has been erased. */
  draining: boolean;
  /** Sent with a new lease by a worker that has keepers. */
  takeover?: Takeover;
  /** The keys of attempts that the last answer listed, although they are over. They are ended as lost. */
  gone?: string[];
}

export type About = Pick<
  Lease,
  "name" | "version" | "labels" | "scheduling" | "http" | "dedicated" | "keeps_jobs" | "concurrency" | "running"
>;

/** Asks that attempts which began under earlier leases go on under the new one. */
export interface Takeover {
  /** The leases of earlier processes on its data folder. */
  dead: string[];
  /** The one of them whose process was stopped on purpose, though it may have reached no server to say so. */
  stopped?: string;
  /** The data folder may be a copy, so those processes may be running still. */
  unsure?: boolean;
  /** This process's own last lease. */
  lapsed: string | null;
  /** The keys of the attempts that it has. */
  held: string[];
}

export interface Renewal extends Lease {
  /** Of a new lease: the keys of the attempts that a takeover has moved to it. */
  adopted?: string[];
  /** Of a renewed lease: the keys of the attempts that are under it. */
  attempts?: string[];
}

/** What a running attempt has used so far. */
export interface Measured {
  run: Run;
  usage: ResourceUsage;
}

/** What a link may ask of a worker while it claims runs for it. */
export interface Taker {
  readonly lease: Lease;
  /** Whether it holds its lease and takes new work. */
  readonly open: boolean;
  free(lane: Lane): number;
  /** Whether the script's runs have lately been so short that they may be claimed ahead of the slots. */
  isQuick(script_id: string): boolean;
  /** Whether too few of its runs have ended here to tell. */
  isUntried(script_id: string): boolean;
  /** Starts the process that the script's runs need. False until a run would start without waiting for it. */
  warmUp(script_id: string): boolean;
  /** How many more runs of such scripts would start within a few tens of milliseconds. A crowd may take longer. */
  roomAhead(lane: Lane, script_ids: string[], in_crowd?: boolean): number;
  /** How many runs it has that wait for a slot. */
  claimedAhead(lane: Lane): number;
  /** Call only once the claim is committed. */
  start(assignments: Assignment[]): void;
  /** Whether it has this attempt: executing, or over with its result not yet stored. */
  holds(run: Run): boolean;
  /** Stores its results now if any of them is of one of these schedules. */
  flushResultsOf(schedule_ids: number[]): Promise<void>;
  /** Says that results need no longer wait for ticks. */
  resumeResults(): void;
}

/**
 * All that a worker knows of the cluster. Every call may fail, and may be repeated: each write is fenced by the run,
 * the attempt and its instance, so one that comes twice or too late changes nothing.
 */
export interface Link {
  /** Joins or renews. Null means that the lease has lapsed: it is never renewed, and the worker must join again. */
  heartbeat(beat: Beat): Promise<Renewal | null>;
  /** Gives the lease up. With `kept`, attempts go on, and the lease stays open for them until it lapses. */
  leave(token: string, kept: boolean): Promise<void>;
  /** Hands the taker what is due, as far as it has free slots. Gives the time to call again, if that is known. */
  claim(taker: Taker): Promise<number | null>;
  /** What is due and has not been claimed yet, as far as the last `claim` could tell. */
  readonly waiting: "ticks" | "runs" | null;
  /** When the next tick is due, if this process plans ticks. */
  readonly tick_at?: number;
  /** Tells the cluster that the first `count` runs of a reservation may start. False means that no more of them may. */
  clear?(reservation: Reservation, count: number): Promise<boolean>;
  /** Stores the verdicts of checks, and takes up to `room` of those that are due. */
  check(lease: Lease, verdicts: Verdict[], room: number): Promise<CheckWork>;
  /** The runs under this lease that someone has cancelled. */
  cancelled(token: string): Promise<Pick<Run, "id" | "stopping">[]>;
  log(writes: LogWrite[]): Promise<void>;
  /** The next few chunks of one of the run's `file_sources`. */
  readFiles(run: Run, request: FilesRequest): Promise<FileChunk[]>;
  /** Takes the records that have changed. */
  saveSteps(run: Run, steps: StepRecord[]): Promise<void>;
  measured(batch: Measured[]): Promise<void>;
  addChildren(run: Run, batch: ChildrenBatch): Promise<ChildrenAnswer>;
  /** Lets people see that the attempt has been told to stop. Its result follows once it has. */
  timedOut(run: Run): Promise<void>;
  /** Null while the target's circuit breaker is open. */
  admitCall(run: Run, target: string, options: BreakerOptions): Promise<BreakerPass | null>;
  /** Where a called service reports on this attempt, and with what token. */
  statusAddress(run: Run): { url: string; token: string };
  finish(results: Finished[]): Promise<void>;
}
