import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { createScheduler } from "../../dist/index.js";
import { countCpu } from "../cpu.ts";
import { range } from "../measure.ts";
import type { Setup } from "../systems/system.ts";

/** What a steady `count` ticks a second cost: CPU and write-ahead log for each tick, and space for each run and schedule. */
export async function sizing({ database, count, seconds = 70 }: Setup) {
  const scheduler = await createScheduler({ database });
  const admin = new pg.Pool({ connectionString: database });
  const ask = async (what: string): Promise<number> => Number((await admin.query(`select ${what} as n`)).rows[0].n);
  const bytesOf = (...tables: string[]): Promise<number> =>
    ask(tables.map((table) => `pg_total_relation_size('tickwell.${table}')`).join(" + "));
  const logged = (): Promise<number> => ask("pg_current_wal_lsn() - '0/0'");

  let ticks = 0;
  scheduler.script("job", async () => void ticks++);
  await scheduler.schedule(
    range(count).map((index) => ({ key: `s${index}`, script_id: "job", params: { index }, cron: "* * * * * *" })),
  );
  const schedule_bytes = (await bytesOf("schedules", "cursors", "changes")) / count;
  await scheduler.start();
  await sleep(5000);
  const [ticks_before, logged_before, cpu] = [ticks, await logged(), await countCpu(database)];
  await sleep(seconds * 1000);
  const [{ own_cpu_ms, database_cpu_ms }, counted] = [cpu(), ticks - ticks_before];
  if (counted < count * (seconds - 2)) throw new Error("Ticks were skipped.");
  return {
    own_us: (own_cpu_ms * 1000) / counted,
    database_us: (database_cpu_ms * 1000) / counted,
    wal_bytes: ((await logged()) - logged_before) / counted,
    run_bytes: (await bytesOf("runs")) / ticks,
    schedule_bytes,
  };
}
