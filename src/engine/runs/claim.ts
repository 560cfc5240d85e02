import type { Lease, Offer } from "../../model/cluster/instance.ts";
import { mayStart } from "../../model/gate/gate.ts";
import { type Lane, laneOf } from "../../model/runs/lanes.ts";
import { begin } from "../../model/runs/lifecycle.ts";
import { isLimited } from "../../model/runs/limits.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import type { Assignment } from "../../worker/link.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { assignment } from "./assignments.ts";
import type { Eligibility } from "./eligibility.ts";

/** How many runs of a lane one claim may take. */
export interface Room {
  lane: Lane;
  slots: number;
  /** So many more may be claimed ahead of the slots, if their scripts are quick. */
  ahead: number;
  /** For a crowd: its tick, before which the claim may not be committed. */
  at?: number;
}

/** The instance that runs are claimed for. */
export interface Claimant {
  readonly cluster: Cluster;
  readonly eligibility: Eligibility;
  readonly lease: Lease;
  /** Whether it still takes work. Only a claim that has waited for its tick asks. */
  readonly open?: boolean;
  /** Set if it is an agent. */
  readonly agent?: { offer: Offer | undefined };
  /** Whether runs of this script may be claimed ahead of its slots. A crowd can't wait for proof of that. */
  isQuick(script_id: string, in_crowd?: boolean): boolean;
  /** False while its runs would start late, for want of a process that this starts. An agent sees to that itself. */
  warmUp?(script_id: string): boolean;
}

/** The runs that one transaction takes for an instance. */
export class Claim {
  readonly claimed: Assignment[] = [];
  private readonly claimant: Claimant;
  private readonly lease: Lease;
  private readonly room: Room;
  private readonly now: number;

  constructor(claimant: Claimant, lease: Lease, room: Room, now: number) {
    this.claimant = claimant;
    this.lease = lease;
    this.room = room;
    this.now = now;
  }

  /** The lease whose results are all stored by now. An agent's may be on their way. */
  get token(): string | undefined {
    return this.claimant.agent ? undefined : this.lease.token;
  }

  /** Gives the run as it is to be stored. */
  take(waiting: Run, schedule: Schedule | null): Run {
    const run = begin(waiting, this.lease.token, this.lease.name, this.now);
    this.claimed.push(assignment(this.claimant.cluster, run, schedule));
    return run;
  }

  /**
   * Takes a new run that has passed the gate, if there is room, and so spares it the queue. Groups and scripts' limits
   * are left to the dispatcher, which has their locks.
   */
  offer(run: Run, schedule: Schedule | null): Run {
    const { claimant, room, now } = this;
    const beyond = this.claimed.length - room.slots;
    const startable =
      (beyond < 0 || (beyond < room.ahead && claimant.isQuick(run.script_id, room.at !== undefined))) &&
      run.status === "queued" &&
      mayStart(run, now) &&
      laneOf(run) === room.lane &&
      claimant.eligibility.allows(run.script_id, run.placement) &&
      run.group_name === null &&
      !isLimited(claimant.cluster.catalog.summary(run.script_id));
    return startable ? this.take(run, schedule) : run;
  }
}
