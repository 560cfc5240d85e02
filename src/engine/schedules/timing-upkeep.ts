import type { Executors } from "../../executors/index.ts";
import { startOf } from "../../language/clip.ts";
import { SCHEDULER } from "../../model/access/access.ts";
import type { Offer } from "../../model/cluster/instance.ts";
import { pluck } from "../../model/lists.ts";
import { same } from "../../model/schedules/change.ts";
import type { Schedule, ScheduleState } from "../../model/schedules/schedule.ts";
import { usesOfConnection } from "../../model/secrets/uses.ts";
import { usableTiming } from "../../model/ticks/plan.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { moveWake, nextWakeAfter, wakingCursors } from "../../store/ticks/cursors.ts";
import { type QueryRow, readQueryRows } from "../../timing/index.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { saveEvents } from "../runs/save.ts";
import { secretsOfConnection } from "../secrets/hand-over.ts";
import { revise } from "./revise.ts";
import { lockSchedules } from "./revision.ts";

const QUERY_TIMEOUT_MS = 10_000;
const QUERIES_AT_ONCE = 8;

export async function queryRows(
  { store, catalog }: Cluster,
  executors: Executors,
  preset: Record<string, unknown>,
): Promise<QueryRow[]> {
  const connection = String(preset.connection);
  const stored = await secretsOfConnection(store, catalog, connection);
  const { rows, columns } = await executors.query(connection, String(preset.sql), QUERY_TIMEOUT_MS, stored);
  return readQueryRows(rows, columns);
}

/** The timings that change by themselves: a pause comes to its end, or a query is due. */
export class TimingUpkeep {
  /** The tasks that are running queries. A pass doesn't wait for them, so a slow query delays no other schedule. */
  readonly workers = new Set<Promise<void>>();
  private readonly querying = new Set<number>();
  private readonly cluster: Cluster;
  private readonly executors: Executors;
  /** The queries that were due at the last pass, the longest due last. */
  private due: { schedule: Schedule; wake_at: number }[] = [];

  constructor(cluster: Cluster, executors: Executors) {
    this.cluster = cluster;
    this.executors = executors;
  }

  async pass(): Promise<number | null> {
    const { store, signals } = this.cluster;
    const now = store.clock.now();
    const waking = await wakingCursors(store, now);
    const schedules = await getSchedules(store, pluck(waking, "schedule_id"));
    const paused = [...schedules.values()].filter((schedule) => schedule.state.pause && usableTiming(schedule));
    await this.resume(pluck(paused, "id"));

    this.due = waking.reverse().flatMap(({ schedule_id, wake_at }) => {
      const schedule = schedules.get(schedule_id);
      return schedule && this.mayQuery(schedule) ? { schedule, wake_at } : [];
    });
    while (this.due.length > 0 && this.workers.size < QUERIES_AT_ONCE) {
      const worker: Promise<void> = this.work()
        .catch((error) => void signals.emit("failure", "timings", error))
        .finally(() => this.workers.delete(worker));
      this.workers.add(worker);
    }
    return nextWakeAfter(store, now);
  }

  async stop(): Promise<void> {
    this.due = [];
    await Promise.all(this.workers);
  }

  private async work(): Promise<void> {
    const { store } = this.cluster;
    for (let next = this.due.pop(); next; next = this.due.pop()) {
      const { schedule, wake_at } = next;
      const again_at = store.clock.now() + Number(schedule.definition.preset.refresh_seconds) * 1000;
      if (this.querying.has(schedule.id) || !(await moveWake(store, schedule.id, wake_at, again_at))) continue;
      this.querying.add(schedule.id);
      await this.refresh(schedule).finally(() => this.querying.delete(schedule.id));
    }
  }

  private async resume(ids: number[]): Promise<void> {
    if (ids.length === 0) return;
    await this.cluster.store.transaction(async (tx) => {
      const revisions = (await lockSchedules(tx, ids)).flatMap((before) => {
        const { pause, ...state } = before.schedule.state;
        if (!pause?.until || pause.until > tx.now) return [];
        // The schedule resumes as of the pause's end, however late we are. A tick at that very moment is included.
        return { before, after: { ...before.schedule, state }, action: "resume" as const, at: pause.until - 1 };
      });
      await revise(this.cluster, tx, SCHEDULER, revisions);
    });
  }

  /**
   * Whether this process should run a timing's query. It does if it has the connection and its secrets. It also does if
   * no server has them, so that the query fails and the schedule shows why.
   */
  private mayQuery({ definition, state }: Schedule): boolean {
    if (definition.kind !== "query" || state.pause) return false;
    const { catalog } = this.cluster;
    const name = String(definition.preset.connection);
    const has = (offer?: Offer): boolean =>
      (offer?.connections ?? Object.keys(catalog.connections)).includes(name) &&
      catalog.missingSecrets(usesOfConnection(name, catalog.reader(offer)), offer).length === 0;
    const servers = catalog.leases.filter((lease) => lease.agent_token_id === null);
    return has() || !servers.some(({ token }) => catalog.offers.has(token) && has(catalog.offers.get(token)));
  }

  /** Runs a timing's query and stores its rows. If the query fails, the last good rows stay in use. */
  private async refresh(schedule: Schedule): Promise<void> {
    const { cluster } = this;
    const news: ScheduleState = await queryRows(cluster, this.executors, schedule.definition.preset).then(
      (rows) => ({ rows, timing_error: undefined }),
      (error: Error) => ({ timing_error: startOf(error.message, 1000) }),
    );
    if (same({ ...schedule.state, ...news }, schedule.state)) return;
    await cluster.store.transaction(async (tx) => {
      const [before] = await lockSchedules(tx, [schedule.id]);
      if (!before || !same(before.schedule.definition.preset, schedule.definition.preset)) return;
      const { state } = before.schedule;
      const after = { ...before.schedule, state: { ...state, ...news } };
      await revise(cluster, tx, SCHEDULER, [
        { before, after, action: same(state.rows, after.state.rows) ? null : "edit" },
      ]);
      if (news.timing_error && !state.timing_error)
        await saveEvents(cluster, tx, [
          { schedule_id: schedule.id, type: "refused", at: tx.now, reason: "bad_timing", subject: news.timing_error },
        ]);
    });
  }
}
