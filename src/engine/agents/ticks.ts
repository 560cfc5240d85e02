import { isAnswering, type Lease } from "../../model/cluster/instance.ts";
import { readPlacement, schedulePlacement } from "../../model/cluster/placement.ts";
import { partition, pluck } from "../../model/lists.ts";
import { type Action, nextAction } from "../../model/runs/next-action.ts";
import type { Tx } from "../../store/db.ts";
import { briefly, type Cluster, earliest } from "../cluster/cluster.ts";
import { Eligibility } from "../runs/eligibility.ts";
import { commitTicks } from "../ticks/commit.ts";
import { type CommittedTicks, Lookahead, type Prepared } from "../ticks/lookahead.ts";
import type { WaitingAgents } from "./waiting.ts";

/** An agent is called this long before its tick, so that its claim is here when the tick is committed. */
const CALL_AHEAD_MS = 30;
/** Each of them takes a transaction at that moment. Any others get their ticks through the queue. */
const MOST_CALLED = 8;

/** An agent whose claim waits for a tick. */
export interface Guest {
  readonly eligibility: Eligibility;
  /** Commits the ticks, and claims those that the agent can start. */
  takeTicks(batch: Prepared[]): Promise<CommittedTicks>;
}

const isFor = ({ eligibility }: Guest, { schedule }: Prepared): boolean =>
  eligibility.allows(schedule.definition.script_id, schedulePlacement(schedule));

/** Allows the work that at least one of the given agents may take. */
class AnyAgent extends Eligibility {
  private agents: Lease[] = [];

  serve(agents: Lease[]): void {
    this.forget();
    this.agents = agents;
    const unplaced = agents.map((agent) => this.catalog.unplacedScriptsOf(agent));
    this.lacking.unplaced = unplaced.includes(undefined)
      ? undefined
      : [...new Set(unplaced.flatMap((ids) => ids ?? []))];
  }

  override allows(script_id: string, placement: string | null): boolean {
    if (this.sharers(script_id, placement).some((lease) => this.isOwn(lease))) return true;
    const fits = (agent: Lease): boolean =>
      this.catalog.fitsPlacement(agent, readPlacement(placement), this.catalog.offers.get(agent.token));
    if (placement !== null && !this.lacking.placements.includes(placement) && !this.agents.some(fits))
      this.lacking.placements.push(placement);
    return false;
  }

  protected override isOwn({ token }: Lease): boolean {
    return this.agents.some((agent) => agent.token === token);
  }
}

/**
 * Turns the ticks that agents can run into runs. One whose agent is waiting for it is claimed by the same commit, and
 * the others are queued. With no agent it does nothing.
 */
export class AgentTicks {
  private readonly cluster: Cluster;
  private readonly eligibility: AnyAgent;
  private lookahead: Lookahead | null = null;
  /** The agents that it last planned for. Null once the catalog has changed. */
  private served: string | null = null;
  private readonly waiting: WaitingAgents;
  /** The last moment that agents were called for. */
  private called_for = 0;
  /** Each with the function that lets its claim go on after a commit. */
  private readonly guests = new Map<Guest, (commit?: Promise<unknown>) => void>();

  /** `own` gives the lease of this process. */
  constructor(cluster: Cluster, waiting: WaitingAgents, own: () => Lease) {
    this.waiting = waiting;
    this.cluster = cluster;
    this.eligibility = new AnyAgent(cluster.catalog, own);
  }

  reconsider(): void {
    this.served = null;
  }

  cursorsChanged(): void {
    this.lookahead?.cursorsChanged();
  }

  /** If a tick is about to come that the agent could take, this waits until it is committed. False if none is. */
  async meet(guest: Guest): Promise<boolean> {
    const { lookahead, guests } = this;
    const { clock } = this.cluster.store;
    if (!lookahead || lookahead.tick_at > clock.now() + CALL_AHEAD_MS) return false;
    if (!lookahead.first_plans.some((each) => isFor(guest, each))) return false;
    await new Promise((resolve) => {
      const leave = (commit?: Promise<unknown>): void => {
        guests.delete(guest);
        cancel();
        resolve(commit);
      };
      const cancel = clock.after(2 * CALL_AHEAD_MS, leave);
      guests.set(guest, leave);
    });
    return true;
  }

  async pass(): Promise<number | null> {
    const { catalog, store, settings } = this.cluster;
    const now = store.clock.now();
    const agents = catalog.leases.filter((lease) => lease.agent_token_id !== null && isAnswering(lease, now));
    if (agents.length === 0 || !settings.scheduling) {
      this.lookahead = this.served = null;
      return null;
    }
    this.lookahead ??= new Lookahead(this.cluster, this.eligibility, false);
    const { lookahead } = this;
    const served = pluck(agents, "token").join();
    if (served !== this.served) {
      this.served = served;
      this.eligibility.serve(agents);
      lookahead.cursorsChanged();
    }
    for (const done = new Set<Action["do"]>(); ; ) {
      const action = nextAction(
        { ...lookahead.outlook, now: store.clock.now(), crowd_at: Infinity, lanes: null },
        done,
      );
      done.add(action.do);
      if (action.do === "wait") return earliest(action.until, this.callAhead(lookahead));
      if (action.do === "look") await lookahead.look();
      else if (action.do === "commit") await this.commit(lookahead, lookahead.takeDue(action.most));
      else await this.commit(lookahead, await lookahead.takeCatchUps());
    }
  }

  /** Calls the agents for the next ticks, or gives the time at which to do so. */
  private callAhead({ tick_at, first_plans }: Lookahead): number | null {
    if (first_plans.length === 0 || tick_at === this.called_for) return null;
    if (this.cluster.store.clock.now() < tick_at - CALL_AHEAD_MS) return tick_at - CALL_AHEAD_MS;
    this.called_for = tick_at;
    // The plans are taken from the end.
    const ticks = first_plans.slice(-MOST_CALLED).map(({ schedule }) => ({
      script_id: schedule.definition.script_id,
      placement: schedulePlacement(schedule),
    }));
    this.waiting.callFor(ticks);
    return null;
  }

  private async commit(lookahead: Lookahead, batch: Prepared[]): Promise<void> {
    const commits: Promise<void>[] = [];
    let rest = batch;
    for (const [guest, leave] of this.guests) {
      const [own, others] = partition(rest, (each) => isFor(guest, each));
      rest = others;
      if (own.length === 0) {
        leave();
        continue;
      }
      const taken = guest.takeTicks(own);
      leave(taken);
      // The agent hears of a failure. If that commit went through all the same, this one finds the cursors moved.
      const committed = taken.catch(() => this.queue(own));
      commits.push(lookahead.follow(own, committed));
    }
    if (rest.length > 0) commits.push(lookahead.follow(rest, this.queue(rest)));
    await Promise.all(commits);
  }

  private async queue(batch: Prepared[]): Promise<CommittedTicks> {
    const { cluster } = this;
    // No tick may be dropped or kept for a freeze that another instance has just changed.
    await cluster.catalog.refresh();
    return cluster.store.transaction((tx: Tx) => commitTicks(cluster, tx, batch), briefly(cluster));
  }
}
