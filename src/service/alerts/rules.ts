// This folder has what people do with alert rules, and about ticks that were missed.

import type { z } from "zod";
import { alertRun } from "../../engine/alerts/sending.ts";
import { placeAlerts } from "../../engine/alerts/teams.ts";
import { enqueue } from "../../engine/runs/admission.ts";
import { hideInRule, sealRule } from "../../engine/secrets/params.ts";
import { text } from "../../language/text.ts";
import { type Actor, authorize, authorizeList, covers, SOMEWHERE } from "../../model/access/access.ts";
import { type AlertRule, alertRule } from "../../model/alerts/rule.ts";
import { TEST_MESSAGE } from "../../model/alerts/words.ts";
import { checkVersion, versionOf } from "../../model/content-version.ts";
import { conflict, invalidField, notFound } from "../../model/errors.ts";
import { withoutUndefined } from "../../model/lists.ts";
import { pageQuery } from "../../model/requests.ts";
import type { Run } from "../../model/runs/run.ts";
import { validate } from "../../model/validate.ts";
import { type AlertRuleView, type AlertTestView, alertRulePatch, alertTestRequest } from "../../model/views/alerts.ts";
import type { List } from "../../model/views/common.ts";
import {
  deleteAlertRules,
  insertAlertRule,
  listAlertRules,
  replaceAlertRule,
  type StoredAlertRule,
} from "../../store/alerts/rules.ts";
import type { Tx } from "../../store/db.ts";
import { guardUse, knownScriptIds, teamOfScript } from "../access/guards.ts";
import { authorizeIn, teamForNew } from "../access/teams.ts";
import { auditChange } from "../audit.ts";
import type { Context } from "../context.ts";
import { lockDefinitions } from "../find.ts";
import { slicePage } from "../paging.ts";
import { viewRun } from "../runs/view.ts";
import { noSuchScript } from "../scripts/missing.ts";

/** A path gives it as text. */
type Id = number | string;

function view({ cluster }: Context, { id, rule, owner, source }: StoredAlertRule): AlertRuleView {
  const {
    on,
    run,
    params = {},
    after_failures = 1,
    tags = [],
    language = "en",
    summarise = true,
  } = hideInRule(cluster.catalog, rule);
  const standing = { origin: owner && (source ?? owner), editable: owner === null };
  const script_missing = cluster.catalog.missingEverywhere(run) !== null;
  return {
    id,
    version: versionOf(rule),
    team: rule.team ?? null,
    on,
    run,
    params,
    after_failures,
    tags,
    language,
    summarise,
    ...standing,
    script_missing,
  };
}

function managed(actor: Actor, rules: StoredAlertRule[]): StoredAlertRule[] {
  const scope = authorizeList(actor, "admin");
  return rules.filter(({ rule }) => covers(scope, rule.team));
}

async function readRules({ cluster, actor }: Context): Promise<StoredAlertRule[]> {
  return managed(actor, cluster.catalog.rules);
}

function find(rules: StoredAlertRule[], id: Id): StoredAlertRule {
  const found = rules.find((each) => String(each.id) === String(id));
  if (!found) throw notFound(text(`There is no alert rule ${id}.`, `Правила оповещения ${id} нет.`));
  return found;
}

async function lockEditable({ actor }: Context, tx: Tx, id: Id): Promise<StoredAlertRule> {
  await lockDefinitions(tx);
  const stored = find(managed(actor, await listAlertRules(tx)), id);
  if (stored.owner === null) return stored;
  const file = stored.source ?? stored.owner;
  throw conflict(
    "owned_by_file",
    text(`This rule comes from ${file}. Change it there.`, `Это правило задано в файле ${file}. Измените его там.`),
  );
}

/** A mistyped script would show only when the first alert fails to come. */
function guardDelivery(context: Context, { team = null, run }: AlertRule): void {
  authorizeIn(context, "admin", team);
  if (!context.cluster.catalog.summary(run))
    throw invalidField("run", noSuchScript(knownScriptIds(context, "admin"), run));
  guardUse(context, "admin", team, run, "run");
}

/** Makes a change with its audit entry, and tells every instance. */
async function change(
  context: Context,
  work: (tx: Tx) => Promise<{ id: number; before?: AlertRule; after?: AlertRule }>,
): Promise<number> {
  const { cluster } = context;
  const id = await cluster.store.transaction(async (tx) => {
    const { id, before = null, after = null } = await work(tx);
    await auditChange(tx, context, ["alert", String(id), (after ?? before)?.team], before, after);
    cluster.catalog.touch(tx);
    return id;
  });
  return id;
}

export async function listAlerts(
  context: Context,
  query: z.input<typeof pageQuery> = {},
): Promise<List<AlertRuleView>> {
  const { items, next_cursor } = slicePage(await readRules(context), validate(pageQuery, query));
  return { items: items.map((each) => view(context, each)), next_cursor };
}

export async function getAlert(context: Context, id: Id): Promise<AlertRuleView> {
  return view(context, find(await readRules(context), id));
}

export async function createAlert(context: Context, input: z.input<typeof alertRule>): Promise<AlertRuleView> {
  await readRules(context);
  const { team: given, ...rule } = validate(alertRule, input);
  const team = teamForNew(context, "admin", given ?? teamOfScript(context, "admin", rule.run));
  guardDelivery(context, { ...rule, team });
  const stored = {
    rule: sealRule(context.cluster, team === null ? rule : { ...rule, team }),
    owner: null,
    source: null,
  };
  const id = await change(context, async (tx) => ({ id: await insertAlertRule(tx, stored), after: stored.rule }));
  return view(context, { id, ...stored });
}

/** Changes the given fields; null unsets one. */
export async function updateAlert(
  context: Context,
  id: Id,
  input: z.input<typeof alertRulePatch>,
): Promise<AlertRuleView> {
  await readRules(context);
  const { version, ...patch } = withoutUndefined(validate(alertRulePatch, input));
  await change(context, async (tx) => {
    const stored = await lockEditable(context, tx, id);
    const before = stored.rule;
    checkVersion(version, versionOf(before));
    const merged = Object.entries({ ...hideInRule(context.cluster.catalog, before), ...patch }).filter(
      ([, value]) => value !== null,
    );
    const wanted = validate(alertRule, Object.fromEntries(merged));
    if (wanted.run !== before.run || wanted.team !== before.team) guardDelivery(context, wanted);
    const after = sealRule(context.cluster, wanted, { was: before });
    await replaceAlertRule(tx, { ...stored, rule: after });
    return { id: stored.id, before, after };
  });
  return getAlert(context, id);
}

export async function deleteAlert(context: Context, id: Id): Promise<void> {
  authorize(context.actor, "admin", SOMEWHERE);
  await change(context, async (tx) => {
    const stored = await lockEditable(context, tx, id);
    await deleteAlertRules(tx, [stored.id]);
    return { id: stored.id, before: stored.rule };
  });
}

/** Sends a test through one rule, or all. It is a trial, so that a failure shows at once instead of being retried. */
export async function testAlerts(
  context: Context,
  input: z.input<typeof alertTestRequest> = {},
): Promise<AlertTestView> {
  const { cluster, actor } = context;
  const all = await readRules(context);
  const { rule_id } = validate(alertTestRequest, input);
  const rules = rule_id === undefined ? all : [find(all, rule_id)];
  if (rules.length === 0)
    throw conflict(
      "no_alert_rules",
      text("There are no alert rules to test. Add one first.", "Правил оповещения нет. Сначала добавьте правило."),
    );
  const detail = { requested_by: actor.name, trial: true } as const;
  const runsAt = (now: number): Run[] => rules.map(({ rule }) => alertRun(cluster, rule, TEST_MESSAGE, now, detail));
  const runs = await cluster.store.transaction(async (tx) =>
    enqueue(cluster, tx, await placeAlerts(cluster, tx, runsAt(tx.now))),
  );
  return { items: runs.map((run, index) => ({ rule_id: Number(rules[index]?.id), run: viewRun(context, run) })) };
}
