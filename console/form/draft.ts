import {
  SCHEDULE_DEFAULTS,
  STARTING_FIELDS,
  usualMissedPolicy,
  usualOverlap,
} from "../../src/model/schedules/defaults.ts";
import type { ScheduleView } from "../../src/model/views/schedules.ts";
import { hasTicks } from "../../src/timing/spec.ts";
import type { Json } from "../api/json.ts";
import { changedFields, type MergeRules } from "../api/merge.ts";
import { wallClock } from "../i18n/format.ts";
import { slugOf } from "../schedules/keys.ts";
import { INLINE } from "../scripts/label.ts";
import type { Form } from "../ui/form.tsx";
import { isEmpty } from "../ui/Value.tsx";

// A schedule as its form holds it. Each field that has a default on the server is in the draft by itself.

// The switch has a control of its own, and a copy should not run at once because its original did.
const { is_active, run_on_create, ...DEFAULTS } = SCHEDULE_DEFAULTS;

/** What goes with a schedule's own command. */
const AROUND_COMMAND = {
  shell: undefined,
  cwd: undefined,
  user: undefined,
  env: {},
  clean_env: undefined,
  expand_variables: undefined,
  stdin: undefined,
  success_exit_codes: undefined,
  skip_exit_codes: undefined,
  env_file: undefined,
  limits: undefined,
  image: undefined,
  entrypoint: undefined,
  volumes: undefined,
  network: undefined,
  pull: undefined,
  confined: undefined,
};

const BLANK = {
  ...DEFAULTS,
  ...AROUND_COMMAND,
  name: "",
  script_id: "",
  command: undefined,
  kind: "daily" as const,
  preset: { time: "09:00" },
  timezone: "",
  missed_policy: usualMissedPolicy("daily"),
};

export interface Draft extends Pick<ScheduleView, keyof typeof BLANK & keyof ScheduleView> {
  source: "script" | "command" | "url" | "external";
  url: string;
  method: string;
}

export interface PartProps {
  form: Form<Draft>;
}

export const NO_RETRY_DETAILS = {
  retry_on: null,
  retry_on_statuses: null,
  retry_backoff: null,
  retry_max_delay_seconds: null,
};

export const MERGING: MergeRules = {
  sets: [
    "tags",
    "after",
    "needs",
    "labels",
    "retry_on",
    "retry_on_statuses",
    "preset.weekdays",
    "preset.days",
    "preset.working_days",
  ],
  together: [
    ["kind", "preset"],
    ["retry_policy", "retry_limit", "retry_delay_seconds", ...Object.keys(NO_RETRY_DETAILS)],
  ],
};

export const blankDraft = (timezone: string, script_id = ""): Draft => ({
  ...BLANK,
  source: "script",
  url: "",
  method: "POST",
  timezone,
  script_id,
});

function onClockOf(at: string, zone: string): string {
  try {
    return wallClock(at, zone);
  } catch {
    // The server's zone rules can be newer than the browser's.
    return "";
  }
}

export function draftOf(schedule?: ScheduleView): Draft {
  const fields = Object.entries(schedule ?? {}).filter(([field]) => field in BLANK);
  const draft: Draft = { ...blankDraft(""), ...Object.fromEntries(fields) };
  // A period is one part of the form, whichever unit the server keeps it in.
  const { every_minutes, ...preset } = draft.preset;
  // A single time is edited as its zone's clock shows it, so that choosing another zone leaves it as typed.
  if (draft.kind === "once" && preset.at) preset.at = onClockOf(String(preset.at), draft.timezone);
  return {
    ...draft,
    source: draft.external ? "external" : draft.script_id === INLINE ? "command" : "script",
    preset: every_minutes ? { ...preset, every_seconds: Number(every_minutes) * 60 } : preset,
    retry_limit: draft.retry_policy === "never" ? 0 : draft.retry_limit,
  };
}

export function presetOf({ preset: { every_seconds, ...rest } }: Draft): Json {
  const minutes = Number(every_seconds) / 60;
  return minutes > 0 && Number.isInteger(minutes) ? { ...rest, every_minutes: minutes } : { ...rest, every_seconds };
}

/** The id of the script that a URL given in the form becomes. */
export const urlScriptId = (name: string): string => `http/${slugOf(name) ?? "call"}`;

/** The schedule as the API takes it. */
export function requestOf(draft: Draft): Json {
  const { source, url, method, script_id, command, ...fields } = draft;
  const request: Json = { ...fields, preset: presetOf(draft) };
  for (const [field, value] of Object.entries(request)) {
    if (field in AROUND_COMMAND) request[field] = source === "command" && !isEmpty(value) ? value : undefined;
    else if (value === "" && field !== "name" && field !== "timezone") request[field] = null;
  }
  // A field that the form has hidden sends nothing of what was typed in it.
  if (draft.missed_policy !== "all" || source === "external") request.missed_limit = DEFAULTS.missed_limit;
  if (draft.overlap_policy !== "queue" && draft.overlap_policy !== "allow")
    request.queue_limit = usualOverlap(draft).queue_limit;
  if (source === "external") {
    request.grace_seconds = null;
    const unused = Object.entries(DEFAULTS).filter(([field]) => STARTING_FIELDS.test(field));
    return { ...request, ...Object.fromEntries(unused), missed_policy: usualMissedPolicy(draft.kind), external: true };
  }
  // The draft keeps what was typed for another kind.
  if (draft.kind !== "after") Object.assign(request, { after: [], when: DEFAULTS.when });
  if (!hasTicks(draft)) request.needs = [];
  if (draft.kind === "watch")
    request.wait_for = draft.wait_for && { ...draft.wait_for, until: undefined, within_seconds: undefined };
  else if (!hasTicks(draft) && draft.kind !== "after") request.wait_for = null;
  // No retries is a policy of its own on the server, and one that takes no details.
  if (draft.retry_limit === 0)
    Object.assign(request, NO_RETRY_DETAILS, { retry_policy: "never", retry_limit: null, retry_delay_seconds: null });
  return {
    ...request,
    ...(source === "command" ? { command: command || (draft.image ? undefined : "") } : { script_id }),
  };
}

/** Sent outright, `last` would run a `once` at once if its time had passed. The form shows it only as the default. */
function withoutUsualPolicy(request: Json): Json {
  const { missed_policy, ...rest } = request;
  return request.kind === "once" && missed_policy === "last" ? rest : request;
}

/** A new schedule names only what differs from the defaults, so the server's own apply. */
export function creationOf(draft: Draft): Json {
  const fields = Object.entries(changedFields({ ...DEFAULTS, ...usualOverlap(draft) }, requestOf(draft)));
  return withoutUsualPolicy(Object.fromEntries(fields.filter(([, value]) => value !== null)));
}

/** A change of the kind or the inputs, with the overlap policy that is then usual, unless another has been chosen. */
export function withUsualOverlap(draft: Draft, change: Partial<Draft>): Partial<Draft> {
  const usual = usualOverlap(draft);
  const chosen = draft.overlap_policy !== usual.overlap_policy || draft.queue_limit !== usual.queue_limit;
  return chosen ? change : { ...change, ...usualOverlap({ ...draft, ...change }) };
}

/** A new kind, or new inputs, reset these on the server unless they come with it. */
export function completePatch(changed: Json, draft: Draft, stored: Json): Json {
  const { kind, missed_policy } = stored;
  const { overlap_policy, queue_limit } = requestOf(draft);
  const reset = usualOverlap(stored).overlap_policy !== usualOverlap(draft).overlap_policy;
  const patch: Json = reset ? { overlap_policy, queue_limit, ...changed } : changed;
  // With a new zone alone the server would keep the instant, and the form shows the reading of the clock.
  if (!patch.kind) return patch.timezone && draft.kind === "once" ? { preset: presetOf(draft), ...patch } : patch;
  const whole = { preset: presetOf(draft), missed_policy: draft.missed_policy, ...patch };
  return missed_policy === "last" || missed_policy === usualMissedPolicy(String(kind))
    ? withoutUsualPolicy(whole)
    : whole;
}
