// A worker executes runs. It holds a lease, has slots, and reports how each attempt went.
// It reaches the cluster only through a `Link`: nothing in this folder knows the database.

import { setTimeout as sleep } from "node:timers/promises";
import type { Executors } from "../executors/index.ts";
import type { Lease, Offer } from "../model/cluster/instance.ts";
import { isOutage } from "../model/errors.ts";
import { ownError } from "../model/runs/error-words.ts";
import type { Lane } from "../model/runs/lanes.ts";
import { lost } from "../model/runs/lifecycle.ts";
import { attemptKey, type Run } from "../model/runs/run.ts";
import type { Attempt } from "./attempt.ts";
import { Checks } from "./checks.ts";
import type { Keepers } from "./keeper/keepers.ts";
import type { Assignment, Link, Taker } from "./link.ts";
import { Loop } from "./loop.ts";
import { Membership } from "./membership.ts";
import { Outbox } from "./outbox.ts";
import { DISOWNED, Reconciler } from "./reconciler.ts";
import { Slots } from "./slots.ts";
import type { Surroundings } from "./surroundings.ts";

export interface WorkerOptions extends Surroundings {
  link: Link;
  executors: Executors;
  /** The scripts, connections and files that this process has. */
  offer(): Offer;
  /** Whether nobody could take its work over, so that its lease never lapses and a laptop may sleep. */
  alone: boolean;
  /** Given to a process that has a data folder, whose attempts may outlive it. */
  keepers?: (around: Surroundings, link: Link, outbox: Outbox) => Keepers;
}

const LEAVE_MS = 10_000;
const RECHECK_MS = 500;

export class Worker implements Taker {
  readonly membership: Membership;
  readonly slots: Slots;
  readonly outbox: Outbox;
  readonly checks: Checks;
  readonly keepers: Keepers | null;
  /** Set by `stop`: the runs that go on, by name, and the processes that have them. */
  left_running: { runs: string[]; pids: number[] } | null = null;
  /** Wake these when there may be something to claim, something new to offer, or a cancel. */
  readonly claiming: Loop;
  readonly heartbeat: Loop;
  readonly cancels: Loop;
  readonly loops: Loop[];
  private readonly options: WorkerOptions;
  /** From now on not even a claim that is under way starts anything. */
  private closed = false;
  private hurried = false;
  private lost_touch_at = Number.NEGATIVE_INFINITY;
  private readonly reconciler: Reconciler;

  constructor(options: WorkerOptions) {
    const { link, executors } = options;
    this.options = options;
    this.outbox = new Outbox(options, link, () => this.isStartingTicks());
    this.slots = new Slots(options, link, executors, this.outbox, {
      // A process that was frozen since the claim may have been given up for lost.
      mayStart: (run) => !this.closed && this.membership.valid && run.lease_token === this.lease.token,
      onFree: (run) => {
        if (this.reconciler.disowned.delete(run) || link.waiting) this.claiming.wake();
        else this.outbox.resume();
      },
    });
    this.reconciler = new Reconciler(options, this.slots, this.outbox);
    this.keepers = options.keepers?.(options, link, this.outbox) ?? null;
    this.slots.keepers = this.keepers;
    this.membership = new Membership(options, link, {
      alone: options.alone,
      offer: options.offer,
      running: () => this.slots.attempts.size,
      keepsJobs: () => this.keepers?.active === true,
      held: () => this.keepers && this.held(),
      compare: () => this.reconciler.compare(),
      deadlines: (stop_at, kill_at) => {
        executors.keepAlive(Math.max(0, kill_at - options.clock.elapsed()));
        this.keepers?.keepAlive(stop_at, kill_at);
      },
      abandon: () => {
        const ending = lost(ownError("lease_lapsed"));
        for (const attempt of this.slots.attempts.values()) if (!attempt.kept?.pinned) attempt.stop(ending);
      },
      resume: () => this.claiming.wake(),
    });
    const { membership } = this;
    this.claiming = new Loop(options, "planner", () => link.claim(this).finally(() => this.outbox.resume()));
    this.outbox.onRoom = this.claiming.wake;
    this.heartbeat = new Loop(
      options,
      "heartbeat",
      () => membership.beat(),
      () => membership.heartbeat_ms,
    );
    this.cancels = new Loop(options, "cancels", () => this.stopCancelled());
    this.checks = new Checks(options, link, executors, this);
    this.loops = [this.checks.loop, this.claiming, this.slots.clearing, this.outbox.loop, this.heartbeat, this.cancels];
    options.signals.on("failure", (_, error) => isOutage(error) && this.lostTouch());
  }

  get lease(): Lease {
    return this.membership.lease;
  }

  get open(): boolean {
    const held_back = this.closed || this.lease.draining_since !== null || this.reconciler.disowned.size > 0;
    return (
      this.membership.valid &&
      this.membership.in_touch &&
      this.options.settings.scheduling &&
      !held_back &&
      !this.keepers?.problem
    );
  }

  free(lane: Lane): number {
    return this.waitsForOutbox(lane) ? 0 : this.slots.free(lane);
  }

  isQuick(script_id: string): boolean {
    return this.slots.durations.usualMs(script_id) !== null;
  }

  isUntried(script_id: string): boolean {
    return this.slots.durations.isUntried(script_id);
  }

  warmUp(script_id: string): boolean {
    return this.keepers?.prepare(script_id) ?? true;
  }

  roomAhead(lane: Lane, script_ids: string[], in_crowd?: boolean): number {
    return this.waitsForOutbox(lane) ? 0 : this.slots.roomAhead(lane, script_ids, in_crowd);
  }

  claimedAhead(lane: Lane): number {
    return this.slots.claimedAhead(lane);
  }

  start(assignments: Assignment[]): void {
    this.slots.start(this.reconciler.startable(assignments));
  }

  /** It takes no new work until a heartbeat has compared its attempts with the database's. */
  lostTouch(): void {
    if (!this.membership.in_touch) return;
    this.membership.in_touch = false;
    const { clock } = this.options;
    // A full disk may take heartbeats and refuse claims. With no pause, each would set the other off for ever.
    if (clock.elapsed() - this.lost_touch_at < RECHECK_MS) clock.poll(RECHECK_MS, this.heartbeat.wake);
    else this.heartbeat.wake();
    this.lost_touch_at = clock.elapsed();
  }

  holds(run: Run): boolean {
    return this.slots.has(run) || this.outbox.has(run);
  }

  /** The keys of all the attempts that it `holds`. */
  held(): string[] {
    return [...this.slots.runs, ...this.outbox.runs].map(attemptKey);
  }

  /** The keys of the attempts that fill its slots, or wait for one. */
  executing(): string[] {
    return this.slots.runs.map(attemptKey);
  }

  /** Call before joining. `dead` are the leases of earlier processes here, and `stopped` is one that did not crash. */
  async takeOver(dead: string[], stopped?: string): Promise<void> {
    const found = (await this.keepers?.takeOver()) ?? [];
    this.membership.predecessors = { dead, stopped, unsure: this.keepers?.unsure && !this.options.alone };
    // A run's earlier attempt, which is over, must leave its slot before the later one takes it.
    for (const kept of found.sort((a, b) => Number(a.run.started_at) - Number(b.run.started_at))) {
      const earlier = this.slots.attempts.get(kept.run.id);
      earlier?.stop(DISOWNED);
      await earlier?.kept?.ended;
      this.slots.adopt(kept);
    }
    const running = this.keepers?.running ?? 0;
    if (running > 0)
      this.options.signals.emit("notice", "info", `Took over the runs that were still going: ${running}.`);
  }

  flushResultsOf(schedule_ids: number[]): Promise<void> {
    return this.outbox.flushFor(schedule_ids);
  }

  resumeResults(): void {
    this.outbox.resume();
  }

  /** The attempts that a stop waits for, and then ends. */
  toStop(keep: boolean): Attempt[] {
    return [...this.slots.attempts.values()].filter((attempt) => !(keep && !this.hurried && attempt.kept));
  }

  /**
   * Takes no new work, lets running work finish for `shutdown_seconds`, stops the rest, and gives up the lease. With
   * `keep`, attempts in keepers go on. `others` is what else in the process claims or writes under the lease.
   */
  async stop(keep: boolean, others?: { busy(): boolean; stop(): Promise<unknown> }): Promise<void> {
    const { slots, claiming, keepers } = this;
    const { settings, executors, signals } = this.options;
    // A claim that is under way may still start attempts, so each look warns them all.
    const running = (): boolean => {
      const attempts = this.toStop(keep);
      for (const attempt of attempts) attempt.warn();
      return attempts.length > 0;
    };
    settings.scheduling = false;
    this.heartbeat.wake();
    void claiming.stop();
    this.checks.stop();
    // Nothing here awaits the link, which may have gone silent.
    await this.waitWhile(() => running() || claiming.turning !== null || others?.busy(), settings.shutdown_seconds);
    this.closed = true;
    slots.handBack();
    for (const attempt of this.toStop(keep)) attempt.stop(lost(ownError("shut_down")));
    await this.waitWhile(running, settings.kill_grace_seconds + 1);
    const stubborn = this.toStop(keep);
    await Promise.all([executors.close(), stubborn.some((attempt) => attempt.kept) && keepers?.kill()]);
    slots.giveUp(stubborn);

    // If the cluster is away, the lease lapses and another process closes what is left.
    const left = this.leave(others?.stop()).catch((error) => signals.emit("failure", "shutdown", error));
    await Promise.race([left, sleep(LEAVE_MS, null, { ref: false })]);
    this.membership.retire();
    const runs = [...slots.attempts.values()].map(
      ({ run, schedule }) => `${schedule?.definition.name ?? run.script_id} #${run.id}`,
    );
    this.left_running = { runs, pids: keepers?.pids ?? [] };
    await keepers?.close();
  }

  /** Cuts the waiting in `stop` short, and keeps nothing. */
  hurry(): void {
    this.hurried = true;
  }

  private isStartingTicks(): boolean {
    const { waiting } = this.options.link;
    if (this.claimedAhead("ticks") > 0) return true;
    if (waiting === null || !this.open) return false;
    return (waiting === "ticks" && this.slots.free("ticks") > 0) || this.keepers?.burst.starting === true;
  }

  private waitsForOutbox(lane: Lane): boolean {
    return this.outbox.full && lane !== "ticks" && lane !== "alerts";
  }

  private async leave(others?: Promise<unknown>): Promise<void> {
    await Promise.all([others, ...this.loops.map((loop) => loop.stop())]);
    // A claim that was under way may have brought more runs that wait for a slot.
    this.slots.handBack();
    await this.outbox.drain();
    await this.checks.pass();
    if (this.lease.token) await this.options.link.leave(this.lease.token, this.held().length > 0);
  }

  private async waitWhile(busy: () => boolean | undefined, seconds: number): Promise<void> {
    const deadline = performance.now() + seconds * 1000;
    while (busy() && !this.hurried && performance.now() < deadline) await sleep(20);
  }

  private async stopCancelled(): Promise<null> {
    const { attempts } = this.slots;
    if (attempts.size > 0)
      for (const { id, stopping } of await this.options.link.cancelled(this.lease.token))
        attempts.get(id)?.stop({ status: "cancelled" }, stopping === "replace");
    return null;
  }
}
