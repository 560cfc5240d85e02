import type { Dialect } from "../db.ts";

export const access = ({ schema: s, int, name, serial }: Dialect["ddl"]): string[] => [
  `alter table ${s}sessions add column kind text not null default 'nobody'`,
  `alter table ${s}sessions add column not_after ${int}`,
  `alter table ${s}sessions add column admin_mark text`,
  `alter table ${s}sessions add column admin_lease text`,
  `update ${s}sessions set kind = 'user' where user_id is not null`,
  `update ${s}sessions set kind = 'token' where token_id is not null`,
  // Nothing says which admin token these came from, and it may have been replaced since.
  `delete from ${s}sessions where kind = 'nobody'`,

  `create table ${s}keyed_requests (id text primary key, fingerprint text not null, at ${int} not null, answer text)`,
  `create index keyed_requests_at on ${s}keyed_requests (at)`,

  `create table ${s}backfills (
    id ${serial}, schedule_id ${int} not null, first_due_at ${int} not null, last_due_at ${int} not null,
    first_run_id ${int} not null, last_run_id ${int} not null, created_at ${int} not null)`,

  `create table ${s}teams (name ${name} primary key, created_at ${int} not null)`,
  `alter table ${s}users add column teams text not null default '{}'`,
  `alter table ${s}users add column subject text`,
  `create unique index users_subject on ${s}users (subject)`,
  ...["tokens", "scripts", "schedules", "live_runs", "runs", "changes"].map(
    (table) => `alter table ${s}${table} add column team ${name}`,
  ),
  // These hold only what has a team, so they cost an installation without teams nothing.
  `create index schedules_team on ${s}schedules (team, sort_name, id) where team is not null`,
  `create index schedules_team_script on ${s}schedules (team, script_id, mode) where team is not null`,
  `create index live_runs_team on ${s}live_runs (team, status, due_at, id) where team is not null`,
  `create index runs_team on ${s}runs (team, due_at, id) where team is not null`,
  `create index runs_team_status on ${s}runs (team, status, due_at, id) where team is not null and status <> 'success'`,
  `create index changes_team on ${s}changes (team, id) where team is not null`,
  `create table ${s}team_run_stats (
    team ${name} not null, bucket ${int} not null, status text not null, salt ${int} not null, runs ${int} not null,
    started ${int} not null, lateness_sum ${int} not null, lateness_max ${int} not null,
    primary key (team, bucket, status, salt))`,
  `create index team_run_stats_bucket on ${s}team_run_stats (bucket)`,
];
