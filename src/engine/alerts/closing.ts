import { hasDeadline } from "../../model/alerts/deadlines.ts";
import { BROKEN_TRIGGERS, type Closing, readSubject, type SpellKind } from "../../model/alerts/spells.ts";
import { fits } from "../../model/cluster/placement.ts";
import { groupBy, pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import { deleteFailures, failuresOfHosts } from "../../store/alerts/failures.ts";
import { getSpells, spellsOfHosts } from "../../store/alerts/spells.ts";
import { listLeases } from "../../store/cluster/leases.ts";
import type { Db, Tx } from "../../store/db.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { announce, type Happening } from "./sending.ts";

// Ends the spells that no success will end. Their rules are told all the same, so that a pager's incident closes.

const OF_SCHEDULES: SpellKind[] = ["failed", "missed", "overdue", "stuck", "late", "slow", ...BROKEN_TRIGGERS];
/** A host that has been away this long has left. */
const AWAY_MS = 3_600_000;

/** Some of a schedule's spells, and why they end. */
interface Ending {
  schedule: Schedule;
  closed: Closing;
  kinds: SpellKind[];
  /** Only the spell of this host. */
  host?: string;
  /** Only failures up to this one. */
  run?: Run;
}

/** What a change of a schedule ends. It is told as of the schedule before, whose team and tags the rules knew. */
export function closingOf(was: Schedule, now: Schedule): Ending | null {
  const [before, after] = [was.definition, now.definition];
  const all = { schedule: was, kinds: OF_SCHEDULES };
  if (!isTicking(now)) return { ...all, closed: now.deleted_at ? "deleted" : after.is_active ? "paused" : "inactive" };
  if (before.team !== after.team) return { ...all, closed: "moved" };
  const kinds: SpellKind[] = [];
  if (before.run_on !== after.run_on) kinds.push("failed");
  if (hasDeadline(before) && !hasDeadline(after)) kinds.push("late");
  return kinds.length > 0 ? { schedule: was, kinds, closed: "edited" } : null;
}

/** The news of their ends, for the spells that are open. */
export async function closings(db: Db, endings: Ending[]): Promise<Happening[]> {
  const byId = groupBy(endings, ({ schedule }) => schedule.id);
  const spread = endings.some(({ schedule, host }) => host || schedule.definition.run_on === "each");
  const open = [
    ...(await getSpells(db, OF_SCHEDULES, [...byId.keys()].map(String))),
    ...(spread ? await spellsOfHosts(db) : []),
  ];
  return open.flatMap(({ kind, subject }) => {
    const { schedule_id, host } = readSubject(subject);
    const spell = kind as SpellKind;
    const ending = byId.get(schedule_id)?.find((each) => each.kinds.includes(spell) && (each.host ?? host) === host);
    if (!ending) return [];
    const { schedule, closed, run } = ending;
    const name = host ? `${schedule.definition.name} (${host})` : schedule.definition.name;
    return { spell, ended: true, closed, subject, name, schedule, run };
  });
}

export async function closeSpells(cluster: Cluster, tx: Tx, endings: Ending[]): Promise<void> {
  await announce(cluster, tx, await closings(tx, endings));
}

/** A host that has left a `run_on: each` schedule will never succeed in it again, so its failure ends. */
export async function closeForHostsThatLeft(cluster: Cluster): Promise<void> {
  const { store } = cluster;
  const failures = await failuresOfHosts(store);
  const spells = cluster.alerts.follows("failed") ? await spellsOfHosts(store) : [];
  const failing = [...failures, ...spells.map(({ subject }) => ({ ...readSubject(subject), run_id: 0 }))];
  if (failing.length === 0) return;
  const [schedules, since] = [await getSchedules(store, pluck(failing, "schedule_id")), store.clock.now() - AWAY_MS];
  const leases = groupBy(await listLeases(store), (lease) => lease.name);
  const left = failing.flatMap(({ schedule_id, host, run_id }) => {
    const schedule = schedules.get(schedule_id);
    if (!schedule) return [];
    const { definition } = schedule;
    const stays = leases.get(host)?.some((lease) => (lease.ended_at ?? since) >= since && fits(definition, lease));
    return stays && definition.run_on === "each" ? [] : { schedule, host, run_id };
  });
  if (left.length === 0) return;
  await store.transaction(async (tx) => {
    await deleteFailures(tx, pluck(left, "run_id"));
    await closeSpells(
      cluster,
      tx,
      left.map((each): Ending => ({ ...each, closed: "gone", kinds: ["failed"] })),
    );
  }, briefly(cluster));
}
