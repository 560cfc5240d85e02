import { type Lease, takesWork } from "../../model/cluster/instance.ts";
import { backoffOfLine } from "../../model/gate/backoff.ts";
import { pluck } from "../../model/lists.ts";
import { cancelledByLease } from "../../store/cluster/attempts.ts";
import { type LineFront, listLines } from "../../store/runs/queue.ts";
import { type Answers, type RequestOf, WAIT_MS } from "../../worker/agent/protocol.ts";
import { type Cluster, earliest } from "../cluster/cluster.ts";

/**
 * After waking an agent for a line of the queue, no other is woken for that line for this long. The pause doubles while
 * the line doesn't move, as when a limit holds it back.
 */
const [FIRST_REST_MS, LONGEST_REST_MS] = [25, 1000];

interface Waiter extends RequestOf<"wait"> {
  agent: Lease;
  answer(work: boolean, cancelled?: number[]): void;
}

interface Called {
  front: string;
  rest_ms: number;
  until: number;
}

/** The agents that have a `wait` request open at this server. Two queries serve all of them, however many there are. */
export class WaitingAgents {
  private readonly cluster: Cluster;
  /** Longest waiting first, so that they take turns. */
  private readonly waiters = new Set<Waiter>();
  /** For each line of the queue: what was at its front when an agent was last woken for it. */
  private called = new Map<string, Called>();

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  get empty(): boolean {
    return this.waiters.size === 0;
  }

  wait(agent: Lease, request: RequestOf<"wait">, gone: AbortSignal): Promise<Answers["wait"]> {
    return new Promise((resolve) => {
      const answer = (work: boolean, cancelled = request.cancelled): void => {
        this.waiters.delete(waiter);
        clearTimeout(timer);
        resolve({ work, cancelled });
      };
      const waiter: Waiter = { ...request, agent, answer };
      const timer = setTimeout(answer, WAIT_MS, false);
      this.waiters.add(waiter);
      gone.addEventListener("abort", () => answer(false));
    });
  }

  limitsChanged(): void {
    this.called.clear();
  }

  dismissAll(): void {
    for (const waiter of this.waiters) waiter.answer(false);
  }

  /** Has an agent claim now for each of these ticks, which are about to come. One agent may serve for several. */
  callFor(ticks: Pick<LineFront, "script_id" | "placement">[]): void {
    const called = new Set(ticks.map((tick) => this.waiterFor({ lane: "ticks", ...tick })));
    for (const waiter of called) waiter?.answer(true);
  }

  async pass(): Promise<number | null> {
    if (this.empty) return null;
    const { store } = this.cluster;
    const [lines, stopping] = await Promise.all([listLines(store), cancelledByLease(store)]);
    const cancelledOf = ({ agent }: Waiter): number[] => pluck(stopping.get(agent.token) ?? [], "id").sort();
    const [now, before] = [store.clock.now(), this.called];
    this.called = new Map();
    let next: number | null = null;
    for (const line of lines) {
      const front = `${line.first_at} ${line.first_id} ${line.later_at}`;
      const last = before.get(line.key)?.front === front ? before.get(line.key) : undefined;
      if (last) this.called.set(line.key, last);
      const waiter = this.waiterFor(line);
      if (!waiter) continue;
      const at = Math.max(
        last?.until ?? 0,
        backoffOfLine(this.cluster.catalog.backoffs, line),
        (line.partitioned ? 0 : earliest(line.first_at, line.later_at)) ?? 0,
      );
      const rest_ms = last ? Math.min(2 * last.rest_ms, LONGEST_REST_MS) : FIRST_REST_MS;
      next = earliest(next, at > now ? at : now + rest_ms);
      if (at > now) continue;
      waiter.answer(true, cancelledOf(waiter));
      this.called.set(line.key, { front, rest_ms, until: now + rest_ms });
    }
    for (const waiter of this.waiters)
      if (String(cancelledOf(waiter)) !== String(waiter.cancelled)) waiter.answer(false, cancelledOf(waiter));
    return next;
  }

  private waiterFor({
    lane,
    script_id,
    placement,
  }: Pick<LineFront, "lane" | "script_id" | "placement">): Waiter | undefined {
    const { catalog } = this.cluster;
    const suits = catalog.suits(script_id, placement);
    for (const waiter of this.waiters)
      if (waiter.room.includes(lane) && takesWork(waiter.agent) && suits(waiter.agent)) return waiter;
    return undefined;
  }
}
