import type { Dialect } from "../db.ts";

/** The second migration's part for alerts and what needs attention. */
export const alerts = (ddl: Dialect["ddl"], engine: Dialect["engine"]): string[] => [
  ...delivery(ddl, engine),
  ...insight(ddl),
];

function delivery({ schema: s, int }: Dialect["ddl"], engine: Dialect["engine"]): string[] {
  const number = (...path: string[]): string =>
    engine === "sqlite" ? `data ->> '$.${path.join(".")}'` : `(data::json #>> '{${path}}')::bigint`;
  return [
    `create table ${s}alert_channels (
      name text primary key, spent_until ${int} not null, summary_at ${int},
      began ${int} not null, ended ${int} not null, details text not null)`,
    `insert into ${s}alert_channels
      select subject, ${number("spent_until")}, ${number("summary_at")},
        ${number("began", "count")}, ${number("ended", "count")}, '{}'
      from ${s}spells where kind = 'digest'`,
    `delete from ${s}spells where kind = 'digest'`,
    `create table ${s}alert_threads (thread text not null, run_id ${int} not null, primary key (thread, run_id))`,
    `create index alert_threads_run on ${s}alert_threads (run_id)`,
  ];
}

/** The indexes let lists and counts find their runs without walking the queue. */
function insight({ schema: s, int }: Dialect["ddl"]): string[] {
  const failed = "status in ('error', 'timeout')";
  const waiting = (name: string, columns: string, also = ""): string =>
    `create index live_runs_by_${name} on ${s}live_runs (${columns}, due_at, id) where status <> 'running' ${also}`;
  const latest = (column: string, among: string): string =>
    `(select ${column} from ${s}runs where runs.schedule_id = last_runs.schedule_id and ${among}
      order by runs.due_at desc, runs.id desc limit 1)`;
  const [started, succeeded] = ["attempt > 0", "runs.status || '' = 'success'"];
  return [
    waiting("status", "status"),
    waiting("script", "status, script_id"),
    waiting("schedule", "status, schedule_id", "and schedule_id is not null"),
    waiting("instance", "status, instance", "and instance is not null"),
    waiting("instance_script", "status, instance, script_id", "and instance is not null"),
    `create index live_runs_unstarted on ${s}live_runs (start_at)
      where trigger in ('schedule', 'catch_up') and attempt = 0 and ready_at is not null`,
    `create index runs_ended on ${s}runs (status, ended_at, id)`,
    `create index runs_failed_jobs on ${s}runs (script_id, ended_at, id) where ${failed} and schedule_id is null`,
    `create index runs_failed_backfills on ${s}runs (ended_at) where ${failed} and trigger = 'backfill'`,

    `alter table ${s}last_runs add column due_at ${int} not null default 0`,
    `alter table ${s}last_runs add column success_due_at ${int}`,
    `alter table ${s}last_runs add column succeeded_at ${int}`,
    `update ${s}last_runs set (run_id, status, duration_ms, due_at) =
      ${latest("id, runs.status, coalesce(ended_at - started_at, 0), runs.due_at", started)}
      where exists ${latest("id", started)}`,
    `update ${s}last_runs set (success_due_at, succeeded_at) = ${latest("runs.due_at, ended_at", succeeded)}`,

    `create table ${s}deadlines (
      schedule_id ${int} primary key, due_at ${int}, check_at ${int},
      late_due_at ${int}, late_since ${int}, slow_ms ${int})`,
    `create index deadlines_next on ${s}deadlines (check_at) where check_at is not null`,
    `create index deadlines_late on ${s}deadlines (late_due_at) where late_due_at is not null`,

    `create table ${s}misses (
      schedule_id ${int} primary key, due_at ${int} not null, last_due_at ${int} not null,
      count ${int} not null, reason text)`,
    `insert into ${s}misses select schedule_id, due_at, until, count, reason from ${s}events
      where id in (select max(id) from ${s}events where type = 'missed' group by schedule_id)`,
  ];
}
