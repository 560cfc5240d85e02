// What an agent and a server say to each other: `POST /api/v1/agent/NAME`, with these bodies and answers.
// Within one version of the protocol a message may gain fields, which the other side ignores, and nothing else.

import { z } from "zod";
import { label, shortText } from "../../model/fields.ts";
import { type ChildrenAnswer, MAX_ERROR_CHARS, MAX_NOTE_CHARS } from "../../model/runs/attempt.ts";
import { CHILDREN_AT_ONCE, MAX_CHILDREN } from "../../model/runs/children.ts";
import type { RunError } from "../../model/runs/error-words.ts";
import { type FileChunk, MAX_FILES_BYTES } from "../../model/runs/log.ts";
import { FAILURE_CLASSES } from "../../model/runs/retry.ts";
import { MAX_WAIT_MS } from "../../model/runs/when.ts";
import { breakerOptions, isReservedId, type Script, scriptOptions } from "../../model/scripts/script.ts";
import type { Assignment, CheckWork, Renewal } from "../link.ts";

export const PROTOCOL = 2;
/** The oldest version that a server still speaks. */
export const OLDEST_PROTOCOL = 1;
/** On every request, and on every answer that comes from Tickwell rather than from a proxy. */
export const PROTOCOL_HEADER = "tickwell-agent-protocol";
/** How long a server holds a `wait`. Proxies commonly give up after 60 seconds, and some after 30. */
export const WAIT_MS = 25_000;

const count = z.int().min(0);
const number = z
  .int()
  .min(0)
  .max(2 ** 31 - 1);
const instant = count.max(Date.UTC(10_000, 0));
const words = z.string().refine((value) => !value.includes("\0"));
const lease = z.uuid();
const keys = z.array(z.string().max(60)).max(200_000);
const attempt = z.object({ id: count, attempt: number, started_at: count });
export type AttemptName = z.output<typeof attempt>;

const position = count.max(2 ** 48);
/** The name becomes a file on a follower's host, so it must be no path. */
const filePlace = z.object({ name: words.regex(/^(?!\.\.?$)[^/]{1,255}$/), position: count.max(MAX_FILES_BYTES) });

const errorWords = z.string().max(2 * MAX_ERROR_CHARS);
/** An agent of 0.2.0 sends plain text. */
const runError: z.ZodType<RunError> = z.lazy(() =>
  z.union([
    errorWords,
    z.array(runError),
    z.object({ code: shortText, args: z.array(runError).max(10) }),
    z.object({ en: errorWords, ru: errorWords }),
  ]),
);

const failure = {
  failure_class: z.enum(FAILURE_CLASSES),
  error: runError,
  retry_after_ms: z.number().min(0).optional(),
};
const produced = {
  result: z.unknown().optional(),
  altered: z.array(z.object({ path: z.array(z.string()), why: z.enum(["masked", "cut"]) })).optional(),
};

const ending = z.discriminatedUnion("status", [
  z.object({ status: z.enum(["success", "awaiting"]), ...produced }),
  z.object({ status: z.literal("error"), ...failure, ...produced }),
  z.object({ status: z.literal("skipped"), message: z.string().max(MAX_ERROR_CHARS).optional() }),
  z.object({ status: z.literal("paused"), target: words }),
  z.object({
    status: z.literal("deferred"),
    ms: count.max(MAX_WAIT_MS).optional(),
    until: instant.optional(),
    children: z.literal(true).optional(),
    all: z.literal(true).optional(),
  }),
  z.object({ status: z.enum(["cancelled", "unstarted"]) }),
]);

const usage = z.object({ cpu_ms: count.nullable(), peak_memory_bytes: count.nullable() });

const step = z.object({
  path: words.max(1000),
  id: shortText.nullable(),
  script_id: shortText,
  status: z.enum(["running", "success", "error", "skipped", "paused"]),
  attempt: number,
  started_at: count,
  ended_at: count.nullable(),
  ...produced,
  log: z.string().max(MAX_ERROR_CHARS).optional(),
  ...z.object(failure).partial().shape,
  kind: z.enum(["step", "sleep", "children"]).optional(),
  parts: number.optional(),
  until: instant.optional(),
  progress: z
    .object({ done: z.number(), total: z.number().nullable(), note: z.string().max(MAX_NOTE_CHARS).nullable() })
    .optional(),
});

const offeredScript = z.object({
  ...scriptOptions.shape,
  id: shortText.refine((id) => !isReservedId(id)),
  type: z.enum(["shell", "module"]),
  source: z.string().max(4096),
});
const problem = z.object({
  file: z.string(),
  line: z.int().nullable(),
  text: z.object({ en: z.string(), ru: z.string() }),
});

export const REQUESTS = {
  heartbeat: z.object({
    lease,
    /** Set when the lease is a new one. */
    joining: z
      .object({
        dead: z.array(lease).max(100),
        stopped: lease.optional(),
        unsure: z.boolean().optional(),
        lapsed: lease.nullable(),
        held: keys,
        draining: z.boolean(),
        boot: z.object({ host: shortText, id: z.string().regex(/^[\w-]{0,100}$/), cron_at: z.number().optional() }),
      })
      .nullable(),
    about: z.object({
      name: shortText,
      version: shortText,
      labels: z.array(label).max(100),
      scheduling: z.boolean(),
      dedicated: z.boolean(),
      keeps_jobs: z.boolean(),
      concurrency: number,
      running: number,
    }),
    duration_ms: z.int().min(5000),
    gone: keys.optional(),
    offer: z
      .object({
        scripts: z.array(offeredScript),
        connections: z.array(shortText),
        secrets: z
          .object({ own: z.array(z.string()), connections: z.record(z.string(), z.array(z.string())) })
          .optional(),
        problems: z.array(problem).max(100),
        containers: z.boolean().optional(),
        own_scripts_only: z.boolean(),
      })
      .nullable(),
  }),
  /** It changes nothing, so a request that the agent has given up on takes no work. */
  wait: z.object({ lease, room: z.array(shortText).max(10), cancelled: z.array(count).max(200_000) }),
  /** `held` is all that it has, so that what a lost answer gave it is given again. `executing` is what fills a slot. */
  claim: z.object({ lease, held: keys, executing: keys }),
  cancelled: z.object({ lease }),
  check: z.object({
    lease,
    room: count.max(100),
    verdicts: z
      .array(
        z.object({
          check: z.object({ schedule_id: count, run_id: count, began: count }),
          status: z.enum(["passed", "not_yet", "broken", "stopped"]),
          said: z.object({ en: z.string().max(1000), ru: z.string().max(1000) }),
          event: z.object({ result: z.unknown(), output: z.string() }).partial().optional(),
        }),
      )
      .max(1000),
  }),
  log: z.object({
    lease,
    writes: z.array(
      z.object({
        run: attempt,
        chunks: z.array(z.object({ position, text: words, packed: z.string().nullish() })),
        draft: z.object({ position, text: words }).optional(),
        files: z
          .array(filePlace.extend({ total: count.max(MAX_FILES_BYTES), packed: z.string(), secret: z.literal([0, 1]) }))
          .optional(),
      }),
    ),
  }),
  files: z.object({
    lease,
    run: attempt,
    request: z.object({ run_id: count, attempt: number, started_at: count, after: filePlace.optional() }),
  }),
  steps: z.object({ lease, run: attempt, steps: z.array(step).max(1000) }),
  usage: z.object({ lease, attempts: z.array(z.object({ run: attempt, usage })).max(1000) }),
  children: z.object({
    lease,
    run: attempt,
    step,
    from: count,
    total: count.max(MAX_CHILDREN),
    jobs: z.array(z.unknown()).max(CHILDREN_AT_ONCE),
  }),
  "timed-out": z.object({ lease, run: attempt }),
  admit: z.object({ lease, run: attempt, target: words, options: breakerOptions }),
  called: z.object({
    lease,
    run: attempt,
    target: words,
    options: breakerOptions,
    availability: z.enum(["available", "unavailable", "unreachable"]),
  }),
  finish: z.object({
    lease,
    results: z.array(z.object({ run: attempt, ending, at: count, usage: usage.optional() })).max(1000),
  }),
  leave: z.object({ lease, kept: z.boolean() }),
};

export type Operation = keyof typeof REQUESTS;
export type RequestOf<Name extends Operation> = z.output<(typeof REQUESTS)[Name]>;

/** It has no `script` if the agent has that script itself. */
export interface AgentJob extends Assignment {
  /** The stored scripts that its steps run. */
  scripts: Script[];
  /** The ids of those that name no `cwd`, and so have the folder of the file that defines them. */
  beside_their_files: string[];
  status: { url: string; token: string };
}

export interface Claimed {
  jobs: AgentJob[];
  /** Whether more is waiting, for which it has room. */
  more: boolean;
  /** The kinds of work for which it has room. The agent repeats them in `wait`. */
  room: string[];
  /** Whether it should claim again when a slot comes free. */
  full: boolean;
}

type Nothing = Record<string, never>;

export interface Answers {
  /** `checks` says whether any schedule has a check that the agent could make. Only then does it ask for them. */
  heartbeat: { renewal: Renewal | null; now: number; lease_seconds: number; checks?: boolean };
  check: CheckWork<AgentJob>;
  wait: { work: boolean; cancelled: number[] };
  claim: Claimed;
  cancelled: { runs: { id: number; stopping: "cancel" | "replace" | "timeout" | null }[] };
  log: Nothing;
  files: { chunks: FileChunk[] };
  steps: Nothing;
  usage: Nothing;
  children: ChildrenAnswer;
  "timed-out": Nothing;
  admit: { admitted: boolean };
  called: { void: boolean };
  finish: Nothing;
  leave: Nothing;
}
