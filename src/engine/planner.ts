import { SCHEDULER } from "../model/access.ts";
import { begin } from "../model/lifecycle.ts";
import { judgeOverlap, type Sibling } from "../model/overlap.ts";
import type { Run } from "../model/run.ts";
import type { Schedule } from "../model/schedule.ts";
import type { CursorMove, Tx } from "../store/db.ts";
import { type Arrival, admit, survey } from "./admit.ts";
import { type Claimant, type Claimed, earliestStart, hasExpired } from "./claim.ts";
import { earliest } from "./core.ts";
import { limitsOf } from "./holds.ts";
import { Lookahead, type Prepared } from "./lookahead.ts";
import { YIELD_MS } from "./recorder.ts";
import { lockSchedules, revise } from "./revise.ts";
import { saveEvents } from "./save.ts";

const BATCH = 1000;
const MOST_RUNS = 5000;
/** A full instance leaves a tick this long to one that has room. */
const PATIENCE_MS = 250;
/** With this many free slots, starting ticks a batch at a time beats queueing them, up to a point. */
const ROOMY = 32;
const ROOMY_PATIENCE_MS = 5000;
const RECHECK_MS = 50;

/** Turns ticks into runs, and starts those that it has slots for in the same commit. */
export class Planner {
  private readonly host: Claimant;
  private readonly ahead: Lookahead;

  constructor(host: Claimant) {
    this.host = host;
    this.ahead = new Lookahead(host);
  }

  cursorsChanged(): void {
    this.ahead.expect(this.host.core.store.clock.now());
  }

  /** When `step` next has something to do, with this many free slots. */
  dueAt(free: number): number | null {
    const { first_at, due_at } = this.ahead;
    return earliest(due_at, first_at !== null && free === 0 ? first_at + PATIENCE_MS : first_at);
  }

  /** Whether ticks are due and not yet committed. */
  get behind(): boolean {
    return (this.ahead.first_at ?? Number.POSITIVE_INFINITY) <= this.host.core.store.clock.now();
  }

  async step(free: number): Promise<void> {
    const { ahead } = this;
    const now = this.host.core.store.clock.now();
    const late = now - (ahead.first_at ?? Number.POSITIVE_INFINITY);
    const limit = late >= (free >= ROOMY ? ROOMY_PATIENCE_MS : PATIENCE_MS) ? BATCH : Math.min(free, BATCH);
    const due = late >= 0 && limit > 0;
    if (due) await this.commit(this.takeFresh(now, limit), free);
    if (!due || ahead.neglected) await ahead.step();
  }

  private takeFresh(now: number, limit: number): Prepared[] {
    let runs = 0;
    return this.ahead.take(now, limit).flatMap((taken) => {
      const each = now <= taken.plan.good_until ? taken : this.ahead.prepare(taken.schedule, taken.cursor, now);
      if (!each) return [];
      // After a long downtime each plan may hold hundreds of runs.
      if (runs >= MOST_RUNS) {
        this.ahead.put(each, each.at);
        return [];
      }
      runs += each.plan.runs.length;
      return each;
    });
  }

  private async commit(batch: Prepared[], free: number): Promise<void> {
    const { host, ahead } = this;
    const recheck_at = host.core.store.clock.now() + RECHECK_MS;
    let moved: Prepared[] = [];
    let deferred: Prepared[] = [];
    try {
      await host.claim(async (tx, lease) => {
        // Only the database's clock decides what is due.
        const due = batch.filter((each) => each.at <= tx.now);
        if (due.length === 0) return [];
        const [ids, known] = await Promise.all([
          tx.connection.moveCursors(due.map(forward)),
          survey(
            tx,
            due.map((each) => each.schedule.id),
            due.reduce((sum, each) => sum + each.plan.runs.length, 0),
          ),
        ]);
        const won = new Set(ids);
        moved = due.filter((each) => won.has(each.schedule.id));
        deferred = moved.filter((each) => this.mayBeOver(each, known.siblings.get(each.schedule.id)));
        if (deferred.length > 0) await tx.connection.moveCursors(deferred.map(back));
        const plans = deferred.length > 0 ? moved.filter((each) => !deferred.includes(each)) : moved;

        const claimed: Claimed[] = [];
        const arrivals = plans.flatMap(({ plan, schedule }): Arrival[] => plan.runs.map((run) => ({ run, schedule })));
        await admit(host.core, tx, arrivals, known, (run, schedule) => {
          if (claimed.length >= free || !this.startsAtOnce(run, schedule, tx.now)) return run;
          const begun = begin(run, lease.token, lease.name, tx.now);
          claimed.push({ run: begun, schedule });
          return begun;
        });
        await saveEvents(
          host.core,
          tx,
          plans.flatMap(({ plan }) => plan.missed ?? []),
        );
        await this.moveAnchors(
          tx,
          plans.filter(({ plan }) => plan.anchor !== null),
        );
        return claimed;
      });
    } catch (error) {
      ahead.expect(recheck_at);
      throw error;
    }
    for (const each of batch) ahead.expect(each.plan.next_at);
    // A row that was locked may still be due.
    if (moved.length < batch.length) ahead.expect(recheck_at);
    if (deferred.length > 0) await this.defer(deferred);
  }

  /** Whether the run in a tick's way may have ended, with its result not yet written. */
  private mayBeOver({ schedule, plan, deferred }: Prepared, siblings: Sibling[] | undefined): boolean {
    const [run] = plan.runs;
    if (!siblings || !run || deferred || judgeOverlap(run, schedule.definition, siblings).action === "accept")
      return false;
    return siblings.some((other) => other.status === "running" && !this.host.isRunning(other.id));
  }

  /** Our own results we can write now; another instance's take one flush. */
  private async defer(plans: Prepared[]): Promise<void> {
    const { catalog, store } = this.host.core;
    const at = store.clock.now() + (catalog.offers.size > 1 ? YIELD_MS + RECHECK_MS : 0);
    for (const each of plans) this.ahead.put({ ...each, deferred: true }, at);
    await this.host.flushResults();
  }

  /** Limits across the cluster are the dispatcher's to count. */
  private startsAtOnce(run: Run, schedule: Schedule, now: number): boolean {
    return (
      this.host.eligibility.allows(run.script_id, run.placement) &&
      limitsOf(this.host.core, run).length === 0 &&
      !hasExpired(run, now) &&
      earliestStart(run, schedule, now) === now
    );
  }

  private async moveAnchors(tx: Tx, plans: Prepared[]): Promise<void> {
    if (plans.length === 0) return;
    const locked = new Map(
      (
        await lockSchedules(
          tx,
          plans.map((each) => each.schedule.id),
        )
      ).map((each) => [each.schedule.id, each]),
    );
    const revisions = plans.map(({ schedule, plan, at }) => ({
      before: locked.get(schedule.id) ?? null,
      after: { ...schedule, state: { ...schedule.state, anchor: plan.anchor ?? undefined } },
      action: "edit" as const,
      at,
    }));
    await revise(this.host.core, tx, SCHEDULER, revisions);
  }
}

function forward({ schedule, cursor, plan, at }: Prepared): CursorMove {
  return { schedule_id: schedule.id, version: schedule.version, from: cursor, to: plan.next_at, settled_at: at };
}

function back({ schedule, cursor, plan }: Prepared): CursorMove {
  return {
    schedule_id: schedule.id,
    version: schedule.version,
    from: plan.next_at,
    to: cursor,
    settled_at: cursor - 1,
  };
}
