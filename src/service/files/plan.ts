import { randomUUID } from "node:crypto";
import { sameButSealed } from "../../engine/secrets/params.ts";
import type { Text } from "../../language/text.ts";
import { LIBRARY } from "../../model/access/access.ts";
import type { AlertRule } from "../../model/alerts/rule.ts";
import { invalidField } from "../../model/errors.ts";
import { type FileProblem, refuseOver } from "../../model/files/file.ts";
import { groupBy } from "../../model/lists.ts";
import { same } from "../../model/schedules/change.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Db, Tx } from "../../store/db.ts";
import { setFileVersion } from "../../store/files/versions.ts";
import type { Services } from "../context.ts";
import { type Edit, flowProblems, graphHolds } from "../flows/check.ts";
import { type ScriptChange, strandedBy } from "../scripts/moving.ts";
import { type Adopted, getAdopted, setAdopted } from "./adopted.ts";
import { MAX_PROBLEMS, stillNeeded } from "./checks.ts";
import { environmentClash, environmentOf, rememberEnvironment } from "./environment.ts";
import { THING_KINDS } from "./kinds/index.ts";
import type { KindPlan, Planned, Planning, ThingKind } from "./kinds/kind.ts";
import { adoptionsKey, nameOfSet, type WantedSet } from "./ownership.ts";
import { type ContentStanding, standingOf } from "./standing.ts";
import { missingTeams, newTeam } from "./teams.ts";

// Works out what it takes to make the database say what some sets say. It changes nothing and holds no lock.

/** What a set's plan relies on, besides the things themselves. */
interface Basis {
  /** Changes whenever the set does. */
  revision: string | null;
  standing: ContentStanding | null;
  environment: string | null;
  adopted: Adopted;
}

export interface SetPlan {
  set: WantedSet;
  basis: Basis;
  adopted: Adopted;
  new_teams: string[];
  /** Empty while the set's content waits. */
  kinds: Map<ThingKind, KindPlan<unknown, unknown>>;
}

export interface ChangePlan {
  sets: SetPlan[];
  now: number;
  /** The schedules that it changes, for the check of the graph. */
  edits: Edit[];
  warnings: FileProblem[];
}

export const changesIn = ({ sets }: ChangePlan): Planned[] =>
  sets.flatMap(({ kinds }) => [...kinds.values()].flatMap((each) => each.changes));

const revisionKey = (owner: string): string => `revision ${owner}`;
const adoptionsOf = (db: Db, { owner, via }: WantedSet): string | null =>
  owner && adoptionsKey(db, owner, via === "serve");

async function basisOf(services: Services, db: Db, set: WantedSet): Promise<Basis> {
  const { owner, hash } = set;
  return {
    revision: owner && (await getMeta(db, revisionKey(owner))),
    standing: owner && hash ? await standingOf(services, db, { owner, hash }) : null,
    environment: await environmentOf(db, set),
    adopted: await getAdopted(db, adoptionsOf(db, set)),
  };
}

/** Throws every conflict at once, each with its line. */
export async function makePlan(services: Services, sets: WantedSet[]): Promise<ChangePlan> {
  const { cluster } = services;
  const db = cluster.store;
  const plan: ChangePlan = { sets: [], now: db.clock.now(), edits: [], warnings: [] };
  const [problems, edits]: [FileProblem[], Planning["edits"]] = [[], []];
  const shared = { cluster, db, now: plan.now, warnings: plan.warnings, problems, edits, taken: new Set<number>() };
  for (const set of sets) {
    const basis = await basisOf(services, db, set);
    problems.push(...environmentClash(set, basis.environment));
    const { adopted, kinds }: Pick<SetPlan, "adopted" | "kinds"> = { adopted: { ...basis.adopted }, kinds: new Map() };
    if (basis.standing !== "waits")
      for (const kind of THING_KINDS) kinds.set(kind, await kind.plan({ ...shared, set, adopted }));
    const changes = [...kinds.values()].flatMap((each) => each.changes);
    const new_teams = await missingTeams(db, changes);
    plan.sets.push({ set, basis, adopted, kinds, new_teams });
    plan.warnings.push(
      ...(await stillNeeded(cluster, changes, nameOfSet(set))),
      ...new_teams.map((name) => newTeam(name, nameOfSet(set))),
    );
  }
  const sender = sets[0]?.rights?.actor ?? LIBRARY;
  for (const { edit, field, text: words } of problems.length > 0 ? [] : await flowProblems(db, sender, edits, true))
    problems.push({ file: edit.file, line: edit.line, text: field ? invalidField(field, words).text : words });
  plan.edits = edits.filter(({ was, definition }) => was?.deleted_at !== null || !same(was.definition, definition));
  const stranded = problems.length === 0 && (await strandedByPlan(db, plan));
  if (stranded) problems.push({ file: nameOfSet(sets[0] as WantedSet), line: null, text: stranded });
  refuseOver(shared.problems.slice(0, MAX_PROBLEMS));
  return plan;
}

function strandedByPlan(db: Db, plan: ChangePlan): Promise<Text | null> {
  const changes = groupBy(changesIn(plan), (each) => each.kind);
  return strandedBy(db, plan.sets[0]?.set.rights?.actor ?? LIBRARY, {
    scripts: (changes.get("script") ?? []) as ScriptChange[],
    schedules: plan.edits,
    rules: (changes.get("alert") ?? []).flatMap(({ before }) => (before as AlertRule | null) ?? []),
  });
}

/** Whether nothing that the plan relies on has changed. Call it under the definitions' lock. */
export async function stillHolds(services: Services, tx: Tx, plan: ChangePlan): Promise<boolean> {
  for (const { set, basis, kinds } of plan.sets) {
    if (!same(basis, await basisOf(services, tx, set))) return false;
    const [cluster, adopted] = [services.cluster, { ...basis.adopted }];
    const again: Planning = {
      cluster,
      db: tx,
      now: plan.now,
      set,
      adopted,
      taken: new Set(),
      edits: [],
      problems: [],
      warnings: [],
    };
    for (const [kind, planned] of kinds)
      if (!kind.large && !sameButSealed(planned, await kind.plan(again))) return false;
    if (again.problems.length > 0) return false;
  }
  if (await strandedByPlan(tx, plan)) return false;
  return graphHolds(tx, plan.sets[0]?.set.rights?.actor ?? LIBRARY, plan.edits);
}

/** Notes what is in force from now on, which also makes every other plan for these sets stale. */
export async function markInForce(tx: Tx, plan: ChangePlan): Promise<void> {
  for (const { set, basis, adopted, kinds } of plan.sets) {
    const { owner, hash } = set;
    if (owner === null) continue;
    if (basis.standing !== "waits") await rememberEnvironment(tx, set, basis.environment);
    if (hash && basis.standing === "wins") await setFileVersion(tx, owner, hash);
    if (!same(adopted, basis.adopted)) await setAdopted(tx, String(adoptionsOf(tx, set)), adopted);
    if ([...kinds.values()].some(({ put, remove }) => put.length + remove.length > 0))
      await setMeta(tx, revisionKey(owner), randomUUID());
  }
}
