import type { Generated } from "kysely";
import type { PrincipalKind } from "../model/access/access.ts";
import type { StoredCalendar } from "../model/calendars/calendar.ts";
import type { Lease } from "../model/cluster/instance.ts";
import type { FlowLink } from "../model/flows/graph.ts";
import type { StoredFreeze } from "../model/freezes/freeze.ts";
import type { Breaker } from "../model/runs/breaker.ts";
import type { FileChunk, LogChunk, OfAttempt } from "../model/runs/log.ts";
import type { Run, Status } from "../model/runs/run.ts";
import type { Change } from "../model/schedules/change.ts";
import type { ScheduleEvent } from "../model/schedules/event.ts";
import type { SecretEntry } from "../model/secrets/secret.ts";
import type { Cursor } from "../model/ticks/cursor.ts";
import type { AlertTables } from "./alerts/tables.ts";

// Every column is a 64-bit integer or text, so that both engines hold and compare the same values.
// Instants are epoch milliseconds, flags are 0 or 1, and JSON is text.

type Flag = 0 | 1;
type Json = string;
type Id = { id: Generated<number> };

export interface ScheduleRow {
  id: number;
  uuid: string;
  version: number;
  definition: Json;
  state: Json;
  owner: string | null;
  created_at: number;
  updated_at: number;
  deleted_at: number | null;
  // The rest repeats the definition and state, for finding and sorting.
  key: string | null;
  team: string | null;
  sort_name: string;
  script_id: string;
  kind: string;
  mode: "active" | "inactive" | "paused" | "deleted";
  bad_timing: Flag;
  names_secrets: Flag;
  cadence: string | null;
  calendar: string | null;
  calendar_dates: string | null;
  tags: string;
  search: string;
  command_search: string;
}

type LiveOnly =
  "start_at" | "ready_at" | "hold" | "stopping" | "expires_at" | "lease_token" | "placement" | "serial" | "group_name";
/** These repeat a child's detail, for the indexes. */
type OfChild = Record<"parent_id" | "batch_id", number | null>;
export type RunRow = OfChild &
  Omit<Run, LiveOnly | "partition" | "detail"> & {
    partition_key: string | null;
    /** Repeats the detail. */
    dedupe_key: string | null;
    detail: Json | null;
  };
export type LiveRunRow = OfChild &
  Omit<Run, "ended_at" | "lease_token" | "serial" | "hold" | "partition" | "detail"> & {
    /** The run's `lease_token`. In every other table, `owner` names a set of definitions. */
    owner: string | null;
    partition_key: string | null;
    // These three repeat the rest, for the indexes. See runs/lines.ts.
    line: string | null;
    bucket: string | null;
    blocks_from: number;
    hold: string | null;
    serial: Flag;
    dedupe_key: string | null;
    detail: Json | null;
  };

type LeaseFlag = "scheduling" | "http" | "dedicated" | "keeps_jobs";

export interface Tables extends AlertTables {
  migrations: { version: number; breaking: Flag };
  meta: { key: string; value: string };
  counters: { name: string; value: number };
  leases: Omit<Lease, "labels" | LeaseFlag> & Record<LeaseFlag, Flag> & { labels: Json; offer: Json };
  scripts: {
    id: string;
    definition: Json;
    /** Repeats the definition. */
    team: string | null;
    owner: string | null;
    source: string | null;
    version: number;
    updated_at: number;
  };
  schedules: ScheduleRow;
  calendars: Omit<StoredCalendar, "definition"> & { definition: Json };
  calendar_dates: { id: string; dates: Json };
  freezes: Id & Omit<StoredFreeze, "id" | "tags"> & { tags: Json };
  cursors: Cursor;
  live_runs: LiveRunRow;
  /** `size` repeats the number of runs in `stretches`. */
  ranges: Record<"last_id" | "schedule_id" | "run_id" | "since" | "size", number> &
    Record<"template" | "stretches", Json>;
  runs: RunRow;
  /** Only of runs that have had more than one. */
  attempts: { run_id: number; number: number; attempt: Json };
  steps: { run_id: number; path: string; step: Json; output: Json };
  /** See runs/reservations.ts. */
  reservations: Record<"first_id" | "claimed_at" | "cleared", number> & {
    lease_token: string;
    run_ids: Json;
    boot: string | null;
  };
  /** Recent starts of scripts that have a rate limit. `total` counts this row and those before it. */
  starts: { script_id: string; at: number; count: number; total: number };
  run_stats: {
    bucket: number;
    status: Status;
    salt: number;
    runs: number;
    started: number;
    lateness_sum: number;
    lateness_max: number;
  };
  /** The same totals again, for the runs that have a team. */
  team_run_stats: Tables["run_stats"] & { team: string };
  /** See report/totals.ts. `day` is the number of a date since 1970. */
  day_totals: { schedule_id: number; day: number; figures: Json; ledger: Json };
  recounts: Id & Record<"schedule_id" | "first" | "last", number>;
  links: FlowLink;
  flow_members: Record<"flow_id" | "schedule_id", number> &
    Record<"run_id" | "watched", number | null> & { id: string; cancelled: Flag; origin: Run["trigger"]; place: Json };
  /** `flow_id` is null if only ticks wait for the run. A row that could not be acted on is left until `again_at`. */
  flow_news: Id & { run_id: number; flow_id: number | null; again_at: Generated<number> };
  /** `bytes` is the room that `packed` takes. */
  logs: LogChunk & { bytes?: number | null };
  files: OfAttempt & FileChunk & { bytes: number };
  /** What counts against `storage_limit`. Once it has been `cut`, its `bytes` go to 0. */
  storage: OfAttempt & { kind: "log" | "files"; bytes: number; cut: Flag };
  events: Id & Required<ScheduleEvent>;
  changes: Id & Omit<Required<Change>, "fields"> & { note: string | null; commit_id: string | null; fields: Json };
  breakers: Breaker;
  run_events: { run_id: number; event: Json };
  /** `id` is a hash of the schedule and the sender's id for the delivery. */
  deliveries: { id: string; at: number; answer: Json };
  turned_away: { schedule_id: number; latest: Json };
  checks: { schedule_id: number; line: string } & Record<"watch_at" | "broken_at", number | null> &
    Record<"under_way" | "last", Json | null>;
  alert_rules: Id & { rule: Json; owner: string | null; source: string | null };
  spells: { kind: string; subject: string; since: number; data: Json };
  file_versions: { owner: string; hash: string; applied_at: number; is_current: Flag };
  /** `sealed` is the encrypted value. */
  secrets: SecretEntry & { sealed: string };
  teams: { name: string; created_at: number };
  /** `role` is empty for none. `subject` is set for a company account: its issuer and its `sub`. */
  users: Id & {
    name: string;
    name_key: string;
    password_hash: string;
    role: string;
    teams: Json;
    subject: string | null;
    created_at: number;
  };
  roles: { name: string; permissions: Json };
  tokens: Id & {
    team: string | null;
    name: string;
    hash: string;
    permissions: Json;
    agent: Json | null;
    created_by: string;
    /** If a token made it: who made the first token of that chain. */
    first_maker: string | null;
    created_at: number;
    expires_at: number | null;
  };
  /** A link is exchanged for a session, once. */
  sessions: {
    hash: string;
    kind: PrincipalKind;
    is_link: Flag;
    user_id: number | null;
    token_id: number | null;
    expires_at: number;
    /** Of a link: when the session that made it ends. The session that it opens ends no later. */
    not_after: number | null;
    /** Of the admin token: a slow hash of it, and the lease of the process that was shown it. */
    admin_mark: string | null;
    admin_lease: string | null;
  };
  /** `answer` is encrypted, and null until the request has been answered. */
  keyed_requests: { id: string; fingerprint: string; at: number; answer: string | null };
  backfills: Id &
    Record<"schedule_id" | "first_due_at" | "last_due_at" | "first_run_id" | "last_run_id" | "created_at", number>;
}
