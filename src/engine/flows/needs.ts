import { heldFor, mustWait, type Need, neededTick } from "../../model/flows/needs.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import { same } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import type { Db, Tx } from "../../store/db.ts";
import { linksFrom } from "../../store/flows/links.ts";
import { runOfTick, successFor } from "../../store/flows/needs.ts";
import { lockRunsOfSchedules } from "../../store/runs/live.ts";
import { findSchedule } from "../../store/schedules/schedules.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { saveRuns } from "../runs/save.ts";

// A tick is judged under its schedule's cursor lock: when it is made, and again after each end of a schedule that it
// needs. So a success that is committed while the tick is being made is seen by one of the two.

/** Looks each thing up once, however many ticks ask. */
export class Needs {
  private readonly db: Db;
  private readonly schedules = new Map<string, { own?: Schedule; first?: Schedule }>();
  private readonly known = new Map<string, Need>();

  constructor(db: Db) {
    this.db = db;
  }

  /** The run as it is to be stored. */
  async judge(run: Run, schedule: Schedule, now: number): Promise<Run> {
    const needs: Need[] = [];
    for (const key of schedule.definition.needs) needs.push(await this.of(key, run.due_at));
    return heldFor(run, schedule, needs, now);
  }

  async of(key: string, due_at: number): Promise<Need> {
    const need = this.known.get(`${due_at} ${key}`) ?? (await this.read(key, due_at));
    this.known.set(`${due_at} ${key}`, need);
    return need;
  }

  private async read(key: string, due_at: number): Promise<Need> {
    const found = this.schedules.get(key);
    const own = found?.own ?? (await findSchedule(this.db, key));
    const first = found?.first ?? (own && (await firstScheduleOf(this.db, own)));
    this.schedules.set(key, { own, first });
    if (!own || !first) return { key, tick: null };
    const tick = neededTick(first, due_at);
    const met_by = await successFor(this.db, own.id, tick ?? 0, due_at);
    if (met_by !== undefined || tick === null) return { key, tick, met_by };
    // A follower has no run while its flow's first is unfinished.
    return {
      key,
      tick,
      run_id: (await runOfTick(this.db, own.id, tick)) ?? (await runOfTick(this.db, first.id, tick)),
    };
  }
}

/** The schedule with which a follower's flows begin. Any other schedule is its own first. */
export async function firstScheduleOf(db: Db, schedule: Schedule): Promise<Schedule | undefined> {
  const [named] = schedule.definition.after;
  if (named === undefined) return schedule;
  const links = await linksFrom(db, [named], "up", "after");
  const followers = new Set(pluck(links, "key"));
  return findSchedule(db, links.find((link) => !followers.has(link.upstream))?.upstream ?? named);
}

/** Holds the new ticks whose needs are not met yet. */
export async function holdForNeeds(tx: Tx, arrivals: { run: Run; schedule: Schedule }[]): Promise<void> {
  const needs = new Needs(tx);
  for (const arrival of arrivals)
    if (mustWait(arrival.run, arrival.schedule)) arrival.run = await needs.judge(arrival.run, arrival.schedule, tx.now);
}

/** Judges the waiting ticks of locked schedules again. */
export async function reviewNeeds(cluster: Cluster, tx: Tx, schedules: Schedule[]): Promise<void> {
  if (schedules.length === 0) return;
  const [needs, byId] = [new Needs(tx), indexBy(schedules, (schedule): number | null => schedule.id)];
  const changed: Run[] = [];
  for (const run of await lockRunsOfSchedules(tx, pluck(schedules, "id"))) {
    if (run.hold?.kind !== "upstream") continue;
    const judged = await needs.judge(run, byId.get(run.schedule_id) as Schedule, tx.now);
    if (!same(judged, run)) changed.push(judged);
  }
  await saveRuns(cluster, tx, { changed });
}
