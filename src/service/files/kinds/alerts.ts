import { sealRule } from "../../../engine/secrets/params.ts";
import type { AlertRule } from "../../../model/alerts/rule.ts";
import { teamOf } from "../../../model/files/file.ts";
import { pluck } from "../../../model/lists.ts";
import { diff, same } from "../../../model/schedules/change.ts";
import {
  deleteAlertRules,
  insertAlertRule,
  listAlertRules,
  replaceAlertRule,
  type StoredAlertRule,
} from "../../../store/alerts/rules.ts";
import { audit } from "../../../store/schedules/changes.ts";
import { problemAt } from "../checks.ts";
import { holds, mayReplace, sameImport } from "../ownership.ts";
import type { KindPlan, Planning, ThingKind, Writing } from "./kind.ts";

// A rule has no key, so an edited one is recognised by what it still shares. It keeps its id, and so its open spells.

type Wanted = Omit<StoredAlertRule, "id">;
type Put = Wanted & { was?: StoredAlertRule };

const sameTeam = (a: AlertRule, b: AlertRule): boolean => teamOf(a).team === teamOf(b).team;

/** Two such rules would send the same alert twice. */
const overlap = (a: AlertRule, b: AlertRule): boolean =>
  sameTeam(a, b) &&
  a.run === b.run &&
  same(a.tags, b.tags) &&
  same(a.params, b.params) &&
  a.on.some((kind) => b.on.includes(kind));

/** Finds the stored rule that each wanted one replaces, the surest matches first. */
function pair({ db, set }: Planning, wanted: Wanted[], stored: StoredAlertRule[]): Put[] {
  const isOurs = (was: StoredAlertRule, { source, rule }: Wanted): boolean =>
    set.owner === null
      ? was.owner === null && was.source !== null && sameImport(was.source, String(source)) && sameTeam(was.rule, rule)
      : holds(db, set, was);
  const tests: ((was: StoredAlertRule, now: Wanted) => boolean)[] = [
    (was, now) => isOurs(was, now) && same(was.rule, now.rule),
    (was, now) => mayReplace(db, set, was) && same(was.rule, now.rule),
    (was, now) => isOurs(was, now) && overlap(was.rule, now.rule),
    (was, now) => isOurs(was, now) && was.rule.run === now.rule.run,
    (was, now) => isOurs(was, now) && same(was.rule.on, now.rule.on),
    // An import removes nothing, so a rewritten rule would otherwise go on beside its new self.
    (was, now) => isOurs(was, now) && set.owner === null,
    (was, now) => mayReplace(db, set, was) && was.source === null && overlap(was.rule, now.rule),
  ];
  const [paired, free] = [wanted.map((each): Put => ({ ...each })), new Set(stored)];
  for (const test of tests)
    for (const now of paired) {
      now.was ??= stored.find((was) => free.has(was) && test(was, now));
      if (now.was) free.delete(now.was);
    }
  return paired;
}

/** The set's rules, with each secret param as a stored rule of the same script has it, if it is unchanged or `***`. */
function sealed({ cluster, set, problems }: Planning, stored: StoredAlertRule[]): Wanted[] {
  const free = new Set(pluck(stored, "rule"));
  return set.alerts.map((entry) => {
    let { rule } = entry;
    const seal = (was?: AlertRule): AlertRule => sealRule(cluster, rule, { was, scripts: set.scripts, reuse: true });
    const alike = [...free].filter((was) => was.run === rule.run && sameTeam(was, rule));
    const isUnchanged = (was: AlertRule): boolean =>
      same(Object.keys(was.params ?? {}).sort(), Object.keys(rule.params ?? {}).sort()) &&
      same(seal(was).params, was.params);
    const choose = (): void => {
      const was = alike.length === 1 ? alike[0] : alike.find(isUnchanged);
      rule = seal(was);
      if (was && alike.length > 1) free.delete(was);
    };
    problems.push(...problemAt(entry, choose));
    return { rule, owner: set.owner, source: set.sourceOf(entry) };
  });
}

async function plan(planning: Planning): Promise<KindPlan<Put, StoredAlertRule>> {
  const { db, set } = planning;
  const stored = await listAlertRules(db);
  const paired = pair(planning, sealed(planning, stored), stored);
  const differs = ({ was, rule, owner }: Put): boolean => was?.owner !== owner || !same(was.rule, rule);
  const held = stored.filter((each) => holds(db, set, each));
  const remove = held.filter((each) => !paired.some(({ was }) => was === each));
  return {
    changes: [
      ...paired.filter(differs).map(({ was, rule, owner }) => ({
        kind: "alert" as const,
        id: rule.run,
        before: was?.rule ?? null,
        after: rule,
        owners: was && was.owner !== owner ? ([was.owner, owner] as [string, string]) : undefined,
      })),
      ...remove.map(({ rule }) => ({ kind: "alert" as const, id: rule.run, before: rule, after: null })),
    ],
    put: paired.filter((each) => differs(each) || (each.owner !== null && each.was?.source !== each.source)),
    remove,
    held: held.length,
  };
}

async function record({ cluster, tx, actor }: Writing, id: number, before?: Wanted, after?: Wanted): Promise<void> {
  const fields = diff({ ...before?.rule, owner: before?.owner }, { ...after?.rule, owner: after?.owner });
  const action = !before ? "create" : after ? "edit" : "delete";
  if (fields.length > 0)
    await audit(tx, [
      { entity: "alert", entity_id: String(id), team: (after ?? before)?.rule.team, actor, action, fields },
    ]);
  cluster.catalog.touch(tx);
}

export const alerts: ThingKind<Put, StoredAlertRule> = {
  name: "alert",
  plan,
  async put(writing, items) {
    for (const { was, ...now } of items) {
      if (was) await replaceAlertRule(writing.tx, { ...now, id: was.id });
      await record(writing, was?.id ?? (await insertAlertRule(writing.tx, now)), was, now);
    }
  },
  async remove(writing, items) {
    await deleteAlertRules(writing.tx, pluck(items, "id"));
    for (const was of items) await record(writing, was.id, was);
  },
};
