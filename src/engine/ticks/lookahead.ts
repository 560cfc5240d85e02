import { schedulePlacement } from "../../model/cluster/placement.ts";
import type { StoredFreeze } from "../../model/freezes/freeze.ts";
import { indexBy, pluck } from "../../model/lists.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { type Plan, plan } from "../../model/ticks/plan.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { type DueCursor, dueCursors, nextTickAfter } from "../../store/ticks/cursors.ts";
import { earliest } from "../cluster/cluster.ts";
import type { Claimant } from "../runs/claim.ts";

const HORIZON_MS = 4000;
/** A little under the loop's poll, which may come early. */
const LOOK_MS = 900;
/** So close to a tick, a look would only make it late. */
const IMMINENT_MS = 200;
const MOST_CURSORS = 200_000;
const CHUNK = 500;
/** How long the instance whose turn it is has a tick to itself. */
const HEAD_START_MS = 40;
/** A schedule that catches up on every tick, and is this far behind, may have hundreds of runs to queue. */
const FAR_BEHIND_MS = 60_000;
const CATCH_UP_CHUNK = 100;

export interface Prepared {
  schedule: Schedule;
  cursor: number;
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

/** The plans for one moment. They are taken from the end. */
interface Due {
  plans: Prepared[];
  scripts: Set<string>;
  /** Whether any of them has a priority, and whether they must then be put in order. */
  ranked: boolean;
  unsorted: boolean;
}

/** Plans the next few seconds in memory, so that at a tick only the commit is left. Nothing here is a promise. */
export class Lookahead {
  private readonly claimant: Claimant;
  /** By the time at which to commit them; there are only ever a few such times. */
  private readonly plans = new Map<number, Due>();
  /** By schedule. These are planned a few at a time, when no tick is due, so they cost neither memory nor punctuality. */
  private readonly far_behind = new Map<number, DueCursor>();
  /** Latest first. */
  private unplanned: DueCursor[] = [];
  /** The version at which a schedule's timing failed. */
  private readonly broken = new Map<number, number>();
  private looked_at = Number.NEGATIVE_INFINITY;
  /** The first tick that we know of and have not read. */
  private unread_at: number | null = null;

  constructor(claimant: Claimant) {
    this.claimant = claimant;
  }

  /** When the first plan is to be committed. */
  get first_at(): number | null {
    return earliest(...this.plans.keys());
  }

  /** The scripts of the plans for that moment. */
  get first_scripts(): string[] {
    return [...(this.plans.get(this.first_at ?? 0)?.scripts ?? [])];
  }

  get catching_up(): boolean {
    return this.far_behind.size > 0;
  }

  /** Whether it has read cursors that it has yet to plan. Any of them may be due. */
  get planning(): boolean {
    return this.unplanned.length > 0;
  }

  /** When `step` next has something to do. */
  get due_at(): number | null {
    return this.planning ? 0 : this.unread_at;
  }

  /** Whether the next seconds' ticks need a step more than the plans at hand need committing. */
  get neglected(): boolean {
    return this.claimant.cluster.store.clock.elapsed() - this.looked_at > HORIZON_MS - LOOK_MS;
  }

  /** Says that a cursor is, or may be, at this time. */
  expect(at: number | null): void {
    if (at !== null && (this.unread_at === null || at < this.unread_at)) this.unread_at = at;
  }

  /** At most one plan for each schedule: the earliest first, and of one moment the highest priority first. */
  take(due_by: number, limit: number): Prepared[] {
    const taken: Prepared[] = [];
    for (let at = this.first_at; at !== null && at <= due_by && taken.length < limit; at = this.first_at) {
      const due = this.plans.get(at) as Due;
      const { plans } = due;
      if (due.unsorted) plans.sort((a, b) => this.priorityOf(a) - this.priorityOf(b));
      due.unsorted = false;
      taken.push(...plans.splice(taken.length - limit).reverse());
      if (plans.length === 0) this.plans.delete(at);
    }
    return taken.filter((each) => !each.outdated);
  }

  put(prepared: Prepared, at: number): void {
    const due = this.plans.get(at) ?? { plans: [], scripts: new Set(), unsorted: false, ranked: false };
    this.plans.set(at, due);
    due.plans.push(prepared);
    due.scripts.add(prepared.schedule.definition.script_id);
    due.ranked ||= this.priorityOf(prepared) !== 0;
    due.unsorted = due.ranked;
  }

  /** Plans schedules that are far behind, until the plans hold about this many runs. */
  async takeCatchUps(runs: number): Promise<Prepared[]> {
    const { store } = this.claimant.cluster;
    const cursors: DueCursor[] = [];
    for (const cursor of this.far_behind.values()) if (cursors.push(cursor) === CATCH_UP_CHUNK) break;
    const schedules = await getSchedules(store, pluck(cursors, "schedule_id"));
    const taken: Prepared[] = [];
    let left = runs;
    for (const { schedule_id, version, next_at } of cursors) {
      if (left <= 0) break;
      this.far_behind.delete(schedule_id);
      const schedule = schedules.get(schedule_id);
      const prepared = schedule?.version === version ? this.prepare(schedule, next_at, store.clock.now()) : null;
      if (prepared) taken.push(prepared);
      left -= prepared?.plan.runs.length ?? 0;
    }
    return taken;
  }

  private priorityOf({ schedule: { definition } }: Prepared): number {
    return definition.priority ?? this.claimant.cluster.catalog.summary(definition.script_id)?.priority ?? 0;
  }

  async step(): Promise<void> {
    const { clock } = this.claimant.cluster.store;
    if (this.planning) return this.planChunk();
    const now = clock.now();
    const unread = this.unread_at ?? Number.POSITIVE_INFINITY;
    const wanted = clock.elapsed() - this.looked_at >= LOOK_MS || unread <= now + LOOK_MS;
    const imminent = (this.first_at ?? Number.POSITIVE_INFINITY) < now + IMMINENT_MS;
    if (this.neglected || unread <= now || (wanted && !imminent)) await this.look(now);
  }

  private async look(now: number): Promise<void> {
    const { store } = this.claimant.cluster;
    const { eligibility } = this.claimant;
    this.looked_at = store.clock.elapsed();
    this.unread_at = null;
    const [cursors, beyond] = await Promise.all([
      dueCursors(store, now + HORIZON_MS, eligibility.lacking, MOST_CURSORS),
      nextTickAfter(store, now + HORIZON_MS),
    ]);
    this.expect(beyond);
    const current = [...this.plans.values()].flatMap((due) => due.plans).filter((each) => !each.outdated);
    const planned = indexBy(current, (each) => each.schedule.id);
    this.unplanned = cursors.reverse().filter(({ schedule_id, version, next_at }) => {
      const behind = this.far_behind.get(schedule_id);
      if (behind?.version === version && behind.next_at === next_at) return false;
      this.far_behind.delete(schedule_id);
      const known = planned.get(schedule_id);
      if (known?.schedule.version === version && known.cursor === next_at) return false;
      if (known) known.outdated = true;
      return this.broken.get(schedule_id) !== version;
    });
  }

  private async planChunk(): Promise<void> {
    const { store } = this.claimant.cluster;
    const { eligibility } = this.claimant;
    const cursors = this.unplanned.splice(-CHUNK);
    const schedules = await getSchedules(store, pluck(cursors, "schedule_id"));
    const now = store.clock.now();
    for (const { schedule_id, version, next_at } of cursors) {
      const schedule = schedules.get(schedule_id);
      if (schedule?.version !== version) continue;
      const placement = schedulePlacement(schedule);
      if (!eligibility.allows(schedule.definition.script_id, placement)) continue;
      if (schedule.definition.missed_policy === "all" && next_at < now - FAR_BEHIND_MS) {
        this.far_behind.set(schedule_id, { schedule_id, version, next_at });
        continue;
      }
      const prepared = this.prepare(schedule, next_at, Math.max(now, next_at));
      if (!prepared) continue;
      this.claimant.foresee?.(schedule.definition.script_id);
      const yields = next_at + HEAD_START_MS > now && !this.isOurs(prepared, placement);
      this.put(prepared, yields ? next_at + HEAD_START_MS : prepared.at);
    }
  }

  /** One broken schedule harms no other. */
  prepare(schedule: Schedule, cursor: number, at: number): Prepared | null {
    const { freezes } = this.claimant.cluster.catalog;
    try {
      return {
        schedule,
        cursor,
        at,
        plan: plan(schedule, cursor, at, freezes),
        freezes,
        deferred: false,
        outdated: false,
      };
    } catch (error) {
      this.broken.set(schedule.id, schedule.version);
      this.claimant.cluster.signals.emit("failure", `planner of "${schedule.definition.name}"`, error);
      return null;
    }
  }

  /** Shares ticks out by a hash. Otherwise the instance nearest the database would win them all. */
  private isOurs({ schedule, cursor }: Prepared, placement: string | null): boolean {
    const { catalog } = this.claimant.cluster;
    if (catalog.offers.size < 2) return true;
    const hash = Math.imul(schedule.id ^ Math.imul(cursor / 1000, 0x85ebca6b), 0x9e3779b1) >>> 16;
    return this.claimant.eligibility.isChosen(schedule.definition.script_id, placement, hash);
  }
}
