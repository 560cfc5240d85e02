import { setTimeout as sleep } from "node:timers/promises";
import { createScheduler } from "../../dist/index.js";
import { cpuOf, cpuPercent } from "../cpu.ts";
import { now, residentMb } from "../measure.ts";
import { addSchedules } from "../seed.ts";
import { startServer } from "../server.ts";
import type { Setup } from "../systems/system.ts";

const REGIONS = ["DE-BE", "DE-BY", "FR", "GB-ENG", "US", "ES", "AT", "PL", "IT", "NL"];

async function addSchedulesOnCalendars(database: string, count: number): Promise<void> {
  const scheduler = await createScheduler({ database });
  for (const holidays of REGIONS) await scheduler.calendars.create({ id: holidays, holidays, days_off: ["12-24"] });
  await scheduler.stop();
  await addSchedules(database, count, [], REGIONS);
}

/** As `waiting`, with every schedule on one of ten calendars. */
export async function waitingOnCalendars({ database, count }: Setup) {
  await addSchedulesOnCalendars(database, count);
  const server = await startServer(database);
  await sleep(5000);
  return { cpu: await cpuPercent(cpuOf(server.pid), 20), rss_mb: residentMb(server.pid) };
}

/** How late a schedule that ticks each second gets while a calendar with a tenth of all schedules is edited. */
export async function calendarEdit({ database, count }: Setup) {
  await addSchedulesOnCalendars(database, count);
  const scheduler = await createScheduler({ database });
  const lateness: number[] = [];
  scheduler.script("job", ({ due_at }) => void lateness.push(now() - Date.parse(due_at)));
  await scheduler.start();
  await scheduler.schedule({ key: "job", script_id: "job", every: "1s" });

  const from = now();
  for (const day of ["12-27", "12-28", "12-29"]) await scheduler.calendars.update("FR", { days_off: [day] });
  const edit_seconds = (now() - from) / 3000;
  await sleep(1100);
  return { latest_ms: Math.max(...lateness), edit_seconds };
}
