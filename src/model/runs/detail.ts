import type { Host } from "../cluster/instance.ts";
import type { Checking } from "../triggers/terms.ts";
import type { Produced, Progress } from "./attempt.ts";
import type { FailureClass } from "./retry.ts";
import type { AttemptRecord, Report, SkipReason, Status, Trigger } from "./terms.ts";

// A run's detail has what most runs never have. It is stored as one flat JSON value, so the common row stays narrow.

/** Exactly one of these shapes. The fields of the others can still be read, and are undefined. */
type OneOf<Shape, Field extends PropertyKey = Shape extends unknown ? keyof Shape : never> = Shape extends unknown
  ? Shape & { [Other in Exclude<Field, keyof Shape>]?: undefined }
  : never;

/** Where it came from. This never changes. A plain tick is the first shape, with no field set. */
type Origin = OneOf<
  | {
      /** A person's run that counts for nothing: no retry, no alert, no flow. */
      trial?: true;
    }
  | { backfill_id: number }
  | {
      dedupe_key?: string;
      /** The latest job that it stands for came with this. */
      on_duplicate?: "replace";
    }
  | {
      /** Of an external job's run: the next tick, whether it has pinged its start, and whether Tickwell was down meanwhile. */
      watch: { next_at: number | null; started?: boolean; unwatched?: boolean };
    }
>;

/** How its next attempt takes its place in the queue. */
type Urgency = OneOf<
  | {
      /** A person asked for it: it goes ahead of the queue and ignores the window. */
      by_hand: true;
      /** That person wants it to start even in a freeze. */
      forced?: true;
    }
  | {
      /** It was retried along with many others, so it takes no slot from ticks. */
      in_bulk?: true;
    }
>;

/** What the gate's rules have noted. A kind of hold that must remember something adds its part here. */
type Holding = OneOf<
  | {
      /** The need that it waits for, or was skipped for. */
      awaits: { key: string; tick: number | null };
    }
  | {
      /** The runs that its `after` or `needs` stand for. */
      upstream?: number[];
    }
> & {
  /** The time that its start deadline counts from, once a hold has moved its `start_at`. */
  deadline_from?: number;
  /** Of a catch-up or the like that has its schedule's turn: since when a tick is known to wait for it. */
  before_tick_since?: number;
  /** It stood aside when it came, so `cancel_previous` has yet to stop anything for it. */
  will_replace?: true;
  /** How often it has been sent as a circuit breaker's probe. */
  probes?: number;
  /** The checks of its `wait_for`, since when it has had one, and the version of the schedule that they go by. */
  check?: Checking & { since?: number; version?: number };
  approval?: {
    /** How often it has asked. An answer may name the question that it is for. */
    version: number;
    /** The question that stands, or was answered. `digest` stands for what would execute. */
    asked?: { at: number; digest: string; role?: string };
    answer?: { by: string; at: number; approved: boolean; note?: string };
  };
  /** It waits to have its dedupe key, which a run that is under way has. */
  successor?: true;
};

/** Its place in a flow. */
type Place = OneOf<
  | {
      /** It was asked to start no flow. */
      alone?: true;
    }
  | {
      /** Of a follower: its flow's first run. */
      flow?: { id: number; trigger: Trigger };
      /** Followers wait for its end. With no `flow`, it is the first run of one. */
      leads?: true;
    }
> & {
  /** Other schedules' ticks may wait for its end. */
  needed?: true;
};

/** Where it executes, and for whom. */
interface Setting {
  requested_by?: string;
  /** The delivery or the check that started it is in a table of its own. */
  has_event?: true;
  /** If that is a token: who made it. */
  token_maker?: string;
  /** The secret params that this person gave, in place of the schedule's own or beside them. */
  given_secrets?: string[];
  /** What the application gave the job besides its params. */
  meta?: Record<string, unknown>;
  /** One of the runs that a tick gives to each instance. Its `instance` is set from the start. */
  each?: true;
  /** The instances that got no run of that tick. */
  left_out?: Host[];
  /**
   * Its schedule changed teams while it ran. A run with any detail has its row read again when its result is stored, so
   * history gets the new team.
   */
  moved?: true;
  /** How an attempt began, if the run was placed elsewhere while it ran. */
  began?: { at: number | null; pinned: boolean };
}

/** Its attempts. If it has had more than one, all of them are in a table of their own. */
interface Attempts {
  first?: Pick<AttemptRecord, "started_at" | "instance">;
  /** The latest attempt that is over. */
  previous?: AttemptRecord;
  /** The failures that count against its retry limit. A person's retry leaves an empty list. */
  failures?: FailureClass[];
  /** The status that it had when a person retried it, with what the retry took off it. */
  had?: { status: Status; has_steps?: true; progress?: Progress };
  /** Its schedule got its followers between the run's end and that retry, so its old result is not for them. */
  has_new_followers?: true;
  /** When that retry was called off, before its attempt had started. */
  called_off_at?: number;
  /** How the attempt in the run's own fields went. */
  last?: Pick<
    AttemptRecord,
    "failure_class" | "error" | keyof Produced | "reported_status" | "possibly_running" | "usage"
  > & {
    status?: "cancelled";
  };
  /** A verdict that arrived while the attempt was still running. */
  report?: Report;
  /** Its steps are in a table of their own. */
  has_steps?: true;
}

/** What a function's `sleep`, `children` and `progress` leave on runs. */
interface Durable {
  /**
   * Its attempt was handed back, and is not over. It `began` then, and `started_at` is when it last went on. A wait for
   * children ends at `until`, if they have not ended by then.
   */
  suspended?: { began: number; until?: number };
  progress?: Progress;
  /** How many children it has that it has not yet seen end. */
  children?: number;
  /** How many of its calls have ever enqueued children. */
  calls?: number;
  /** Of a child. `batch_id` numbers the call that made it, and `placement` is set if it must run where its parent may. */
  parent?: { id: number; batch_id: number; placement?: string };
}

/** Why it was skipped or stopped, and what became of that. */
interface Fate {
  reason?: SkipReason;
  /** The run that was in its way, or the upstream run at fault. */
  blocked_by?: number;
  message?: string;
  cancelled_by?: string;
  /** The run for which `cancel_previous` stopped it, and whether it stopped one in its turn. */
  replaced_by?: number;
  replaces?: true;
  /** Who took its failure off what needs attention. */
  dismissed_by?: string;
}

export type RunDetail = Origin & Urgency & Holding & Place & Setting & Attempts & Durable & Fate;

/** The detail of an external job's run, which can have no other origin. */
export const watched = (
  { trial, backfill_id, dedupe_key, on_duplicate, ...rest }: RunDetail,
  watch: NonNullable<RunDetail["watch"]>,
): RunDetail => ({ ...rest, watch });
