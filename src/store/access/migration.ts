import type { Dialect } from "../db.ts";

export const access = ({ schema: s, int, serial }: Dialect["ddl"]): string[] => [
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
];
