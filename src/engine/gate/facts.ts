// This folder applies the rules of model/gate. This file reads the facts that they need, wake.ts lets parked runs go
// on, and sweep.ts finds the ones that nobody woke.

import { lacksUpstream, mustWait } from "../../model/flows/needs.ts";
import { judge } from "../../model/gate/gate.ts";
import type { Facts } from "../../model/gate/rule.ts";
import { groupBy, indexBy, pluck } from "../../model/lists.ts";
import { dedupeKeyOf, type Run, type WaitKind } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { busyThreadsOf } from "../../store/alerts/threads.ts";
import type { Db } from "../../store/db.ts";
import { listBreakers } from "../../store/runs/breakers.ts";
import { busyParents } from "../../store/runs/children.ts";
import { takenKeys } from "../../store/runs/dedupe.ts";
import { siblingsOf } from "../../store/runs/live.ts";
import { busyGroups } from "../../store/runs/usage.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { storedCode } from "../../store/scripts/scripts.ts";
import type { Cluster } from "../cluster/cluster.ts";
import { readNeeds } from "../flows/needs.ts";

/** A run that is to be judged. */
export interface Subject {
  run: Run;
  schedule: Schedule | null;
}

/** Reads one optional fact. It is called only with the runs that it concerns, and not at all if there are none. */
interface FactReader {
  concerns(subject: Subject): boolean;
  read(db: Db, subjects: Subject[]): Promise<Partial<Facts>>;
}

const heldBy =
  (kind: WaitKind) =>
  ({ run }: Subject): boolean =>
    run.hold?.kind === kind;

const READERS: FactReader[] = [
  {
    concerns: ({ schedule }) => Boolean(schedule?.definition.approval),
    // Not from the catalog: an instance whose catalog is a moment behind would take an approval for a stale one.
    async read(db, subjects) {
      const scripts: Facts["scripts"] = new Map();
      for (const id of new Set(subjects.map(({ run }) => run.script_id))) scripts.set(id, await storedCode(db, id));
      return { scripts };
    },
  },
  {
    concerns: heldBy("children"),
    read: async (db, subjects) => ({ busy_parents: await busyParents(db, pluck(pluck(subjects, "run"), "id")) }),
  },
  {
    concerns: ({ run }) => run.detail.successor === true,
    read: async (db, subjects) => ({
      taken_keys: await takenKeys(
        db,
        subjects.map(({ run }) => String(dedupeKeyOf(run))),
      ),
    }),
  },
  {
    concerns: heldBy("breaker"),
    read: async (db) => ({ breakers: indexBy(await listBreakers(db), (breaker) => breaker.target) }),
  },
  {
    concerns: heldBy("alert"),
    read: async (db, subjects) => ({ busy_threads: await busyThreadsOf(db, pluck(pluck(subjects, "run"), "id")) }),
  },
  {
    concerns: ({ run, schedule }) => schedule !== null && (mustWait(run, schedule) || lacksUpstream(run, schedule)),
    async read(db, subjects) {
      const asked = subjects.flatMap(
        ({ run, schedule }) => schedule?.definition.needs.map((key) => ({ key, run })) ?? [],
      );
      const needs: Facts["needs"] = new Map();
      for (const [key, own] of groupBy(asked, (each) => each.key))
        needs.set(key, await readNeeds(db, key, [...new Set(own.map(({ run }) => run.due_at))]));
      return { needs };
    },
  },
];

/** The facts that take no query. */
export const factsAtHand = ({ catalog }: Cluster, now: number, siblings: Facts["siblings"] = new Map()): Facts => ({
  now,
  freezes: catalog.freezes,
  backoffs: catalog.backoffs,
  siblings,
  busy_groups: undefined,
});

/** Adds the optional facts that these runs need. */
export async function learn(db: Db, facts: Facts, subjects: Subject[]): Promise<void> {
  for (const { concerns, read } of READERS)
    if (subjects.some(concerns)) Object.assign(facts, await read(db, subjects.filter(concerns)));
}

export const serialSchedules = (runs: Run[]): number[] => [
  ...new Set(runs.filter((run) => run.serial).map((run) => Number(run.schedule_id))),
];
export const groupsOf = (runs: Run[]): string[] =>
  [...new Set(pluck(runs, "group_name"))].filter((name) => name !== null);

/** All that the gate needs in order to judge stored runs. Its first statements are sent at once. */
export async function readCase(
  cluster: Cluster,
  db: Db,
  runs: Run[],
  now: number,
): Promise<{ subjects: Subject[]; facts: Facts }> {
  const [siblings, schedules, busy_groups] = await Promise.all([
    siblingsOf(db, serialSchedules(runs), now),
    getSchedules(db, pluck(runs, "schedule_id")),
    busyGroups(db, groupsOf(runs)),
  ]);
  const subjects = runs.map((run) => ({ run, schedule: schedules.get(run.schedule_id ?? 0) ?? null }));
  const facts = factsAtHand(cluster, now, siblings);
  facts.busy_groups = busy_groups;
  await learn(db, facts, subjects);
  return { subjects, facts };
}

/** Keeps the facts true for the rest of a batch, once one of its runs has been decided. */
export function remember({ siblings, busy_groups }: Facts, run: Run): void {
  // A run that is let go is about to execute, so the next of its group stays parked.
  if (run.group_name !== null && run.hold === null) busy_groups?.add(run.group_name);
  // Whatever is in the way of a run that waits its turn is in the way of later runs too.
  if (run.hold?.kind === "turn" || !(run.serial || siblings.has(run.schedule_id))) return;
  const others = siblings.get(run.schedule_id) ?? [];
  siblings.set(run.schedule_id, others);
  const index = others.findIndex(({ id }) => id === run.id);
  others[index < 0 ? others.length : index] = run;
}

/** Judges locked, waiting runs in the order given. Each comes back as it is to be stored: the same object if unchanged. */
export async function judgeAll(cluster: Cluster, db: Db, runs: Run[], now: number): Promise<Run[]> {
  if (runs.length === 0) return [];
  const { subjects, facts } = await readCase(cluster, db, runs, now);
  return subjects.map(({ run, schedule }) => {
    const judged = judge(run, schedule, facts);
    if (judged !== run) remember(facts, judged);
    return judged;
  });
}
