import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { INLINE } from "../scripts/label.ts";
import type { Form } from "../ui/form.tsx";
import { type Json, same } from "../ui/Value.tsx";

/** The schedule's own fields that the form holds, as a new schedule has them. */
const BLANK = {
  name: "",
  key: null,
  script_id: "",
  params: {},
  comment: null,
  tags: [],
  kind: "daily",
  preset: { time: "09:00" },
  timezone: "UTC",
  window_start: null,
  window_end: null,
  jitter_seconds: 0,
  missed_policy: "skip",
  missed_limit: 100,
  grace_seconds: null,
  overlap_policy: "skip",
  queue_limit: 10,
  instance: null,
  labels: [],
  timeout_seconds: null,
  start_deadline_seconds: null,
  retry_policy: "inherit",
  retry_limit: null,
  retry_delay_seconds: null,
  retry_on: null,
  retry_on_statuses: null,
  retry_backoff: null,
  retry_max_delay_seconds: null,
} satisfies Partial<ScheduleView>;

const FIELDS = Object.keys(BLANK) as (keyof typeof BLANK)[];

export interface Draft extends Pick<ScheduleView, Exclude<keyof typeof BLANK, "params"> | "command"> {
  /** Null while what is typed can't be read. */
  params: Json | null;
  source: "script" | "command" | "url";
  url: string;
  method: string;
}

export interface PartProps {
  form: Form<Draft>;
}

const NO_URL = { url: "", method: "POST" };

export const blankDraft = (timezone: string, script_id = ""): Draft => ({
  ...BLANK,
  ...NO_URL,
  source: "script",
  timezone,
  script_id,
});

export const draftOf = (schedule: ScheduleView): Draft => ({
  ...(Object.fromEntries(FIELDS.map((field) => [field, schedule[field]])) as Pick<Draft, keyof typeof BLANK>),
  ...NO_URL,
  source: schedule.script_id === INLINE ? "command" : "script",
  command: schedule.command,
});

/** The id of the script that a URL given in the form becomes. */
export const urlScriptId = (name: string): string =>
  `http/${
    name
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? "call"
  }`;

/** What the API is sent for a new schedule. */
export function requestOf({ source, url, method, script_id, command, ...fields }: Draft): Json {
  const what = {
    script: { script_id },
    command: { command: command ?? "" },
    url: { script_id: urlScriptId(fields.name) },
  };
  return Object.fromEntries([
    ...Object.entries(fields).map(([field, value]) => [
      field,
      value === "" && field !== "name" && field !== "timezone" ? null : value,
    ]),
    ...Object.entries(what[source]),
  ]);
}

/** Only what was changed, so that an edit overwrites nothing else. */
export function patchOf(before: Draft, after: Draft): Json {
  const old = requestOf(before);
  const changed = Object.entries(requestOf(after)).filter(([field, value]) => !same(old[field], value));
  // A new kind resets these two on the server unless they come with it.
  const { kind, preset, missed_policy } = after;
  return { ...(kind === before.kind ? {} : { preset, missed_policy }), ...Object.fromEntries(changed) };
}

export const NO_RETRY_DETAILS = {
  retry_on: null,
  retry_on_statuses: null,
  retry_backoff: null,
  retry_max_delay_seconds: null,
};
