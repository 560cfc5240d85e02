import type { Dialect } from "../db.ts";

export const secrets = ({ schema: s, int, name }: Dialect["ddl"]): string[] => [
  `create table ${s}secrets (
    name ${name} not null, team ${name}, sealed text not null, key_id text not null,
    set_by text not null, set_at ${int} not null, trusted ${int} not null)`,
  `create unique index secrets_name on ${s}secrets (name, coalesce(team, ''))`,
  `alter table ${s}schedules add column names_secrets ${int} not null default 0`,
  // SQL can't read templates, so this marks every command that might name a secret. `placeBySecrets` then reads them.
  `update ${s}schedules set names_secrets = 1 where script_id = 'inline' and definition like '%secrets%'`,
  `create index schedules_secrets on ${s}schedules (id) where names_secrets = 1`,
];
