import type { Dialect } from "../db.ts";

export const flows = ({ schema: s, int, name, serial }: Dialect["ddl"]): string[] => [
  `create table ${s}links (
    schedule_id ${int} not null, key ${name}, upstream ${name} not null, kind text not null,
    primary key (schedule_id, upstream))`,
  `create index links_down on ${s}links (upstream, kind)`,
  `create index links_up on ${s}links (key)`,
  `create table ${s}flow_members (
    id ${name} primary key, flow_id ${int} not null, schedule_id ${int} not null, run_id ${int}, watched ${int},
    cancelled ${int} not null, origin text not null, place text not null)`,
  `create index flow_members_flow on ${s}flow_members (flow_id, run_id)`,
  `create index flow_members_run on ${s}flow_members (run_id) where run_id is not null`,
  `create table ${s}flow_news (id ${serial}, run_id ${int} not null, flow_id ${int})`,
];
