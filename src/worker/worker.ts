// A worker executes runs. It holds a lease, has slots, and reports how each attempt went.
// It reaches the cluster only through a `Link`: nothing in this folder knows the database.
import { setTimeout as sleep } from "node:timers/promises";
import type { Executors } from "../executors/index.ts";
import type { Lease, Offer } from "../model/cluster/instance.ts";
import { lost } from "../model/runs/lifecycle.ts";
import type { Lane, Run } from "../model/runs/run.ts";
import type { Assignment, Link, Taker } from "./link.ts";
import { Loop } from "./loop.ts";
import { Membership } from "./membership.ts";
import { Outbox } from "./outbox.ts";
import { Slots } from "./slots.ts";
import type { Surroundings } from "./surroundings.ts";

export interface WorkerOptions extends Surroundings {
  link: Link;
  executors: Executors;
  /** The scripts, connections and files that this process has. */
  offer(): Offer;
  /** Whether nobody could take its work over, so that its lease never lapses and a laptop may sleep. */
  alone: boolean;
}

export class Worker implements Taker {
  readonly membership: Membership;
  readonly slots: Slots;
  readonly outbox: Outbox;
  /** Wake these when there may be something to claim, something new to offer, or a cancel. */
  readonly claiming: Loop;
  readonly heartbeat: Loop;
  readonly cancels: Loop;
  readonly loops: Loop[];
  private readonly options: WorkerOptions;
  /** From now on not even a claim that is under way starts anything. */
  private closed = false;
  private hurried = false;

  constructor(options: WorkerOptions) {
    const { link, executors } = options;
    this.options = options;
    this.outbox = new Outbox(options, link, () => this.open && link.waiting === "ticks" && this.free("jobs") > 0);
    this.slots = new Slots(options, link, executors, this.outbox, (run) => {
      if (link.waiting || run.trigger === "alert") this.claiming.wake();
    });
    this.membership = new Membership(options, link, {
      alone: options.alone,
      offer: options.offer,
      running: () => this.slots.attempts.size,
      killAfter: (ms) => executors.keepAlive(ms),
      abandon: () => this.slots.stopAll(lost("Its instance could not renew its lease, and stopped its own work.")),
      resume: () => this.claiming.wake(),
    });
    const { membership } = this;
    this.claiming = new Loop(options, "planner", () => link.claim(this).finally(() => this.outbox.resume()));
    this.heartbeat = new Loop(
      options,
      "heartbeat",
      () => membership.beat(),
      () => membership.heartbeat_ms,
    );
    this.cancels = new Loop(options, "cancels", () => this.stopCancelled());
    this.loops = [this.claiming, this.outbox.loop, this.heartbeat, this.cancels];
  }

  get lease(): Lease {
    return this.membership.lease;
  }

  get open(): boolean {
    return this.membership.valid && this.options.settings.scheduling && !this.closed;
  }

  free(lane: Lane): number {
    return this.slots.free(lane);
  }

  start(assignments: Assignment[]): void {
    const { membership, slots, outbox } = this;
    for (const assignment of assignments) {
      const { run } = assignment;
      // A process that was frozen since the commit may have been given up for lost.
      if (!this.closed && membership.valid && run.owner === membership.lease.token) slots.start(assignment);
      else {
        const ending = lost("Its instance stopped, or lost its lease, before it could start.");
        outbox.add({ run, ending, at: this.options.clock.now() });
      }
    }
  }

  holds(run: Run): boolean {
    return this.slots.attempts.has(run.id) || this.outbox.has(run);
  }

  flushResultsOf(schedule_ids: number[]): Promise<void> {
    return this.outbox.flushFor(schedule_ids);
  }

  /**
   * Takes no new work, lets running work finish for `shutdown_seconds`, and stops the rest. `busy` says whether a claim
   * is under way outside the loop. Nothing here awaits the link, which may have gone silent.
   */
  async stopWork(busy: () => boolean): Promise<void> {
    const { slots, claiming } = this;
    const { settings } = this.options;
    settings.scheduling = false;
    this.heartbeat.wake();
    void claiming.stop();
    await this.waitWhile(
      () => slots.attempts.size > 0 || claiming.turning !== null || busy(),
      settings.shutdown_seconds,
    );
    this.closed = true;
    slots.stopAll(lost("Its instance was shut down before it finished."));
    await this.waitWhile(() => slots.attempts.size > 0, settings.kill_grace_seconds + 1);
  }

  /** Cuts the waiting in `stopWork` short. */
  hurry(): void {
    this.hurried = true;
  }

  private async waitWhile(busy: () => boolean, seconds: number): Promise<void> {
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
