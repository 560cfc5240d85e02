import { z } from "zod";
import { teamName } from "../access/teams.ts";
import { scalarText, shortText } from "../fields.ts";
import { FORMATS } from "./file.ts";

const path = z.string().min(1).max(4096);

/** How files are read. Parsing a whole request with this leaves just these fields. */
export const readingOptions = z.object({
  format: z.enum(FORMATS).optional(),
  timezone: z.string().max(100).optional(),
  user: shortText.optional(),
  fallback_script: shortText.optional(),
  run_on_create: z.boolean().optional(),
  unconfined: z.boolean().optional().describe("Run systemd's timers without what confined them"),
  env: shortText.optional().describe("Which of the files' `environments` to use"),
  vars: z.record(shortText, scalarText).optional().describe("Values for variables, over those of the environment"),
});

/** Files as a client sends them, and how to read them. */
export const sentFiles = z.strictObject({
  content: z.string().optional().describe("One file"),
  encoding: z.literal("base64").optional().describe("Says that `content` is the file's bytes instead of its text"),
  paths: z.array(path).min(1).max(10_000).optional().describe("Instead of content: which of `files` to read"),
  files: z
    .record(path, z.string().nullable())
    .optional()
    .describe("The bytes of `paths` and of all that they include, in Base64, by path. A folder is null"),
  team: teamName.optional().describe("The team of what names none; default the sender's only team"),
  ...readingOptions.shape,
  instance: shortText.optional().describe("Where the jobs of a crontab or a timer are pinned in a cluster"),
});
export type SentFiles = z.output<typeof sentFiles>;

const dry_run = z.boolean().optional().describe("Only give the differences");
const expect = z
  .string()
  .max(100)
  .optional()
  .describe("A dry run's `fingerprint`. With other differences by now, it is a 409");

export const importRequest = sentFiles.extend({
  name: shortText.optional().describe("The name of the file in `content`: it gives the format, and a crontab's keys"),
  folder: path.startsWith("/").optional().describe("Where `paths` start, if the server has these files too"),
  host_timezone: z.string().max(100).optional().describe("The zone where the files name none; default the server's"),
  activate: z.boolean().optional(),
  take_over: z.boolean().optional().describe("Replace scripts that another file brought"),
  dry_run,
  expect,
});

export const syncOptions = z.strictObject({
  take_over: z.boolean().optional().describe("Claim what belongs to the console"),
  allow_removals: z.boolean().optional().describe("Let it remove everything, or more than half of ten or more"),
  note: z.string().max(1000).optional().describe("Why; it is recorded with each change"),
  commit: shortText.optional().describe("The revision that it comes from; recorded with each change"),
});
export type SyncOptions = z.input<typeof syncOptions>;

export const applyRequest = sentFiles.extend({
  name: shortText.optional().describe("The owner; default the file's own `name`"),
  path: path.optional().describe("The name of the file in `content`; default tickwell.yaml"),
  ...syncOptions.shape,
  dry_run,
  expect,
});
