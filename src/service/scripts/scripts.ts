import { z } from "zod";
import { syntaxFaultOf } from "../../executors/module-syntax.ts";
import { text } from "../../language/text.ts";
import { authorize, can, INSTALLATION } from "../../model/access/access.ts";
import { conflict, invalidField, notFound, staleVersion } from "../../model/errors.ts";
import { shortText } from "../../model/fields.ts";
import { pageQuery } from "../../model/requests.ts";
import { parseScript } from "../../model/scripts/check.ts";
import { type ScriptDefinition, type scriptDefinition, scriptsUsedBy } from "../../model/scripts/script.ts";
import { validate } from "../../model/validate.ts";
import type { List } from "../../model/views/common.ts";
import type { ScriptView } from "../../model/views/scripts.ts";
import type { Tx } from "../../store/db.ts";
import type { StoredScript } from "../../store/scripts/scripts.ts";
import { guardScript, scriptsBehind } from "../access/guards.ts";
import type { Context } from "../context.ts";
import { slicePage } from "../paging.ts";
import { noSuchScript } from "./missing.ts";
import { changeScripts, definedTwice, lockScripts } from "./storing.ts";

export type ScriptInput = z.input<typeof scriptDefinition>;

const named = z.looseObject({ id: shortText });
const versioned = z.looseObject({ id: shortText.optional(), version: z.int().min(1).optional() });

function view(context: Context, id: string): ScriptView {
  const { catalog } = context.cluster;
  const script = catalog.summary(id);
  if (!script) throw notFound(noSuchScript(catalog, id));
  const stored = catalog.local.has(id) ? undefined : catalog.stored.get(id);
  const trusted = can(context.actor, "scripts", INSTALLATION);
  return {
    id,
    type: script.type,
    title: script.title ?? null,
    description: script.description ?? null,
    params: script.params ?? null,
    origin: stored ? stored.owner && (stored.source ?? stored.owner) : (catalog.source(id) ?? null),
    editable: stored?.owner === null,
    alert_rules: catalog.rules.filter(({ rule }) => scriptsBehind(catalog, rule.run).has(id)).map((each) => each.id),
    version: stored?.version ?? null,
    definition: stored && trusted ? stored.definition : null,
  };
}

export async function listScripts(context: Context, query: z.input<typeof pageQuery> = {}): Promise<List<ScriptView>> {
  const { catalog } = context.cluster;
  authorize(context.actor, "view", INSTALLATION);
  const { items, next_cursor } = slicePage(catalog.ids().sort(), validate(pageQuery, query));
  return { items: items.map((id) => view(context, id)), next_cursor };
}

export async function getScript(context: Context, id: string): Promise<ScriptView> {
  authorize(context.actor, "view", INSTALLATION);
  return view(context, validate(named, { id }).id);
}

/** Stores what `define` makes of the script as it is, or deletes it on null. */
async function change(
  context: Context,
  id: string,
  define: (was: StoredScript | undefined) => ScriptDefinition | null,
): Promise<void> {
  const { cluster, actor } = context;
  await cluster.store.transaction(async (tx: Tx) => {
    const stored = await lockScripts(tx);
    const definition = define(stored.get(id));
    for (const each of [id, ...(definition ? scriptsUsedBy(definition) : [])]) guardScript(context, each);
    await changeScripts(
      cluster,
      tx,
      actor.name,
      stored,
      definition
        ? { put: [{ id, definition, owner: null, source: stored.get(id)?.source ?? null }] }
        : { remove: [id] },
    );
  });
}

function editable(context: Context, id: string, was: StoredScript | undefined): StoredScript {
  const origin = was ? was.owner && (was.source ?? was.owner) : context.cluster.catalog.source(id);
  if (origin)
    throw conflict(
      "owned_by_file",
      text(
        `"${id}" comes from ${origin}. Change it there.`,
        `Скрипт «${id}» задан здесь: ${origin}. Измените его там.`,
      ),
    );
  if (!was) throw notFound(noSuchScript(context.cluster.catalog, id));
  return was;
}

/** A module that can't be parsed would only fail at its next run, when its author is no longer looking. */
async function checkSource(source: unknown): Promise<void> {
  const fault = typeof source === "string" && (await syntaxFaultOf(source));
  if (!fault) return;
  const { line, column, message } = fault;
  throw invalidField(
    "source",
    text(
      `Syntax error at line ${line}, column ${column}: ${message}.`,
      `Синтаксическая ошибка в строке ${line}, столбце ${column}: ${message}.`,
    ),
  );
}

export async function createScript(context: Context, input: ScriptInput & { id: string }): Promise<ScriptView> {
  authorize(context.actor, "scripts", INSTALLATION);
  const { id, ...fields } = validate(named, input);
  const definition = parseScript(fields);
  await checkSource(fields.source);
  await change(context, id, (was) => {
    const elsewhere = was ? was.owner && (was.source ?? was.owner) : context.cluster.catalog.source(id);
    if (elsewhere !== undefined) throw definedTwice(id, elsewhere);
    return definition;
  });
  return view(context, id);
}

/** Changes the given fields; null unsets one. With `replace`, the fields that are not given are unset too. */
export async function updateScript(
  context: Context,
  id: string,
  input: Record<string, unknown> & { version?: number },
  { replace = false } = {},
): Promise<ScriptView> {
  authorize(context.actor, "scripts", INSTALLATION);
  const { id: repeated = id, version, ...fields } = validate(versioned, input);
  if (repeated !== id)
    throw invalidField(
      "id",
      text("An edit can't change the id. Create a new script.", "Id нельзя сменить. Создайте новый скрипт."),
    );
  await checkSource(fields.source);
  await change(context, validate(named, { id }).id, (found) => {
    const was = editable(context, id, found);
    if (version !== undefined && version !== was.version) throw staleVersion(version, was.version);
    const merged = Object.entries({ ...(replace ? {} : was.definition), ...fields });
    // A null `body` means that none is sent. Only an edit that names the field, and replaces nothing, unsets it.
    const kept = merged.filter(
      ([name, value]) => value !== null || (name === "body" && (replace || !(name in fields))),
    );
    return parseScript(Object.fromEntries(kept));
  });
  return view(context, id);
}

/** Schedules that use it stay, marked `script_missing`. */
export async function deleteScript(context: Context, id: string): Promise<void> {
  authorize(context.actor, "scripts", INSTALLATION);
  await change(context, validate(named, { id }).id, (was) => editable(context, id, was) && null);
}
