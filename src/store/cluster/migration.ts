import type { Dialect } from "../db.ts";

/** Agents, drains, and jobs that outlive their process. */
export const cluster = ({ schema: s, int, name }: Dialect["ddl"]): string[] => [
  `alter table ${s}leases add column agent_token_id ${int}`,
  `alter table ${s}leases add column team ${name}`,
  `alter table ${s}leases add column dedicated ${int} not null default 0`,
  `alter table ${s}leases add column keeps_jobs ${int} not null default 0`,
  `alter table ${s}leases add column draining_since ${int}`,
  `alter table ${s}leases add column left_at ${int}`,
  `alter table ${s}tokens add column agent text`,
];
