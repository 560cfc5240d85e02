// One worker's claiming loop. `nextAction` says what to do, `Lookahead` has the plans for new ticks, and `Dispatcher`
// chooses among queued runs. Neither of those calls back: what they claim comes here, and goes on to the worker.

import type { Lease } from "../../model/cluster/instance.ts";
import { pluck } from "../../model/lists.ts";
import { LANES, type Lane, perLane } from "../../model/runs/lanes.ts";
import { isLimited } from "../../model/runs/limits.ts";
import { type Action, isImminent, nextAction, ticksGoFirst, type WorkState } from "../../model/runs/next-action.ts";
import { MOST_EARLY } from "../../model/runs/pace.ts";
import { lockLease } from "../../store/cluster/leases.ts";
import type { Tx } from "../../store/db.ts";
import { lockRunsUnderLease } from "../../store/runs/live.ts";
import { takeReservations } from "../../store/runs/reservations.ts";
import type { Link, Taker } from "../../worker/link.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { commitTicks } from "../ticks/commit.ts";
import { Crowds } from "../ticks/crowds.ts";
import { type CommittedTicks, Lookahead, type Prepared } from "../ticks/lookahead.ts";
import { assignmentsOf, completeAssignments } from "./assignments.ts";
import type { Claim, Claimant, Room } from "./claim.ts";
import { type Committed, claimIn, StaleClaim } from "./claim-transaction.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Eligibility } from "./eligibility.ts";

const FOR_TICKS: Action["do"][] = ["ticks", "commit", "look", "crowd"];

const NO_ROOM: Room = { lane: "ticks", slots: 0, ahead: 0 };

export class Claimer implements Claimant {
  readonly cluster: Cluster;
  readonly eligibility: Eligibility;
  waiting: Link["waiting"] = null;
  private readonly lookahead: Lookahead;
  private readonly crowds: Crowds;
  private readonly dispatcher: Dispatcher;
  /** Set by the first pass. Nothing is claimed before it. */
  private taker!: Taker;
  private token: string | null = null;
  /** A claim under this token failed, and may have been committed all the same. */
  private doubted: string | null = null;
  /** The claims that are under way, with the room that each may fill. */
  private readonly claims = new Map<Promise<unknown>, Room>();

  constructor(cluster: Cluster) {
    this.cluster = cluster;
    this.eligibility = new Eligibility(cluster.catalog, () => this.lease);
    this.lookahead = new Lookahead(cluster, this.eligibility, true);
    this.crowds = new Crowds(cluster);
    this.dispatcher = new Dispatcher(this);
  }

  get lease(): Lease {
    return this.taker.lease;
  }

  get tick_at(): number {
    return this.lookahead.tick_at;
  }

  /** The catalog may know of a drain before the worker's heartbeat does. */
  get open(): boolean {
    const own = this.cluster.catalog.leases.find(({ token }) => token === this.token);
    return this.taker.open && !own?.draining_since;
  }

  /** Whether a claim is under way. */
  get busy(): boolean {
    return this.claims.size > 0;
  }

  /** Whether a pass has something to do at once. */
  get unfinished(): boolean {
    return this.doubted !== null || this.waiting !== null;
  }

  queueChanged(): void {
    this.dispatcher.front.queueChanged();
  }

  limitsChanged(): void {
    this.dispatcher.front.limitsChanged();
  }

  cursorsChanged(): void {
    this.lookahead.cursorsChanged();
  }

  /** The scripts, the settings or the lease have changed. */
  reconsider(): void {
    this.eligibility.forget();
    this.dispatcher.endRest();
    this.queueChanged();
    this.limitsChanged();
    this.cursorsChanged();
  }

  /** Works through one round of actions. Gives the time of the next pass, if that is known. */
  async pass(taker: Taker): Promise<number | null> {
    const { lookahead, dispatcher } = this;
    this.taker = taker;
    if (this.token !== taker.lease.token) this.reconsider();
    this.token = taker.lease.token;
    try {
      if (this.doubted) await this.settleDoubt(this.doubted);
      this.waiting = "ticks";
      for (const done = new Set<Action["do"]>(); this.open; ) {
        await dispatcher.front.refresh();
        const rooms = perLane((lane) => this.room(lane));
        const action = nextAction(this.state(rooms), done);
        done.add(action.do);
        if (action.do === "wait") return action.until;
        // Results wait for ticks, but are stored alongside any other claim.
        this.waiting = FOR_TICKS.includes(action.do) ? "ticks" : "runs";
        if (this.waiting === "runs") taker.resumeResults();
        if (action.do === "look") await lookahead.look();
        else if (action.do === "commit") await this.startTicks(action.most, rooms.ticks);
        else if (action.do === "crowd") await this.startCrowd(rooms.ticks);
        else if (action.do === "catch_up") await this.commit(await lookahead.takeCatchUps(), NO_ROOM);
        else await this.handOver(rooms[action.do], dispatcher.claimNext(rooms[action.do]));
      }
      return null;
    } catch (error) {
      if (error instanceof StaleClaim) return 0;
      throw error;
    } finally {
      this.waiting = this.open ? this.whatWaits() : null;
    }
  }

  isQuick(script_id: string, in_crowd = false): boolean {
    const script = this.cluster.catalog.summary(script_id);
    const may_be = in_crowd && script?.type === "function" && this.taker.isUntried(script_id);
    return (may_be || this.taker.isQuick(script_id)) && !isLimited(script);
  }

  warmUp(script_id: string): boolean {
    return this.taker.warmUp(script_id);
  }

  /** A transaction that adds jobs. On an idle instance they start from its own commit, without a trip through the queue. */
  add<T>(count: number, work: (tx: Tx, claim?: Claim) => Promise<T>): Promise<T> {
    const { dispatcher } = this;
    const known = this.token !== null && !this.doubted && dispatcher.front.is_current;
    const idle = known && this.open && !dispatcher.hasBacklog("jobs") && count <= this.room("jobs").slots;
    if (!idle || ticksGoFirst(this.state(perLane((lane) => this.room(lane)))))
      return this.cluster.store.transaction(work);
    const room: Room = { lane: "jobs", slots: count, ahead: 0 };
    return this.handOver(room, claimIn(this, room, work)).catch((error) =>
      error instanceof StaleClaim ? this.cluster.store.transaction(work) : Promise.reject(error),
    );
  }

  /** Resolves once the claims that are under way have ended, well or badly. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.claims.keys());
  }

  private get now(): number {
    return this.cluster.store.clock.now();
  }

  private state(rooms: Record<Lane, Room>): WorkState {
    const lanes = perLane((lane) => ({
      ready_at: this.dispatcher.readyAt(lane),
      room: rooms[lane].slots + rooms[lane].ahead,
      claimed_ahead: this.taker.claimedAhead(lane),
    }));
    const { outlook, first_count } = this.lookahead;
    return { now: this.now, lanes, crowd_at: this.crowds.beginAt(outlook.tick_at, first_count), ...outlook };
  }

  private whatWaits(): Link["waiting"] {
    const { lookahead, dispatcher } = this;
    if (lookahead.tick_at <= this.now && !dispatcher.hasBacklog("ticks")) return "ticks";
    return LANES.some((lane) => dispatcher.hasBacklog(lane)) ? "runs" : null;
  }

  /** The room for what is due in a lane, less what the claims that are under way may fill. */
  private room(lane: Lane): Room {
    const quick = this.quickScripts(lane);
    let [slots, ahead] = [this.taker.free(lane), quick.length > 0 ? this.taker.roomAhead(lane, quick) : 0];
    for (const other of this.claims.values()) {
      if (other.lane === lane) slots -= other.slots;
      ahead -= other.ahead;
    }
    return { lane, slots: Math.max(0, slots), ahead: Math.max(0, ahead) };
  }

  /** The scripts that are due in a lane, as far as their runs may now be claimed ahead. */
  private quickScripts(lane: Lane): string[] {
    const { lookahead, dispatcher, now } = this;
    if (lane === "alerts" || (lane !== "ticks" && isImminent(lookahead.tick_at, now))) return [];
    if (dispatcher.hasBacklog(lane)) {
      // The queue's order allows no picking, so one slow script rules the others out too.
      const queued = pluck(dispatcher.front.dueLines(lane), "script_id");
      return queued.every((id) => this.isQuick(id)) ? queued : [];
    }
    return lane === "ticks" && lookahead.tick_at <= now ? lookahead.first_scripts.filter((id) => this.isQuick(id)) : [];
  }

  private startTicks(most: number, free: Room): Promise<void> {
    // New ticks may not start before older ones that wait in the queue.
    return this.commit(this.lookahead.takeDue(most), this.dispatcher.hasBacklog("ticks") ? NO_ROOM : free);
  }

  /** Those of its runs that there is no room for are queued, where any instance can take them. */
  private startCrowd({ slots }: Room): Promise<void> {
    const { tick_at: at, first_scripts } = this.lookahead;
    const quick = first_scripts.filter((id) => this.isQuick(id, true));
    const ahead = quick.length > 0 ? this.taker.roomAhead("ticks", quick, true) : 0;
    const room: Room = { lane: "ticks", slots, ahead, at };
    return this.commit(this.lookahead.takeDue(MOST_EARLY, at), room);
  }

  private async commit(batch: Prepared[], room: Room): Promise<void> {
    if (batch.length === 0) return;
    const store = (tx: Tx, claim: Claim): Promise<CommittedTicks> =>
      room.at === undefined ? commitTicks(this.cluster, tx, batch, claim) : this.crowds.store(tx, batch, claim);
    const commit = async (): Promise<CommittedTicks> => {
      // A run that is over here, and still `running` in the database, would look like an overlap.
      await this.taker.flushResultsOf(batch.map((each) => each.schedule.id));
      return this.handOver(room, claimIn(this, room, store));
    };
    await this.lookahead.follow(batch, commit());
  }

  /** Keeps the room free until the claim is committed, and then gives the worker its runs. */
  private async handOver<T>(room: Room, claiming: Promise<Committed<T>>): Promise<T> {
    const { token } = this.lease;
    this.claims.set(claiming, room);
    try {
      const { result, assignments } = await claiming;
      this.taker.start(assignments);
      return result;
    } catch (error) {
      if (!(error instanceof StaleClaim)) this.doubted = token;
      throw error;
    } finally {
      this.claims.delete(claiming);
    }
  }

  /**
   * A commit whose answer was lost may have claimed runs all the same. Locking the lease waits until that commit has
   * ended either way. Whatever the lease then owns, and the worker doesn't have, was never started.
   */
  private async settleDoubt(token: string): Promise<void> {
    const { cluster, taker } = this;
    // A claim that is committed and not yet handed over would look just the same.
    await this.settled();
    const orphans = await cluster.store.transaction(async (tx) => {
      await lockLease(tx, token, "update");
      // They are about to start with no mark raised.
      await takeReservations(tx, [token]);
      const runs = (await lockRunsUnderLease(tx, token)).filter((run) => !taker.holds(run));
      return completeAssignments(cluster, tx, await assignmentsOf(cluster, tx, runs));
    }, briefly(cluster));
    this.doubted = null;
    taker.start(orphans);
  }
}
