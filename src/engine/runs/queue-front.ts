import { backoffOfLine } from "../../model/gate/backoff.ts";
import type { Lane } from "../../model/runs/lanes.ts";
import { leftForScript, type Usage } from "../../model/runs/limits.ts";
import { partitionTurn, type Queue, type Turns } from "../../model/runs/order.ts";
import { fileDueRuns, type LineFront, listLines, listPartitions } from "../../store/runs/queue.ts";
import { briefly, earliest } from "../cluster/cluster.ts";
import type { Claimant } from "./claim.ts";

/** Short enough for the loop's own poll to do the looking, so that a tick doesn't wait for it. */
const POLL_MS = 500;
/** A look takes this long only while a snapshot keeps PostgreSQL from removing dead rows. */
const SLOW_LOOK_MS = 25;
const LONGEST_REST_MS = 2000;
const WARMING_MS = 25;
const FILED_AT_ONCE = 1000;

export interface LineQueue extends Queue {
  line: LineFront;
}

/** What one instance knows of the front of the queue. It may be out of date: every claim checks again, under locks. */
export class QueueFront {
  /** How much of their limits scripts were using, when a claim last saw it. */
  usage = new Map<string, Usage>();
  private usage_since = Number.NEGATIVE_INFINITY;
  /** Only those that this instance can take. */
  private lines: LineFront[] = [];
  /** Lines whose partitions are all at their limit. */
  private readonly blocked = new Set<LineFront>();
  private changed = true;
  private looked_at = Number.NEGATIVE_INFINITY;
  private look_ms = 0;
  private readonly claimant: Claimant;

  constructor(claimant: Claimant) {
    this.claimant = claimant;
  }

  get is_current(): boolean {
    return !this.changed;
  }

  queueChanged(): void {
    this.changed = true;
  }

  limitsChanged(): void {
    this.usage = new Map();
    this.usage_since = this.claimant.cluster.store.clock.elapsed();
    this.blocked.clear();
  }

  /** Call before a claim, and give the result what the claim saw. If a run ends in between, that is not kept. */
  expectUsage(): (seen: Map<string, Usage>) => void {
    const { usage } = this;
    return (seen) => {
      for (const [id, each] of seen) usage.set(id, each);
    };
  }

  async refresh(): Promise<void> {
    const { cluster, eligibility } = this.claimant;
    const { clock } = cluster.store;
    // A hint that a run has ended may never come.
    if (clock.elapsed() - this.usage_since >= POLL_MS) this.limitsChanged();
    const age = clock.elapsed() - this.looked_at;
    if (!this.changed && age < POLL_MS) return;
    // While there is known work, slow looks get a tenth of the time.
    if (
      this.look_ms > SLOW_LOOK_MS &&
      age < Math.min(10 * this.look_ms, LONGEST_REST_MS) &&
      this.isDue(this.readyAt("jobs"))
    )
      return;
    const began = clock.elapsed();
    this.changed = false;
    const lines = await listLines(cluster.store).catch((error) => {
      this.changed = true;
      throw error;
    });
    this.lines = lines.filter((line) => eligibility.allows(line.script_id, line.placement));
    this.blocked.clear();
    this.looked_at = began;
    this.look_ms = clock.elapsed() - began;
  }

  /** When a run of this lane may next start, as far as we know. */
  readyAt(lane: Lane): number | null {
    let first: number | null = null;
    for (const line of this.lines) if (line.lane === lane) first = earliest(first, this.opensAt(line));
    return first;
  }

  isDue(at: number | null): boolean {
    return at !== null && at <= this.claimant.cluster.store.clock.now();
  }

  dueLines(lane: Lane): LineFront[] {
    return this.lines.filter((line) => line.lane === lane && this.isDue(this.opensAt(line)));
  }

  /** A line's runs with no partition, and enough of its partitions to fill `slots` from where the turns stopped. */
  async queuesOf(line: LineFront, slots: number, turns: Turns): Promise<LineQueue[]> {
    const { cluster } = this.claimant;
    const { team, script_id, first_at } = line;
    const priority = line.priority ?? cluster.catalog.summary(script_id)?.priority ?? 0;
    const length = Number.POSITIVE_INFINITY;
    const queueOf = (partition: string | null): LineQueue => {
      return { line, team, script_id, priority, partition, first_at: first_at ?? 0, length };
    };
    const queues = this.isDue(first_at) ? [queueOf(null)] : [];
    if (this.isDue(line.later_at)) {
      await cluster.store.transaction((tx) => fileDueRuns(tx, line.key, FILED_AT_ONCE), briefly(cluster));
      // The next look at the lines finds any that are left. Until then, filing again would only spin.
      line.later_at = null;
      line.partitioned = true;
      this.changed = true;
    }
    if (!line.partitioned || this.blocked.has(line)) return queues;

    // Any partition that has a run executing may be at its limit.
    const wanted = slots + (this.usage.get(script_id)?.executing.size ?? 0);
    const after = turns.get(partitionTurn({ team, priority }, script_id)) ?? "";
    const names = await listPartitions(cluster.store, line.key, after, wanted);
    if (after && names.length < wanted)
      names.push(...(await listPartitions(cluster.store, line.key, "", wanted - names.length)));
    if (names.length === 0) this.changed = true;
    return queues.concat([...new Set(names)].map(queueOf));
  }

  /** None of these lines' partitions can start a run until a limit eases. */
  block(lines: LineFront[]): void {
    for (const line of lines) this.blocked.add(line);
  }

  private opensAt(line: LineFront): number | null {
    const at = earliest(line.first_at, line.later_at, line.partitioned && !this.blocked.has(line) ? 0 : null);
    const { catalog, store } = this.claimant.cluster;
    const backoff = backoffOfLine(catalog.backoffs, line);
    if (at !== null && backoff > 0 && !this.isDue(backoff)) return Math.max(at, backoff);
    const usage = this.usage.get(line.script_id);
    const script = this.isDue(at) || usage ? catalog.summary(line.script_id) : undefined;
    if (at === null || !script) return at;
    if (!usage || leftForScript(script, usage) > 0) {
      // A rate limit counts a run from its claim, so the run must be able to start then.
      const cold = script.rate_limit && this.isDue(at) && this.claimant.warmUp?.(line.script_id) === false;
      return cold ? store.clock.now() + WARMING_MS : at;
    }
    const byRate = script.rate_limit && usage.started >= script.rate_limit.max;
    if (byRate && this.isDue(usage.eases_at)) this.usage.delete(line.script_id);
    return byRate ? Math.max(at, usage.eases_at ?? 0) : null;
  }
}
