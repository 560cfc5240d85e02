import type { z } from "zod";
import type { Cluster } from "../../engine/cluster/cluster.ts";
import { rootWarnings } from "../../formats/as-root.ts";
import { text } from "../../language/text.ts";
import { authorize, INSTALLATION } from "../../model/access/access.ts";
import { alertRule } from "../../model/alerts/rule.ts";
import { invalidField } from "../../model/errors.ts";
import { type FileProblem, type Place, refuseOver } from "../../model/files/file.ts";
import { pluck } from "../../model/lists.ts";
import { importRequest } from "../../model/requests.ts";
import { same } from "../../model/schedules/change.ts";
import { parseSchedule } from "../../model/schedules/input.ts";
import { parseScript } from "../../model/scripts/check.ts";
import { scriptsUsedBy } from "../../model/scripts/script.ts";
import { validate } from "../../model/validate.ts";
import type { ImportView } from "../../model/views/schedules.ts";
import { listAlertRules } from "../../store/alerts/rules.ts";
import type { Tx } from "../../store/db.ts";
import { describeTiming } from "../../timing/index.ts";
import { guardScript } from "../access/guards.ts";
import type { Context } from "../context.ts";
import { makeWay, replaceBuiltIn } from "../schedules/cleanup-schedule.ts";
import { lockKeys, type Upserted, upsert } from "../schedules/upsert.ts";
import { upcomingTicks } from "../schedules/view.ts";
import { changeScripts, lockScripts } from "../scripts/storing.ts";
import { changeAlertRules } from "./alerts.ts";
import { stallLimitFor } from "./apply.ts";
import { checkAgainst, problemAt, scriptWarnings } from "./checks.ts";
import { isShared } from "./ownership.ts";
import { type Definitions, pinned } from "./parts.ts";

type Request = z.output<typeof importRequest>;
type Read = Definitions & { warnings: FileProblem[] };

/** Ends a dry run's transaction, so that it is the real thing in all but the commit. */
class Rehearsed extends Error {
  results: Upserted[] = [];
}

/** Copies a file's definitions into the database, all or none. New schedules are inactive unless `activate`. */
export async function importSchedules(context: Context, input: z.input<typeof importRequest>): Promise<ImportView> {
  const { cluster, actor, language } = context;
  authorize(actor, "scripts", INSTALLATION);
  const request = validate(importRequest, input);
  const { activate = false, dry_run = false, instance = cluster.settings.instance_id } = request;
  if (activate) authorize(actor, "toggle", INSTALLATION);
  const read = await definitionsIn(cluster, request);
  if (read.alerts.length > 0) authorize(actor, "admin", INSTALLATION);
  const used = [
    ...read.schedules.map((each) => each.definition.script_id),
    ...read.scripts.flatMap((each) => [each.id, ...scriptsUsedBy(each.definition)]),
  ];
  for (const id of new Set(used)) guardScript(context, id);
  if (isShared(cluster.store))
    read.schedules = read.schedules.map((each) => (each.host_bound ? pinned(each, instance) : each));

  const results = await cluster.store
    .transaction(async (tx) => {
      const results = await storeAll(context, tx, read, activate);
      if (dry_run) throw Object.assign(new Rehearsed(), { results });
      return results;
    }, stallLimitFor(read.schedules.length))
    .catch((error) => (error instanceof Rehearsed ? error.results : Promise.reject(error)));

  const now = cluster.store.clock.now();
  const warnings = [...read.warnings, ...scriptWarnings(cluster.catalog, read)];
  return {
    dry_run,
    schedules: results.map(({ schedule, action }) => {
      const { key, name, script_id, command, is_active, timezone } = schedule.definition;
      const description = describeTiming(schedule.definition)[language];
      return {
        key: String(key),
        name,
        script_id,
        command,
        action,
        is_active,
        timezone,
        description,
        preview: upcomingTicks(schedule, now),
      };
    }),
    scripts: read.scripts.map(({ id, definition }) => ({ id, type: definition.type })),
    warnings: warnings.map(({ file, line, text }) => ({ file, line, message: text[language] })),
  };
}

async function storeAll(
  { cluster, actor }: Context,
  tx: Tx,
  read: Definitions,
  activate: boolean,
): Promise<Upserted[]> {
  const keys = read.schedules.map((each) => each.definition.key);
  await makeWay(cluster, tx, pluck(read.schedules, "definition"));
  const [holders, scripts] = [await lockKeys(tx, keys), await lockScripts(tx)];
  checkAgainst(cluster, tx.now, read, { holders, scripts, isOurs: (owner) => owner === null });
  const unowned = { owner: null, source: null };
  const put = read.scripts.map(({ id, definition }) => ({ id, definition, ...unowned }));
  await changeScripts(cluster, tx, actor.name, scripts, { put });

  const rules = await listAlertRules(tx);
  const added = read.alerts.flatMap(({ rule }) =>
    rules.some((each) => same(each.rule, rule)) ? [] : { rule, ...unowned },
  );
  await changeAlertRules(cluster, tx, actor.name, added);

  const entries = read.schedules.map(({ definition }) => {
    const holder = holders.get(definition.key);
    // A repeat leaves the switch where someone has put it.
    const repeat = holder?.deleted_at === null;
    const is_active = activate ? definition.is_active : Boolean(repeat && holder.definition.is_active);
    return { definition: { ...definition, is_active } };
  });
  await replaceBuiltIn(cluster, tx, actor.name, pluck(entries, "definition"), null);
  return upsert(cluster, tx, actor.name, entries, null, holders);
}

async function definitionsIn(cluster: Cluster, { content, definitions, name, ...options }: Request): Promise<Read> {
  const { timezone, max_jitter_seconds } = cluster.settings;
  const environment = { now: cluster.store.clock.now(), max_jitter_seconds, anchor: "unknown" as const };
  if (definitions && content === undefined) return checked(definitions, { ...environment, timezone });
  if (definitions || content === undefined)
    throw invalidField(
      "content",
      text("Give either content or definitions.", "Укажите либо content, либо definitions."),
    );
  const { readText, notImported } = await import("../../formats/index.ts");
  const set = await readText(name ?? "import", content, { ...options, ...environment, default_timezone: timezone });
  refuseOver(set.errors);
  return { ...set, warnings: [...set.warnings, ...notImported(set)] };
}

/** What a client has read is no more trusted than its text would be. */
function checked(given: NonNullable<Request["definitions"]>, environment: Parameters<typeof parseSchedule>[1]): Read {
  const problems: FileProblem[] = [];
  const each = <T extends Place, R>(items: T[], parse: (item: T) => R): R[] => {
    const parsed: R[] = [];
    for (const item of items) problems.push(...problemAt(item, () => parsed.push(parse(item))));
    return parsed;
  };
  const [keys, ids] = [new Set<string>(), new Set<string>()];
  const once = (field: string, name: string | null, seen: Set<string>): string => {
    if (name === null || seen.has(name))
      throw invalidField(field, text("Each entry needs one of its own.", "У каждой записи должно быть своё значение."));
    seen.add(name);
    return name;
  };
  const read: Definitions = {
    schedules: each(given.schedules, (item) => {
      const definition = parseSchedule(item.definition, environment);
      return { ...item, definition: { ...definition, key: once("key", definition.key, keys) } };
    }),
    scripts: each(given.scripts, (item) => ({
      ...item,
      id: once("id", item.id, ids),
      definition: parseScript(item.definition),
    })),
    alerts: each(given.alerts, (item) => ({ ...item, rule: validate(alertRule, item.rule) })),
  };
  refuseOver(problems);
  return { ...read, warnings: rootWarnings(read.schedules, false) };
}
