// This folder turns ticks into runs. This file plans the next few seconds in memory, and commit.ts stores the plans.

import { schedulePlacement } from "../../model/cluster/placement.ts";
import type { StoredFreeze } from "../../model/freezes/freeze.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import type { Outlook } from "../../model/runs/next-action.ts";
import { inTeamTurns, type Rank } from "../../model/runs/order.ts";
import { BATCH, HORIZON_MS, LOOK_EVERY_MS, RESULT_WAIT_MS } from "../../model/runs/pace.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { type Plan, plan } from "../../model/ticks/plan.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { type DueCursor, dueCursors, isUnmoved, nextTickAfter } from "../../store/ticks/cursors.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Eligibility } from "../runs/eligibility.ts";

/** How soon a cursor that someone else had locked is read again. */
const RECHECK_MS = 50;
const MOST_CURSORS = 200_000;
const CHUNK = 500;
/** How long the instance whose turn it is has a tick to itself. */
const HEAD_START_MS = 40;
/** A schedule that catches up on every tick, and is this far behind, may have hundreds of runs to queue. */
const FAR_BEHIND_MS = 60_000;
const CATCH_UP_CHUNK = 50;
/** How many ticks can be put in a range in the time that it takes to store one run. */
const RANGED_PER_RUN = 32;

export interface Prepared {
  schedule: Schedule;
  /** As it was read. */
  cursor: DueCursor;
  /** The time that the plan was made for. It is never committed earlier. */
  at: number;
  plan: Plan;
  /** Those that the plan was made with. */
  freezes: readonly StoredFreeze[];
  /** It has waited once already for a result that might be on its way. */
  deferred: boolean;
  /** A later look found its schedule changed, and planned it again. */
  outdated: boolean;
}

/** What a commit made of a batch of plans. */
export interface CommittedTicks {
  /** How many of the plans were still good. */
  good: number;
  /** Good, but left for a moment: what they depend on may be about to change, as when a result is on its way. */
  deferred: Prepared[];
  /** Whether it looked at them before their tick, so that those it left need wait only for that. */
  early: boolean;
}

/** The plans for one moment. They are taken from the end. */
interface Due {
  plans: Prepared[];
  scripts: Set<string>;
  /** Whether any of them has a team or a priority, and whether they must then be put in order. */
  ranked: boolean;
  unsorted: boolean;
}

/** Plans the next few seconds in memory, so that at a tick only the commit is left. Nothing here is a promise. */
export class Lookahead {
  private readonly cluster: Cluster;
  private readonly eligibility: Eligibility;
  private readonly local: boolean;
  /** By the time at which to commit them; there are only ever a few such times. */
  private readonly plans = new Map<number, Due>();
  /** By schedule. These are planned a few at a time, when no tick is due, so they cost neither memory nor punctuality. */
  private readonly far_behind = new Map<number, DueCursor>();
  /** They are taken from the end. */
  private unplanned: DueCursor[] = [];
  /** The version at which a schedule's timing failed. */
  private readonly broken = new Map<number, number>();
  private looked_at = Number.NEGATIVE_INFINITY;
  /** The first tick that we know of and have not read. */
  private unread_at = Number.POSITIVE_INFINITY;

  /** `local` says that the ticks will start in this process, which likes to hear of their scripts beforehand. */
  constructor(cluster: Cluster, eligibility: Eligibility, local: boolean) {
    this.cluster = cluster;
    this.eligibility = eligibility;
    this.local = local;
  }

  /** When the first plan is to be committed. Infinity if there is none. */
  get tick_at(): number {
    return Math.min(...this.plans.keys());
  }

  /** The scripts of the plans for that moment. */
  get first_scripts(): string[] {
    return [...(this.plans.get(this.tick_at)?.scripts ?? [])];
  }

  get first_plans(): readonly Prepared[] {
    return this.plans.get(this.tick_at)?.plans ?? [];
  }

  /** How many plans are for that moment. It is 0 if they are ticks that wait a moment for another instance. */
  get first_count(): number {
    const { first_plans } = this;
    return first_plans[0]?.at === this.tick_at ? first_plans.length : 0;
  }

  get outlook(): Outlook {
    return {
      tick_at: this.tick_at,
      unread_at: this.unread_at,
      since_look_ms: this.cluster.store.clock.elapsed() - this.looked_at,
      planning: this.unplanned.length > 0,
      far_behind: this.far_behind.size > 0,
    };
  }

  cursorsChanged(): void {
    this.expect(this.cluster.store.clock.now());
  }

  /**
   * Plans a chunk of the cursors that it has read. If none is left, it reads those that fall due next. After an outage
   * there are many old ones, and the ticks of the present don't wait for those.
   */
  async look(): Promise<void> {
    if (this.unplanned.length === 0) return this.readCursors();
    const now = this.cluster.store.clock.now();
    const from = now - FAR_BEHIND_MS;
    const old_after_chunk = Number(this.unplanned.at(-CHUNK - 1)?.next_at) < from;
    const recent_would_wait = this.unread_at <= now || Number(this.unplanned[0]?.next_at) >= from;
    if (old_after_chunk && recent_would_wait) await this.readCursors(from);
    await this.planChunk();
  }

  /** Takes out plans that are due by `now`, and makes again those that have gone stale. Give their commit to `follow`. */
  takeDue(most: number, now = this.cluster.store.clock.now()): Prepared[] {
    const { freezes } = this.cluster.catalog;
    return this.take(now, most).flatMap((each) =>
      now <= each.plan.good_until && each.freezes === freezes
        ? each
        : (this.prepare(each.schedule, each.cursor, now) ?? []),
    );
  }

  /** Waits for the commit of plans that were taken out, and notes where their cursors are now. */
  async follow(batch: Prepared[], commit: Promise<CommittedTicks>): Promise<void> {
    const { clock } = this.cluster.store;
    const recheck_at = clock.now() + RECHECK_MS;
    try {
      const { good, deferred, early } = await commit;
      for (const each of batch) this.expect(each.plan.next_at);
      // A cursor that was locked may still be due.
      if (good < batch.length) this.expect(recheck_at);
      for (const each of deferred)
        if (early) this.put(each, each.at);
        else this.put({ ...each, deferred: true }, clock.now() + RESULT_WAIT_MS + RECHECK_MS);
    } catch (error) {
      this.expect(recheck_at);
      throw error;
    }
  }

  /** Notes that a cursor is, or may be, at this time. */
  private expect(at: number | null): void {
    if (at !== null && at < this.unread_at) this.unread_at = at;
  }

  /** At most one plan for each schedule: the earliest first, and those of one moment in the queue's order. */
  private take(due_by: number, limit: number): Prepared[] {
    const taken: Prepared[] = [];
    for (let at = this.tick_at; at <= due_by && taken.length < limit; at = this.tick_at) {
      const due = this.plans.get(at) as Due;
      if (due.unsorted) due.plans = inTeamTurns(due.plans, (each) => this.rankOf(each)).reverse();
      const { plans } = due;
      due.unsorted = false;
      taken.push(...plans.splice(taken.length - limit).reverse());
      if (plans.length === 0) this.plans.delete(at);
    }
    return taken.filter((each) => !each.outdated);
  }

  private put(prepared: Prepared, at: number): void {
    const due = this.plans.get(at) ?? { plans: [], scripts: new Set(), unsorted: false, ranked: false };
    this.plans.set(at, due);
    due.plans.push(prepared);
    due.scripts.add(prepared.schedule.definition.script_id);
    const { team, priority } = this.rankOf(prepared);
    due.ranked ||= team !== null || priority !== 0;
    due.unsorted = due.ranked;
  }

  /** Plans schedules that are far behind, until the plans hold about a batch of runs. */
  async takeCatchUps(): Promise<Prepared[]> {
    const { store } = this.cluster;
    const cursors: DueCursor[] = [];
    for (const cursor of this.far_behind.values()) if (cursors.push(cursor) === CATCH_UP_CHUNK) break;
    const schedules = await getSchedules(store, pluck(cursors, "schedule_id"));
    const taken: Prepared[] = [];
    let left = BATCH;
    for (const cursor of cursors) {
      if (left <= 0) break;
      this.far_behind.delete(cursor.schedule_id);
      const schedule = schedules.get(cursor.schedule_id);
      const prepared = schedule?.version === cursor.version ? this.prepare(schedule, cursor, store.clock.now()) : null;
      if (!prepared) continue;
      taken.push(prepared);
      left -= prepared.plan.runs.length + (prepared.plan.further?.due_ats.length ?? 0) / RANGED_PER_RUN;
    }
    return taken;
  }

  private rankOf({ schedule: { definition } }: Prepared): Rank {
    const priority = definition.priority ?? this.cluster.catalog.summary(definition.script_id)?.priority ?? 0;
    return { team: definition.team, priority };
  }

  /** Those from this time on are read again, and go first. The older ones stay as they were read. */
  private async readCursors(from = Number.MIN_SAFE_INTEGER): Promise<void> {
    const { store } = this.cluster;
    const { eligibility } = this;
    const now = store.clock.now();
    const older = this.unplanned.filter(({ next_at }) => next_at < from);
    // A look at only some cursors leaves the next whole one due.
    this.looked_at = store.clock.elapsed() - (older.length > 0 ? LOOK_EVERY_MS : 0);
    this.unread_at = Number.POSITIVE_INFINITY;
    const [cursors, beyond] = await Promise.all([
      dueCursors(store, { from, to: now + HORIZON_MS }, eligibility.lacking, MOST_CURSORS),
      nextTickAfter(store, now + HORIZON_MS),
    ]);
    this.expect(beyond);
    const current = [...this.plans.values()].flatMap((due) => due.plans).filter((each) => !each.outdated);
    const planned = indexBy(current, (each) => each.schedule.id);
    const fresh = cursors.reverse().filter((cursor) => {
      const { schedule_id, version } = cursor;
      if (isUnmoved(cursor, this.far_behind.get(schedule_id))) return false;
      this.far_behind.delete(schedule_id);
      const known = planned.get(schedule_id);
      if (isUnmoved(cursor, known?.cursor)) return false;
      if (known) known.outdated = true;
      return this.broken.get(schedule_id) !== version;
    });
    const moved = new Set(older.length > 0 ? pluck(cursors, "schedule_id") : []);
    this.unplanned = older.filter(({ schedule_id }) => !moved.has(schedule_id)).concat(fresh);
  }

  private async planChunk(): Promise<void> {
    const { store } = this.cluster;
    const { eligibility } = this;
    const cursors = this.unplanned.splice(-CHUNK);
    const schedules = await getSchedules(store, pluck(cursors, "schedule_id"));
    const now = store.clock.now();
    for (const cursor of cursors) {
      const { schedule_id, version, next_at } = cursor;
      const schedule = schedules.get(schedule_id);
      if (schedule?.version !== version) continue;
      const placement = schedulePlacement(schedule);
      if (!eligibility.allows(schedule.definition.script_id, placement)) continue;
      if (schedule.definition.missed_policy === "all" && next_at < now - FAR_BEHIND_MS) {
        this.far_behind.set(schedule_id, cursor);
        continue;
      }
      const prepared = this.prepare(schedule, cursor, Math.max(now, next_at));
      if (!prepared) continue;
      if (this.local) this.cluster.signals.emit("foreseen", schedule.definition.script_id);
      const yields = next_at + HEAD_START_MS > now && !this.isOurs(prepared, placement);
      this.put(prepared, yields ? next_at + HEAD_START_MS : prepared.at);
    }
  }

  /** One broken schedule harms no other. */
  private prepare(schedule: Schedule, cursor: DueCursor, at: number): Prepared | null {
    const { freezes } = this.cluster.catalog;
    try {
      const planned = plan(schedule, cursor.next_at, at, freezes);
      return { schedule, cursor, at, plan: planned, freezes, deferred: false, outdated: false };
    } catch (error) {
      this.broken.set(schedule.id, schedule.version);
      this.cluster.signals.emit("failure", `planner of "${schedule.definition.name}"`, error);
      return null;
    }
  }

  /** Shares ticks out by a hash. Otherwise the instance nearest the database would win them all. */
  private isOurs({ schedule, cursor }: Prepared, placement: string | null): boolean {
    const { catalog } = this.cluster;
    if (catalog.offers.size < 2) return true;
    const hash = Math.imul(schedule.id ^ Math.imul(cursor.next_at / 1000, 0x85ebca6b), 0x9e3779b1) >>> 16;
    return this.eligibility.isChosen(schedule.definition.script_id, placement, hash);
  }
}
