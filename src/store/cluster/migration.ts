import type { Dialect } from "../db.ts";

/** Agents, drains, and jobs that outlive their process. */
export const cluster = ({ schema: s, int }: Dialect["ddl"]): string[] => [
  `alter table ${s}leases add column agent_token_id ${int}`,
  `alter table ${s}leases add column dedicated ${int} not null default 0`,
  `alter table ${s}leases add column keeps_jobs ${int} not null default 0`,
  `alter table ${s}leases add column draining_since ${int}`,
  `alter table ${s}leases add column left_at ${int}`,
  `create index live_runs_placed on ${s}live_runs (placement, script_id, ready_at)
    where placement is not null and ready_at is not null`,
];
