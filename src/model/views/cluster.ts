import { z } from "zod";
import { HOST_STATES } from "../cluster/instance.ts";
import { LANES } from "../runs/lanes.ts";
import { fileProblemView, time } from "./common.ts";

export const instanceView = z.object({
  name: z.string(),
  team: z.string().nullable().describe("Of an agent that runs one team's work"),
  status: z
    .enum(["up", "silent", "stopped", "lost", "revoked"])
    .describe(
      "`silent`: no heartbeat for 30 seconds, though its lease still holds. `revoked`: an agent whose token was revoked",
    ),
  version: z.string(),
  labels: z.array(z.string()),
  scheduling: z.boolean(),
  http: z.boolean(),
  agent: z.boolean(),
  dedicated: z.boolean().describe("It takes only work that asks for it, by a pin or by labels"),
  drain: z
    .enum(["draining", "drained"])
    .nullable()
    .describe("Set while it takes no new work; `drained` once it has none left"),
  concurrency: z.int().describe("Its slots for each kind of run, such as ticks, jobs or webhooks"),
  running: z.int(),
  busy: z.int().describe("The slots in use of the kind that has most"),
  busy_with: z
    .enum(LANES)
    .nullable()
    .describe("That kind. It is null while idle, and for those who see only some teams"),
  started_at: time,
  last_seen_at: time,
  /** Whether it is the one that answered. */
  current: z.boolean(),
  file_errors: z.array(fileProblemView),
});
export type InstanceView = z.output<typeof instanceView>;

export const hostView = z.object({
  instance: z.string(),
  state: z
    .enum(HOST_STATES)
    .describe("One that is `up` gets a run, one that is `down` a skipped run, and the rest none"),
  description: z.string().describe("Its name, with its state unless that is `up`"),
});
export type HostView = z.output<typeof hostView>;

export const breakerView = z.object({
  target: z.string(),
  state: z.enum(["closed", "open", "probing"]),
  failures: z.int(),
  opened_at: time.nullable(),
  probe_at: time.nullable(),
});
export type BreakerView = z.output<typeof breakerView>;
