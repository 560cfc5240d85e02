import { isAnswering, type Lease } from "../../model/cluster/instance.ts";
import { readPlacement } from "../../model/cluster/placement.ts";
import { pluck } from "../../model/lists.ts";
import type { Lane } from "../../model/runs/lanes.ts";
import type { Tx } from "../../store/db.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { Claim, type Claimant, type Room } from "../runs/claim.ts";
import { Eligibility } from "../runs/eligibility.ts";
import { Planner } from "../ticks/planner.ts";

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

/** Turns the ticks that agents can run into queued runs, which they then claim. With no agent it does nothing. */
export class AgentTicks implements Claimant {
  readonly cluster: Cluster;
  readonly eligibility: AnyAgent;
  private readonly own: () => Lease;
  private planner: Planner | null = null;
  /** The agents that it last planned for. Null once the catalog has changed. */
  private served: string | null = null;

  /** `own` gives the lease of this process. */
  constructor(cluster: Cluster, own: () => Lease) {
    this.cluster = cluster;
    this.own = own;
    this.eligibility = new AnyAgent(cluster.catalog, own);
  }

  get lease(): Lease {
    return this.own();
  }

  reconsider(): void {
    this.served = null;
  }

  cursorsChanged(): void {
    this.planner?.cursorsChanged();
  }

  async pass(): Promise<number | null> {
    const { catalog, store, settings } = this.cluster;
    const now = store.clock.now();
    const agents = catalog.leases.filter((lease) => lease.agent_token_id !== null && isAnswering(lease, now));
    if (agents.length === 0 || !settings.scheduling) {
      this.planner = this.served = null;
      return null;
    }
    this.planner ??= new Planner(this, () => false);
    const { planner } = this;
    const served = pluck(agents, "token").join();
    if (served !== this.served) {
      this.served = served;
      this.eligibility.serve(agents);
      planner.cursorsChanged();
    }
    await planner.step();
    await planner.catchUp();
    return planner.dueAt();
  }

  /** The queue has room for any number, so a tick is never left for a freer instance. */
  room(lane: Lane): Room {
    return { lane, slots: 1000, ahead: 0 };
  }

  isQuick(): boolean {
    return false;
  }

  claim<T>({ lane }: Room, work: (tx: Tx, claim: Claim) => Promise<T>): Promise<T> {
    const nothing = (tx: Tx): Claim => new Claim(this, this.lease, { lane, slots: 0, ahead: 0 }, tx.now);
    return this.cluster.store.transaction((tx) => work(tx, nothing(tx)), briefly(this.cluster));
  }

  async flushResultsOf(): Promise<void> {}
}
