import { z } from "zod";
import { listOf, runId, time, words } from "./common.ts";

const logMatch = z.object({
  run_id: runId,
  schedule_key: words,
  schedule_name: words,
  script_id: z.string(),
  timezone: words,
  due_at: time,
  attempt: z.int(),
  source: z.enum(["log", "error"]),
  text: z.string().describe("The line. Of a long one, the part around the match"),
  place: words.describe("Where the line begins, as a `cursor` of the log's parts. Null for an error"),
  link: z.string().describe("The line in the console. Only a path if the server's address is unknown"),
});
export type LogMatch = z.output<typeof logMatch>;

export const logSearch = listOf(logMatch).extend({
  searched: z
    .object({
      runs: z.int().describe("How many this page has finished"),
      bytes: z.int(),
      back_to: time.nullable().describe("The time of the last run that it looked at"),
    })
    .describe("A page may be short or empty. The search is over when `next_cursor` is null"),
});
export type LogSearch = z.output<typeof logSearch>;

export const runFiles = listOf(
  z.object({
    name: z.string(),
    size: z.int(),
    attempt: z.int(),
    withheld: z.literal(true).optional().describe("It holds a secret, and the caller lacks the `scripts` permission"),
  }),
).extend({
  removed: z.boolean().describe("The attempt had files, and `storage_limit` has removed them"),
});
export type RunFiles = z.output<typeof runFiles>;
