// A server's side of agents. It plans their ticks, wakes them when there is work, and claims runs in their name.
// Nothing here must survive from one request to the next, so a load balancer may send each to any server.

import { LRUCache } from "lru-cache";
import type { Lease } from "../../model/cluster/instance.ts";
import type { Answers, Claimed, RequestOf } from "../../worker/agent/protocol.ts";
import type { Link } from "../../worker/link.ts";
import { Loop } from "../../worker/loop.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { AgentClaimer } from "./claimer.ts";
import { AgentTicks } from "./ticks.ts";
import { WaitingAgents } from "./waiting.ts";

export class Agents {
  readonly loops: Loop[];
  private readonly cluster: Cluster;
  private readonly link: Link;
  private readonly waiting: WaitingAgents;
  private readonly ticks: AgentTicks;
  private readonly waking: Loop;
  /**
   * One claimer for each agent's lease. It is kept between requests because it remembers which script and partition
   * went last.
   */
  private readonly claimers = new LRUCache<string, AgentClaimer>({ max: 2000 });
  private closed = false;

  /** `own` gives the lease of this process. */
  constructor(cluster: Cluster, link: Link, own: () => Lease) {
    const { catalog } = cluster;
    const around = { clock: cluster.store.clock, signals: cluster.signals };
    const waiting = new WaitingAgents(cluster);
    const ticks = new AgentTicks(cluster, waiting, own);
    const planning = new Loop(around, "agents' planner", () => ticks.pass());
    this.cluster = cluster;
    this.link = link;
    this.waiting = waiting;
    this.ticks = ticks;
    this.waking = new Loop(around, "agents", () => waiting.pass());
    this.loops = [planning, this.waking];

    const wake = (): void => void (waiting.empty || this.waking.wake());
    cluster.onHint("limits", () => waiting.limitsChanged());
    for (const hint of ["queue", "limits", "stop"] as const) cluster.onHint(hint, wake);
    cluster.onHint("cursors", () => {
      ticks.cursorsChanged();
      planning.wake();
    });
    catalog.onChange(() => {
      ticks.reconsider();
      planning.wake();
      wake();
    });
  }

  /** Whether this server has loaded its files, and has not begun to stop. */
  get open(): boolean {
    return this.waking.started && !this.closed;
  }

  wait(lease: Lease, request: RequestOf<"wait">, gone: AbortSignal): Promise<Answers["wait"]> {
    const answer = this.waiting.wait(lease, request, gone);
    if (this.closed) this.waiting.dismissAll();
    this.waking.wake();
    return answer;
  }

  claim(lease: Lease, request: RequestOf<"claim">): Promise<Claimed> {
    return this.claimerOf(lease).answer(lease, request);
  }

  check(lease: Lease, request: RequestOf<"check">): Promise<Answers["check"]> {
    return this.claimerOf(lease).check(lease, request);
  }

  private claimerOf(lease: Lease): AgentClaimer {
    const claimer = this.claimers.get(lease.token) ?? new AgentClaimer(this.cluster, this.link, this.ticks, lease);
    this.claimers.set(lease.token, claimer);
    return claimer;
  }

  /** Answers every open `wait`, so that the agents turn to another server. */
  close(): void {
    this.closed = true;
    this.waiting.dismissAll();
  }
}
