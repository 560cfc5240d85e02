// This folder turns history into each schedule's totals for each day. Ticks do nothing for that: the days that are over
// are counted by whoever needs them next, which is the cleanup before it deletes, or a report.

import { setImmediate as breathe } from "node:timers/promises";
import { EVERYTHING } from "../../model/access/access.ts";
import { chunks, pluck } from "../../model/lists.ts";
import { dayOf, firstKeptDay, midnightOf, spanOfDay } from "../../model/report/days.ts";
import { oneAtATime } from "../../model/semaphore.ts";
import type { Tx } from "../../store/db.ts";
import { firstDueFrom, firstEventFrom } from "../../store/report/evidence.ts";
import {
  type ChangedTicks,
  deleteRecounts,
  RECENT_MS,
  recountsAfter,
  unfinishedTicks,
} from "../../store/report/recounts.ts";
import {
  moveTotalsState,
  replaceTallies,
  scheduleIdsAfter,
  type TotalsState,
  totalsState,
} from "../../store/report/totals.ts";
import { prunedBefore } from "../../store/runs/prune.ts";
import { nextTickAfter } from "../../store/ticks/cursors.ts";
import { briefly, type Cluster, earliest } from "../cluster/cluster.ts";
import { countDay } from "./counting.ts";

/** So many schedules' days take a few milliseconds to count and store. */
export const SCHEDULES_AT_ONCE = 100;
const NOTES_AT_ONCE = 2000;
/** A change that was too recent to be noted must have been committed by the time that its day is counted. */
const SETTLED_MS = RECENT_MS + 3_600_000;

const inTurn = oneAtATime<Cluster>();

/** Brings the totals of all days before `next_day` up to date. Callers in one process take turns, and so share the work. */
export const updateTotals = (cluster: Cluster, signal?: AbortSignal): Promise<TotalsState> =>
  inTurn(cluster, () => new Update(cluster, signal).run());

class Update {
  private readonly cluster: Cluster;
  private readonly signal: AbortSignal | undefined;

  constructor(cluster: Cluster, signal: AbortSignal | undefined) {
    this.cluster = cluster;
    this.signal = signal;
  }

  async run(): Promise<TotalsState> {
    const { store } = this.cluster;
    const now = store.clock.now();
    let state = await this.state();
    const [floor, goal] = [firstKeptDay(state.zone, now), dayOf(state.zone, now - SETTLED_MS)];
    while (state.next_day < goal) {
      const day = Math.min(goal - 1, await this.firstBusyDay(state.zone, Math.max(state.next_day, floor)));
      for (let after: number | undefined = 0; after !== undefined; ) {
        const ids = await scheduleIdsAfter(store, { scope: EVERYTHING }, after, SCHEDULES_AT_ONCE);
        await this.count(day, ids, ids.length < SCHEDULES_AT_ONCE ? day + 1 : day);
        after = ids[SCHEDULES_AT_ONCE - 1];
      }
      state = await this.state();
    }
    await this.countChanged(state, floor);
    return state;
  }

  /** The first day from this one on that has any history, or a tick that nobody has taken. */
  private async firstBusyDay(zone: string, day: number): Promise<number> {
    const [{ store }, { since, until }] = [this.cluster, spanOfDay(zone, day)];
    const due = await firstDueFrom(store, since);
    const first =
      due !== null && due < until
        ? due
        : earliest(due, await firstEventFrom(store, since), await nextTickAfter(store, 0));
    return first === null ? Number.POSITIVE_INFINITY : Math.max(day, dayOf(zone, first));
  }

  private async state(): Promise<TotalsState> {
    const { store, settings } = this.cluster;
    const stored = await totalsState(store);
    if (stored) return stored;
    const first = { zone: settings.timezone, next_day: 0, known_since: await prunedBefore(store), version: 0 };
    await this.write((tx) => moveTotalsState(tx, 0, first));
    return this.state();
  }

  /** Counts again the days in which a tick has changed, or has an unfinished run. */
  private async countChanged({ zone, next_day }: TotalsState, floor: number): Promise<void> {
    const { store } = this.cluster;
    const days = new Map<number, Set<number>>();
    const add = ({ schedule_id, first, last }: ChangedTicks): void => {
      const end = Math.min(dayOf(zone, last), next_day - 1);
      for (let day = Math.max(dayOf(zone, first), floor); day <= end; day++)
        days.set(day, (days.get(day) ?? new Set<number>()).add(schedule_id));
    };
    const until = midnightOf(zone, next_day);
    for (const ticks of await unfinishedTicks(store, until)) add(ticks);
    const done: number[] = [];
    for (let after: number | undefined = 0; after !== undefined; await breathe()) {
      const notes = await recountsAfter(store, after, NOTES_AT_ONCE);
      for (const note of notes) add(note);
      // A note about a later day stays, because someone may be counting that day from what they read before it.
      const counted = notes.filter(({ last }) => last < until);
      done.push(...pluck(counted, "id"));
      after = notes[NOTES_AT_ONCE - 1]?.id;
    }
    for (const [day, ids] of days) for (const some of chunks([...ids], SCHEDULES_AT_ONCE)) await this.count(day, some);
    for (const ids of chunks(done, NOTES_AT_ONCE)) await this.write((tx) => deleteRecounts(tx, ids));
  }

  /** With `next_day`, this is a day's first count, which another instance may have finished meanwhile. */
  private async count(day: number, ids: number[], next_day?: number): Promise<void> {
    for (let stored = false; !stored; ) {
      const state = await this.state();
      if (next_day !== undefined && state.next_day > day) return;
      const tallies = await countDay(this.cluster, ids, state.zone, day);
      stored = await this.write(async (tx) => {
        const next = { ...state, next_day: Math.max(state.next_day, next_day ?? 0) };
        if (!(await moveTotalsState(tx, state.version, next))) return false;
        await replaceTallies(tx, day, ids, tallies);
        return true;
      });
    }
  }

  private async write<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    const result = await this.cluster.store.transaction(work, briefly(this.cluster));
    await breathe();
    return result;
  }
}
