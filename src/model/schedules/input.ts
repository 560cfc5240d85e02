import { z } from "zod";
import { text } from "../../language/text.ts";
import {
  DIALECTS,
  KINDS,
  MAX_RULE,
  MISSED_POLICIES,
  normalizeTiming,
  ON_DAY_OFF,
  parseDuration,
  refuseIfOnlyDaysOff,
  TimingError,
  type TimingSpec,
  type TimingState,
  zoneInRule,
} from "../../timing/index.ts";
import { teamName } from "../access/teams.ts";
import { checkDeadlines, deadlineFields } from "../alerts/deadlines.ts";
import { calendarReference } from "../calendars/calendar.ts";
import type { Settings } from "../cluster/settings.ts";
import { invalidField } from "../errors.ts";
import { checkExternal, externalScript } from "../external/check.ts";
import { givenParams, label, priority, seconds, shortText } from "../fields.ts";
import { checkFlowFields, flowFields } from "../flows/fields.ts";
import { withoutUndefined } from "../lists.ts";
import { checkRetry, policyName, retryFields } from "../runs/retry.ts";
import { checkCommand } from "../scripts/check.ts";
import { commandFields, EXTERNAL, hasCommand, INLINE } from "../scripts/script.ts";
import { checkWaitFor, waitFor } from "../triggers/wait-for.ts";
import { checkWebhook } from "../triggers/webhook.ts";
import { saying, validate } from "../validate.ts";
import { approvalField, checkApproval } from "./approval.ts";
import { scheduleDefaults, usualMissedPolicy, usualOverlap } from "./defaults.ts";
import { checkInputs, inputsField } from "./inputs.ts";
import { COMMAND_FIELDS, OVERLAP_POLICIES, type ScheduleDefinition, UUID } from "./schedule.ts";

// A schedule as people write it, and the checks that make a definition of it.

// A path takes an id, a UUID or a key, so a key may look like neither of the others.
const key = shortText.refine(
  (value) => !/^(\d+|\.\.?)$/.test(value) && !UUID.test(value),
  saying(text("A key can't be a number, a UUID or dots alone.", "Ключ не может быть числом, UUID или точками.")),
);

const FORMS = ["cron", "every", "rrule", "kind"] as const;

export const timingFields = z.strictObject({
  kind: z.enum(KINDS).optional(),
  preset: z.record(z.string(), z.unknown()).optional(),
  cron: z.string().max(1000).optional().describe("Short for kind: cron"),
  dialect: z.enum(DIALECTS).optional().describe("Whose rules `cron` follows; default unix"),
  every: z.string().max(30).optional().describe('Short for kind: interval, such as "90s", "5m", "2h" or "1d"'),
  rrule: z
    .string()
    .max(MAX_RULE)
    .optional()
    .describe('Short for kind: rrule, such as "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU"'),
  timezone: z.string().max(100).optional(),
  timezone_city: z.string().max(120).nullish(),
  window_start: z.string().max(10).nullish(),
  window_end: z.string().max(10).nullish(),
  calendar: calendarReference.nullish().describe("A calendar's id, or a calendar written in place"),
  on_day_off: z.enum(ON_DAY_OFF).optional().describe("What becomes of a tick on a day off; default skip"),
  jitter_seconds: seconds(0).optional(),
  missed_policy: z.enum(MISSED_POLICIES).optional(),
  missed_limit: z.int().min(1).max(1000).optional(),
  grace_seconds: seconds().nullish(),
});

export const scheduleInput = z.strictObject({
  key: key.nullish(),
  name: shortText.optional(),
  team: teamName.nullish(),
  script_id: shortText.optional(),
  external: z.boolean().optional().describe("In place of a script: the job runs elsewhere, and pings Tickwell"),
  ...commandFields.shape,
  ...timingFields.shape,
  ...flowFields.shape,
  wait_for: waitFor.nullish().describe("A check that must pass before a run starts"),
  run_on_create: z.boolean().optional(),
  params: givenParams.optional(),
  inputs: inputsField.optional().describe("The params that whoever may run it may give, each with a JSON Schema"),
  approval: approvalField.nullish().describe("Its runs wait until a second person approves them"),
  comment: z.string().max(10_000).nullish(),
  tags: z.array(shortText).max(50).optional(),
  is_active: z.boolean().optional(),
  overlap_policy: z.enum(OVERLAP_POLICIES).optional(),
  queue_limit: z.int().min(1).max(1000).optional(),
  group: shortText.nullish().describe("Runs of schedules in one group take turns"),
  priority: priority.nullish().describe("Higher starts first; default its script's, or 0"),
  partition: shortText.nullish().describe("A script's partitions, such as customers, take turns"),
  timeout_seconds: seconds().nullish(),
  start_deadline_seconds: seconds().nullish(),
  ...deadlineFields.shape,
  ...retryFields.shape,
  instance: shortText.nullish(),
  labels: z.array(label).max(50).optional(),
  run_on: z.enum(["one", "each"]).optional().describe("With `each`, every instance that has the labels gets a run"),
});
export type ScheduleInput = z.input<typeof scheduleInput>;

export interface ScheduleEnvironment {
  now: number;
  /** For a schedule that names no zone. */
  timezone: string;
  max_jitter_seconds?: number;
  /** Of the schedule being edited: whether a timing ever ticks can depend on it. */
  anchor?: number | "unknown";
}

/** Checks untrusted input, and throws an error that names the field. */
export function parseSchedule(input: unknown, environment: ScheduleEnvironment): ScheduleDefinition {
  const parsed = validate(scheduleInput, input);
  const follows = Boolean(parsed.after?.length) && FORMS.every((field) => parsed[field] === undefined);
  const timing = parseTiming(follows ? { ...parsed, kind: "after" } : parsed, environment);
  const { cron, dialect, every, rrule, ...fields } = parsed;
  const name = fields.name ?? fields.key;
  if (!name) throw invalidField("name", text("Give a name or a key.", "Укажите название или ключ."));
  const { max_jitter_seconds: most = Number.POSITIVE_INFINITY } = environment;
  if ((fields.jitter_seconds ?? 0) > most)
    throw invalidField(
      "jitter_seconds",
      text(`Expected at most ${most} (max_jitter_seconds).`, `Ожидается не больше ${most} (max_jitter_seconds).`),
    );
  if (fields.run_on === "each" && fields.instance)
    throw invalidField(
      "run_on",
      text(
        "A schedule that is pinned has one instance. Use labels.",
        "У привязанного расписания один экземпляр. Используйте labels.",
      ),
    );
  checkRetry(fields);
  if (hasCommand(fields)) checkCommand(fields);
  const overlap = usualOverlap({ kind: timing.kind, inputs: fields.inputs });
  const definition: ScheduleDefinition = Object.assign(scheduleDefaults(), overlap, withoutUndefined(fields), {
    name,
    script_id: scriptOf(fields),
    kind: timing.kind,
    preset: timing.preset,
    timezone: timing.timezone,
    window_start: timing.window_start ?? null,
    window_end: timing.window_end ?? null,
    missed_policy: fields.missed_policy ?? usualMissedPolicy(timing.kind),
    retry_policy: policyName(fields),
    approval: fields.approval || null,
  });
  checkFlowFields(definition);
  checkDeadlines(definition);
  checkExternal(definition);
  checkWebhook(definition);
  checkWaitFor(definition);
  checkInputs(definition);
  checkApproval(definition.approval);
  return definition;
}

function scriptOf(fields: z.output<typeof scheduleInput>): string {
  if (fields.external || fields.script_id === EXTERNAL) return externalScript(fields);
  const named = fields.script_id !== undefined && fields.script_id !== INLINE ? fields.script_id : null;
  if (hasCommand(fields)) {
    if (!named) return INLINE;
    const given = fields.command === undefined ? "image" : "command";
    throw invalidField(given, text(`Give script_id or ${given}, not both.`, `Укажите либо script_id, либо ${given}.`));
  }
  if (!named) throw invalidField("script_id", text("Give a script_id or a command.", "Укажите script_id или command."));
  const stray = COMMAND_FIELDS.find((field) => fields[field] !== undefined);
  if (stray) throw invalidField(stray, text("Applies only with command.", "Действует только вместе с command."));
  return named;
}

/** Expands the `cron`, `every` and `rrule` shorthands, and checks the timing. */
export function parseTiming(
  fields: z.output<typeof timingFields>,
  environment: Pick<ScheduleEnvironment, "now" | "timezone" | "anchor">,
): TimingSpec {
  const [form, extra] = FORMS.filter((field) => fields[field] !== undefined);
  if (!form)
    throw invalidField(
      "kind",
      text("Give cron, every, rrule, or kind with preset.", "Укажите cron, every, rrule или kind с preset."),
    );
  const clash = extra ?? (form !== "kind" && fields.preset ? "preset" : null);
  if (clash) throw invalidField(clash, text(`Can't be combined with ${form}.`, `Нельзя сочетать с ${form}.`));

  const { window_start, window_end, calendar, on_day_off } = fields;
  const kind = fields.kind ?? (form === "cron" || form === "rrule" ? form : "interval");
  const given: Record<string, unknown> =
    form === "kind" ? (fields.preset ?? {}) : form === "every" ? period(fields.every) : { [form]: fields[form] };
  const timezone = fields.timezone ?? zoneInRule(given.rrule) ?? environment.timezone;
  const { dialect } = fields;
  if (dialect && kind !== "cron")
    throw invalidField("dialect", text("Applies only with cron.", "Действует только вместе с cron."));
  const preset = dialect ? { ...given, dialect } : given;
  try {
    return normalizeTiming(
      { kind, preset, timezone, window_start, window_end, calendar, on_day_off },
      environment.now,
      environment.anchor,
    );
  } catch (error) {
    if (!(error instanceof TimingError)) throw error;
    throw invalidField(form !== "kind" && error.field.startsWith("preset") ? form : error.field, error.text);
  }
}

/** Refuses a timing that never ticks on a working day, which only its calendar's dates can tell. */
export function checkOnWorkingDays(timing: TimingSpec, state: TimingState, now: number): void {
  try {
    refuseIfOnlyDaysOff(timing, state, now);
  } catch (error) {
    throw error instanceof TimingError ? invalidField(error.field, error.text) : error;
  }
}

/** Over HTTP the long form must name its zone: the default would depend on which instance answers. */
export function requireZone(input: ScheduleInput, { timezone_is_set }: Settings): void {
  if (timezone_is_set || input?.kind === undefined || input.timezone !== undefined) return;
  if (["manual", "after", "webhook", "watch"].includes(input.kind)) return;
  throw invalidField(
    "timezone",
    text(
      'Give an IANA time zone such as "Europe/Berlin", or set `timezone` on the server.',
      "Укажите часовой пояс IANA, например «Europe/Moscow», или задайте настройку timezone на сервере.",
    ),
  );
}

function period(every = ""): Record<string, number> {
  const length = parseDuration(every);
  if (!length)
    throw invalidField(
      "every",
      text(
        `Expected a period such as "90s", "5m", "2h" or "1d", got "${every}".`,
        `Ожидается период вида «90s», «5m», «2h» или «1d», получено «${every}».`,
      ),
    );
  return length % 60 === 0 ? { every_minutes: length / 60 } : { every_seconds: length };
}
