import { setTimeout as sleep } from "node:timers/promises";
import { holidayDataVersion } from "../../formats/calendars/holidays.ts";
import { readCalendar, yearAt } from "../../formats/calendars/read.ts";
import { SCHEDULER } from "../../model/access/access.ts";
import { calendarKey, isInPlace } from "../../model/calendars/calendar.ts";
import { TickwellError } from "../../model/errors.ts";
import { chunks } from "../../model/lists.ts";
import { oneAtATime } from "../../model/semaphore.ts";
import { recursor } from "../../model/ticks/cursor.ts";
import { usableTiming } from "../../model/ticks/plan.ts";
import {
  type CalendarHead,
  calendarHead,
  calendarHeads,
  endSpreading,
  findCalendar,
  removeCalendar,
  schedulesBehind,
  someUsing,
} from "../../store/calendars/calendars.ts";
import { getDates } from "../../store/calendars/dates.ts";
import type { Tx } from "../../store/db.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { revise } from "../schedules/revise.ts";
import { lockSchedules, type Revision } from "../schedules/revision.ts";
import { storeCalendar } from "./dates.ts";

/** On SQLite a batch holds up the whole process, so it must take a few milliseconds. */
const BATCH = 100;
const RETRY_MS = 1000;
const LONGEST_RETRY_MS = 60_000;

/** Gives locked schedules their calendar's present dates, and says how many must wait. */
async function spreadTo(cluster: Cluster, tx: Tx, id: string, schedule_ids: number[]): Promise<number> {
  const locked = await lockSchedules(tx, schedule_ids);
  const head = await calendarHead(tx, id);
  const days = head && (await getDates(tx, head.dates));
  const behind = locked.filter(({ schedule }) => {
    const { definition, state } = schedule;
    const uses = definition.calendar !== null && calendarKey(definition.calendar) === id;
    return uses && days && state.days?.id !== days.id && usableTiming(schedule);
  });
  const revisions = behind.flatMap((before): Revision | [] => {
    const { schedule, cursor } = before;
    const after = { ...schedule, state: { ...schedule.state, days } };
    // A tick that is already due was made by the old dates. Unless the new ones keep it, the planner takes it first.
    const is_due = cursor.next_at !== null && cursor.next_at <= tx.now;
    const waits = is_due && recursor(after, before, tx.now, []).cursor.next_at !== cursor.next_at;
    return waits ? [] : { before, after, action: "edit" };
  });
  await revise(cluster, tx, head?.spreading_by ?? SCHEDULER, revisions);
  return behind.length - revisions.length;
}

async function spreadAll(cluster: Cluster): Promise<boolean> {
  const { store } = cluster;
  let done = true;
  for (const { id, dates, spreading_by } of await calendarHeads(store)) {
    if (spreading_by === null) continue;
    let waiting = 0;
    for (const some of chunks(await schedulesBehind(store, id, dates), BATCH)) {
      const began = performance.now();
      waiting += await store.transaction((tx) => spreadTo(cluster, tx, id, some), briefly(cluster));
      // Resting as long as it has worked leaves the process and the database to the ticks.
      if (some.length === BATCH) await sleep(performance.now() - began);
    }
    if (waiting === 0) await endSpreading(store, id, dates);
    else done = false;
  }
  return done;
}

const inTurn = oneAtATime<Cluster["store"]>();

/** Takes changed dates to the schedules that use them, a few at a time. False if some are left for later. */
export function spreadCalendars(cluster: Cluster): Promise<boolean> {
  return inTurn(cluster.store, () => spreadAll(cluster));
}

/** An instance with older holiday data leaves a calendar as a newer one read it. */
function isOutdated({ read_in, holiday_data }: CalendarHead, now: number): boolean {
  const order = holiday_data === null ? 0 : holidayDataVersion().localeCompare(holiday_data, "en", { numeric: true });
  return order > 0 || (order === 0 && read_in < yearAt(now));
}

/** Reads calendars again in a new year and with new holiday data, and finishes a spreading that was left undone. */
export class CalendarUpkeep {
  private readonly cluster: Cluster;
  private due_at = 0;
  private retry_ms = RETRY_MS;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    cluster.catalog.onChange(() => {
      this.due_at = 0;
      this.retry_ms = RETRY_MS;
    });
  }

  async pass(): Promise<null> {
    const { store } = this.cluster;
    const now = store.clock.now();
    if (now < this.due_at) return null;
    // Set first, so that a change during this pass brings another.
    this.due_at = Date.UTC(yearAt(now) + 1, 0);
    let done = false;
    try {
      for (const head of await calendarHeads(store)) if (isOutdated(head, now)) await this.readAgain(head.id);
      done = await spreadCalendars(this.cluster);
    } finally {
      if (!done) this.due_at = Math.min(this.due_at, now + this.retry_ms);
      this.retry_ms = done ? RETRY_MS : Math.min(this.retry_ms * 2, LONGEST_RETRY_MS);
    }
    return null;
  }

  private async readAgain(id: string): Promise<void> {
    const { store, signals } = this.cluster;
    try {
      // Outside the transaction, which then finds the dates ready.
      await readCalendar((await findCalendar(store, id))?.definition ?? {}, store.clock.now());
    } catch (error) {
      if (!(error instanceof TickwellError)) throw error;
      return void signals.emit("notice", "warn", `The calendar "${id}" keeps its last good dates. ${error.message}`);
    }
    await store.transaction(async (tx) => {
      await tx.dialect.lockNames(tx, "definitions", [""]);
      const calendar = await findCalendar(tx, id);
      if (!calendar || !isOutdated(calendar, tx.now)) return;
      if (isInPlace(id) && (await someUsing(tx, id, 1)).length === 0) await removeCalendar(tx, id);
      else await storeCalendar(tx, SCHEDULER, calendar);
    });
  }
}
