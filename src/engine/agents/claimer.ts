import { dirname } from "node:path";
import { isLive, type Lease, takesWork } from "../../model/cluster/instance.ts";
import { partition } from "../../model/lists.ts";
import { freeSlots, LANES, type Lane, laneOf, perLane } from "../../model/runs/lanes.ts";
import { isCancelled } from "../../model/runs/lifecycle.ts";
import { attemptKey, type Run } from "../../model/runs/run.ts";
import { INLINE, type Script, scriptsUsedBy } from "../../model/scripts/script.ts";
import { PARAMS } from "../../model/secrets/params.ts";
import { Semaphore } from "../../model/semaphore.ts";
import { runsUnderLease } from "../../store/cluster/attempts.ts";
import type { Tx } from "../../store/db.ts";
import type { AgentJob, Claimed, RequestOf } from "../../worker/agent/protocol.ts";
import type { Assignment, CheckWork, Link } from "../../worker/link.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { assignmentsOf, completeAssignments } from "../runs/assignments.ts";
import type { Claim, Claimant } from "../runs/claim.ts";
import { claimIn, StaleClaim } from "../runs/claim-transaction.ts";
import { Dispatcher } from "../runs/dispatcher.ts";
import { Eligibility } from "../runs/eligibility.ts";
import { commitTicks } from "../ticks/commit.ts";
import type { CommittedTicks, Prepared } from "../ticks/lookahead.ts";
import { claimChecks } from "../triggers/checks.ts";
import { storeVerdicts } from "../triggers/verdicts.ts";
import type { AgentTicks, Guest } from "./ticks.ts";

/** Why an agent of 0.2.0 must not run this. It would give the job a secret param's sealed text, and no event. */
function tooNewFor020({ secrets, event }: Assignment): string | undefined {
  const what = secrets?.some(({ reader }) => reader === PARAMS) ? "a secret param" : event && "an event";
  return what && `This run has ${what}, which an agent of version 0.2 can't take. Upgrade the agent.`;
}

/** Keeps an answer small, however many slots are free. */
const MOST_AT_ONCE = 100;

/** Takes runs for one agent. It knows only what the database and the request say, so any server can do it. */
export class AgentClaimer implements Claimant, Guest {
  readonly cluster: Cluster;
  readonly eligibility: Eligibility;
  lease: Lease;
  private readonly link: Link;
  private readonly ticks: AgentTicks;
  private readonly dispatcher: Dispatcher;
  private busy = perLane(() => 0);
  private taken: Assignment[] = [];
  /** Of the catalog when the present request began, which may be some time before its tick. */
  private revision: string | null | undefined;
  private readonly turns = new Semaphore(1);

  constructor(cluster: Cluster, link: Link, ticks: AgentTicks, lease: Lease) {
    const { catalog } = cluster;
    this.cluster = cluster;
    this.link = link;
    this.ticks = ticks;
    this.lease = lease;
    this.eligibility = new Eligibility(
      catalog,
      () => this.lease,
      () => catalog.offers.get(lease.token),
    );
    this.dispatcher = new Dispatcher(this);
  }

  /** A request that the agent has given up on may still be at work, so requests take turns. */
  answer(lease: Lease, request: RequestOf<"claim">): Promise<Claimed> {
    return this.turns.take(() => this.take(lease, request));
  }

  get agent(): Claimant["agent"] {
    return { offer: this.cluster.catalog.offers.get(this.lease.token) };
  }

  /** Stores the agent's verdicts, and takes the checks that it has room for. */
  async check(lease: Lease, { verdicts, room }: RequestOf<"check">): Promise<CheckWork<AgentJob>> {
    const { cluster } = this;
    await storeVerdicts(cluster, lease.name, verdicts);
    const open = takesWork(lease) && isLive(lease, cluster.store.clock.now());
    const { checks, next_at } = await claimChecks(cluster, { lease, agent: this.agent }, open ? room : 0);
    return { checks: checks.map((each) => this.jobOf(each)), next_at };
  }

  isQuick(): boolean {
    return false;
  }

  async takeTicks(batch: Prepared[]): Promise<CommittedTicks> {
    const room = { lane: "ticks", slots: Math.min(this.free("ticks"), MOST_AT_ONCE), ahead: 0 } as const;
    const work = (tx: Tx, claim: Claim): Promise<CommittedTicks> => commitTicks(this.cluster, tx, batch, claim);
    const { result, assignments } = await claimIn(this, room, work, this.revision);
    this.give(assignments);
    return result;
  }

  /** An agent that has found nothing in the queue stays for a tick that is about to come. True if it did. */
  private async meetsTick(): Promise<boolean> {
    if (this.taken.length > 0 || this.free("ticks") === 0 || this.dispatcher.hasBacklog("ticks")) return false;
    return this.ticks.meet(this).catch((error) => error instanceof StaleClaim || Promise.reject(error));
  }

  private async take(lease: Lease, request: RequestOf<"claim">): Promise<Claimed> {
    const { cluster, dispatcher } = this;
    const [held, executing] = [new Set(request.held), new Set(request.executing)];
    Object.assign(this, { lease, taken: [], busy: perLane(() => 0) });
    await cluster.catalog.refresh();
    this.revision = cluster.catalog.revision;
    if (!isLive(lease, cluster.store.clock.now()) || !cluster.catalog.offers.has(lease.token))
      return { jobs: [], more: false, room: [], full: false };
    const owned = await runsUnderLease(cluster.store, lease.token);
    for (const run of owned) if (executing.has(attemptKey(run))) this.busy[laneOf(run)]++;
    await this.giveAgain(owned.filter((run) => !held.has(attemptKey(run))));

    let met = false;
    if (takesWork(lease)) {
      while (!(await this.claimAll()));
      met = await this.meetsTick();
      await dispatcher.front.refresh();
    }
    const room = LANES.filter((lane) => this.free(lane) > 0);
    // A tick that it waited for in vain may have been queued, as by another server.
    const more = this.taken.length === 0 ? met : takesWork(lease) && room.some((lane) => dispatcher.hasBacklog(lane));
    return { jobs: this.taken.map((each) => this.jobOf(each)), more, room, full: room.length < LANES.length };
  }

  /** False if the catalog changed meanwhile. */
  private async claimAll(): Promise<boolean> {
    const { dispatcher } = this;
    this.eligibility.forget();
    dispatcher.front.queueChanged();
    dispatcher.front.limitsChanged();
    try {
      for (const lane of LANES) {
        await dispatcher.front.refresh();
        const slots = Math.min(this.free(lane), MOST_AT_ONCE - this.taken.length);
        if (slots > 0 && dispatcher.hasBacklog(lane))
          this.give((await dispatcher.claimNext({ lane, slots, ahead: 0 })).assignments);
      }
      return true;
    } catch (error) {
      if (error instanceof StaleClaim) return false;
      throw error;
    }
  }

  /**
   * Sends again the runs that are under the agent's lease but that the agent doesn't have. They were claimed in an
   * answer that was lost, so they have never started.
   */
  private async giveAgain(runs: Run[]): Promise<void> {
    if (runs.length === 0) return;
    const { cluster } = this;
    const [cancelled, wanted] = partition(runs, isCancelled);
    const at = cluster.store.clock.now();
    if (cancelled.length > 0)
      await this.link.finish(cancelled.map((run) => ({ run, ending: { status: "cancelled" }, at })));
    const again = await cluster.store.transaction(
      async (tx) => completeAssignments(cluster, tx, await assignmentsOf(cluster, tx, wanted), this.agent),
      briefly(cluster),
    );
    this.give(again);
  }

  private give(assignments: Assignment[]): void {
    for (const { run } of assignments) this.busy[laneOf(run)]++;
    this.taken.push(...assignments);
  }

  private free(lane: Lane): number {
    return freeSlots(lane, this.lease.concurrency, this.busy[lane]);
  }

  /** An agent is sent stored scripts and commands, and nothing from a server's own folder. */
  private jobOf(given: Assignment): AgentJob {
    const { catalog } = this.cluster;
    const { run } = given;
    const offer = catalog.offers.get(this.lease.token);
    const refusal = this.lease.version.startsWith("0.2.") && tooNewFor020(given);
    if (refusal) return { ...this.jobOf({ run, schedule: null, script: undefined }), refusal };
    const stored = (id: string): Script | undefined => {
      const definition = offer?.scripts.some((own) => own.id === id) ? undefined : catalog.stored.get(id)?.definition;
      return definition && { id, ...definition };
    };
    const sendable = given.script && !catalog.missing(run.script_id, offer);
    const script = !sendable ? undefined : run.script_id === INLINE ? given.script : stored(run.script_id);
    const scripts = new Map(script ? [[script.id, script]] : []);
    for (const each of scripts.values())
      for (const inner of scriptsUsedBy(each).flatMap((id) => stored(id) ?? [])) scripts.set(inner.id, inner);
    const secrets = script ? given.secrets : given.secrets?.filter(({ reader }) => reader === PARAMS);
    const fileOf = (id: string): string | null | undefined =>
      id === INLINE ? given.schedule?.state.source : catalog.stored.get(id)?.source;
    // Only YAML gives a command its file's folder unasked, and not with `clean_env`, which the other formats set.
    const beside_their_files = [...scripts.values()]
      .filter(
        (each) =>
          each.type === "shell" && !each.image && !each.clean_env && each.cwd === dirname(fileOf(each.id) ?? "."),
      )
      .map((each) => each.id);
    return {
      ...given,
      beside_their_files,
      script,
      secrets,
      scripts: [...scripts.values()].slice(1),
      status: this.link.statusAddress(run),
    };
  }
}
