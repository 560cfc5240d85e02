// This folder has the schedule: how it is written (input.ts), how it is stored (this file), and its records of changes
// and events.

import type { Accounts, Kind, MissedPolicy, OnDayOff, PassedOver, QueryRow, WorkingDays } from "../../timing/index.ts";
import type { CalendarReference } from "../calendars/calendar.ts";
import type { Params } from "../fields.ts";
import { writeJson } from "../json.ts";
import type { RetryFields } from "../runs/retry.ts";
import { type CommandFields, commandFields, hasCommand, INLINE, type Script } from "../scripts/script.ts";
import type { WaitFor } from "../triggers/terms.ts";
import type { Approval } from "./approval.ts";
import type { WHENS } from "./defaults.ts";
import { SCHEDULE_DEFAULTS } from "./defaults.ts";
import type { Inputs } from "./inputs.ts";

export const OVERLAP_POLICIES = ["skip", "queue", "cancel_previous", "allow"] as const;
export type OverlapPolicy = (typeof OVERLAP_POLICIES)[number];

export type When = (typeof WHENS)[number];

export const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** A schedule as written, checked and with every default filled in. It is itself valid input. */
export interface ScheduleDefinition extends Required<RetryFields>, Partial<CommandFields> {
  key: string | null;
  name: string;
  team: string | null;
  script_id: string;
  kind: Kind;
  preset: Record<string, unknown>;
  timezone: string;
  timezone_city: string | null;
  window_start: string | null;
  window_end: string | null;
  calendar: CalendarReference | null;
  on_day_off: OnDayOff;
  jitter_seconds: number;
  missed_policy: MissedPolicy;
  missed_limit: number;
  grace_seconds: number | null;
  run_on_create: boolean;
  after: string[];
  when: When;
  needs: string[];
  wait_for: WaitFor | null;
  params: Params;
  inputs: Inputs;
  approval: Approval | null;
  comment: string | null;
  tags: string[];
  is_active: boolean;
  overlap_policy: OverlapPolicy;
  queue_limit: number;
  group: string | null;
  priority: number | null;
  partition: string | null;
  timeout_seconds: number | null;
  start_deadline_seconds: number | null;
  succeed_by: string | null;
  succeed_within_seconds: number | null;
  slow_after_seconds: number | null;
  external: boolean;
  instance: string | null;
  labels: string[];
  run_on: "one" | "each";
}

export interface Pause {
  by: string;
  at: number;
  until: number | null;
  note: string | null;
}

/** Where a schedule's definition comes from. */
export interface Origin {
  /** The served file that holds it. */
  source?: string;
  /** How its owner stores it, if not by serving a file. */
  via?: "apply" | "sync";
  /** Its key before the last `renamed_from`, so that a rollback finds it. */
  former_key?: string;
  /** The served set whose scripts/ folder it needs. An instance that serves another set must not run it. */
  scripts_of?: string;
  /** The crontab that it was imported from. */
  imported_from?: string;
}

export const NO_ORIGIN: Record<keyof Origin, undefined> = {
  source: undefined,
  via: undefined,
  former_key: undefined,
  scripts_of: undefined,
  imported_from: undefined,
};

/** The part of a schedule that nobody writes: it moves as things happen. */
export interface ScheduleState extends Origin {
  anchor?: number;
  /** The last good result of a `query` timing, and why the latest try failed. */
  rows?: QueryRow[];
  timing_error?: string;
  /** The dates of its calendar. Only their id is stored with the schedule. */
  days?: WorkingDays;
  /** What changes of its calendar did to its ticks. `since` is when this timing began, and `stopped_at` when it was stopped. */
  moves?: { since: number; accounts: Accounts; stopped_at?: number; stranded?: { first: number; at: number } };
  passed_over?: PassedOver[];
  pause?: Pause;
  /** Whether others name it in `after`, and in `needs`. */
  has_followers?: true;
  is_needed?: true;
  /** Since when its ticks and their deadlines have been as they are, if that is before its last change. */
  steady_since?: number;
  /** When it was last deleted, if it has come back since. */
  last_deleted_at?: number;
  /** How often its ping address or its webhook's address has been replaced. */
  ping_renewals?: number;
  /** The owner that it was adopted from, whose entry for it is now ignored. */
  adopted_from?: string;
}

export interface Schedule {
  id: number;
  uuid: string;
  version: number;
  definition: ScheduleDefinition;
  state: ScheduleState;
  /** The name of the set that owns it. */
  owner: string | null;
  created_at: number;
  updated_at: number;
  deleted_at: number | null;
}

export const COMMAND_FIELDS = commandFields.keyof().options;

/** The definition without the fields that only repeat a default: what is stored, and what `export` writes. */
export function withoutDefaults(definition: ScheduleDefinition): Partial<ScheduleDefinition> {
  const defaults: Record<string, unknown> = SCHEDULE_DEFAULTS;
  const isDefault = (field: string, value: unknown): boolean =>
    value === defaults[field] || (typeof value === "object" && writeJson(value) === writeJson(defaults[field]));
  return Object.fromEntries(Object.entries(definition).filter(([field, value]) => !isDefault(field, value)));
}

export function modeOf({ deleted_at, definition, state }: Schedule): "active" | "inactive" | "paused" | "deleted" {
  return deleted_at !== null ? "deleted" : !definition.is_active ? "inactive" : state.pause ? "paused" : "active";
}

/** Whether it makes ticks and new retries. */
export const isTicking = (schedule: Schedule): boolean => modeOf(schedule) === "active";

/** The script that a schedule's own `command` stands for, if it has one. */
export function inlineScript(schedule: Schedule | null): Script | undefined {
  const { definition } = schedule ?? {};
  if (!definition || !hasCommand(definition)) return undefined;
  const fields = Object.fromEntries(COMMAND_FIELDS.map((field) => [field, definition[field]]));
  return { ...fields, id: INLINE, team: definition.team, type: "shell" };
}
