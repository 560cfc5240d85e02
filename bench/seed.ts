import { createScheduler } from "../dist/index.js";
import { openStore } from "../src/store/store.ts";
import { chunks, range } from "./measure.ts";

const MONTH_MS = 30 * 86_400_000;
const ZONES = ["Europe/Berlin", "Europe/Moscow", "America/New_York", "Asia/Tokyo", "UTC"];

/** Daily and weekly jobs, none of which is due in the next hours. */
export async function addSchedules(
  database: string,
  count: number,
  teams: string[] = [],
  calendars: string[] = [],
): Promise<void> {
  const scheduler = await createScheduler({ database });
  for (const some of chunks(range(count), 5000))
    await scheduler.schedule(
      some.map((index) => {
        const timezone = ZONES[index % ZONES.length];
        const hour = Number(
          new Date().toLocaleString("en-GB", { timeZone: timezone, hour: "2-digit", hourCycle: "h23" }),
        );
        return {
          key: `job-${index}`,
          name: `${index % 2 ? "Report" : "Отчёт"} for customer ${(index * 7919) % count}`,
          team: teams[index % teams.length],
          command: "true",
          cron: `${index % 60} ${(hour + 3 + (index % 19)) % 24} * * ${index % 11 ? "*" : 1}`,
          timezone,
          calendar: calendars[index % calendars.length],
          tags: [`team-${index % 50}`],
          params: { customer: index },
        };
      }),
    );
  await scheduler.stop();
}

/** A month of ended runs, one in fifty of them failed, spread over the first schedules. Straight SQL, for speed. */
export async function addHistory(database: string, count: number, schedules: number): Promise<void> {
  const store = await openStore(database);
  const postgres = store.dialect.engine === "postgres";
  const s = store.dialect.ddl.schema;
  const due = `(${Date.now() - MONTH_MS} + n * ${Math.floor(MONTH_MS / count)})`;
  const statements = [
    `with recursive numbers (n) as (select cast(1 as bigint) union all select n + 1 from numbers where n < ${count})
     insert into ${s}runs
       (id, salt, schedule_id, due_at, created_at, attempt, started_at, ended_at, script_id, trigger, status, instance, params, team)
     select n, 1, ${schedules ? `1 + n % ${schedules}` : "1000000 + n % 10000"}, ${due}, ${due}, 1, ${due} + 3, ${due} + n % 9973,
       'inline', 'schedule', case when n % 47 = 0 then 'error' else 'success' end,
       case when n < 1000 then 'retired' else 'node-' || n % 3 end, '{"customer":' || n % 100000 || '}',
       (select team from ${s}schedules where id = ${schedules ? `1 + n % ${schedules}` : 0})
     from numbers`,
    `insert into ${s}last_runs (schedule_id, run_id, duration_ms, status)
     select schedule_id, id, ended_at - started_at, status from ${s}runs where id > ${count - schedules}`,
    `insert into ${s}run_stats (bucket, status, salt, runs, started, lateness_sum, lateness_max)
     select ended_at / 900000 * 900000, status, 1, count(*), count(*), 3 * count(*), 3 from ${s}runs group by 1, 2`,
    `insert into ${s}team_run_stats (team, bucket, status, salt, runs, started, lateness_sum, lateness_max)
     select team, ended_at / 900000 * 900000, status, 1, count(*), count(*), 3 * count(*), 3 from ${s}runs
     where team is not null group by 1, 2, 3`,
    postgres
      ? `select setval('tickwell.run_ids', ${count})`
      : `update counters set value = ${count} where name = 'run'`,
  ];
  await store.transaction(async (tx) => {
    for (const statement of statements) await tx.connection.query(statement, []);
  }, 3_600_000 / 8);
  // What autovacuum would have done over the month.
  if (postgres) for (const statement of ["vacuum analyze", "checkpoint"]) await store.connection.query(statement, []);
  await store.driver.close();
}

/** A few lines for every ended run. */
export async function addLogs(database: string): Promise<void> {
  const store = await openStore(database);
  const s = store.dialect.ddl.schema;
  const log = "Copied 1,200 rows.\n".repeat(10);
  const insert = `insert into ${s}logs (run_id, attempt, started_at, position, size, text)
    select id, 1, started_at, 0, ${log.length}, '${log}' from ${s}runs`;
  await store.transaction((tx) => tx.connection.query(insert, []));
  await store.driver.close();
}
