import type { Dialect } from "../db.ts";

export const secrets = ({ schema: s, int, name }: Dialect["ddl"]): string[] => [
  `create table ${s}secrets (
    name ${name} not null, team ${name}, sealed text not null, key_id text not null,
    set_by text not null, set_at ${int} not null, trusted ${int} not null)`,
  `create unique index secrets_name on ${s}secrets (name, coalesce(team, ''))`,
  `create index cursors_secrets on ${s}cursors (schedule_id, placement) where placement like '{"secrets":%'`,
];
