// Seals secret params on their way into the database, and opens them for one attempt.

import { text } from "../../language/text.ts";
import type { AlertRule } from "../../model/alerts/rule.ts";
import { encrypt } from "../../model/encryption.ts";
import { conflict, invalidField, TickwellError, within } from "../../model/errors.ts";
import type { Params } from "../../model/fields.ts";
import { readJson, writeJson } from "../../model/json.ts";
import type { Run } from "../../model/runs/run.ts";
import { canonical } from "../../model/schedules/change.ts";
import { formOf, type Inputs, refuseRequired, secretNamesOf } from "../../model/schedules/inputs.ts";
import type { ScheduleDefinition } from "../../model/schedules/schedule.ts";
import { INLINE } from "../../model/scripts/script.ts";
import { HIDDEN, hideParams, isSealed, PARAMS, SEALED, sealedNames, secretNames } from "../../model/secrets/params.ts";
import { type HandedSecret, KEY_VARIABLE, WRONG_KEY } from "../../model/secrets/secret.ts";
import type { Catalog } from "../cluster/catalog.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Key, SecretKeys } from "./keys.ts";

type Place = Pick<Cluster, "catalog" | "store">;

const SEALED_TEXT = new RegExp(`${SEALED}\\w+:[\\w+/=]+`, "g");

/** A file can't be shared by the instances of a cluster, so only SQLite gets a key made for it. */
export function newKey({ catalog, store }: Place): Key {
  if (store.driver.alone) return catalog.secrets.keys.make();
  throw conflict(
    "secrets_key",
    text(
      `On PostgreSQL, stored secrets need a key. Make one with "openssl rand -base64 32", and start every server with it in ${KEY_VARIABLE}.`,
      `На PostgreSQL хранимым секретам нужен ключ. Создайте его командой «openssl rand -base64 32» и запустите каждый сервер с ним в ${KEY_VARIABLE}.`,
    ),
  );
}

/** The key for a new value: `in_use`, which the stored secrets are under, or else the newest. */
export function keyFor(cluster: Place, in_use: string | undefined): Key {
  const { keys } = cluster.catalog.secrets;
  const choose = (): Key | undefined => (in_use ? keys.find(in_use) : (keys.newestGiven() ?? keys.newestFiled()));
  if (!choose()) keys.reload();
  const key = choose() ?? (in_use ? undefined : newKey(cluster));
  if (!key) throw conflict("secrets_key", WRONG_KEY);
  return key;
}

const sealText = (key: Key, plain: string): string => `${SEALED}${key.id}:${encrypt(key.bytes, plain, PARAMS)}`;

/** Null if the value is gone, its key is not here, or it has been tampered with. */
function openText(keys: SecretKeys, sealed: string): string | null {
  const [id = "", encrypted = ""] = sealed.slice(SEALED.length).split(":");
  return keys.decrypt(id, encrypted, PARAMS);
}

/** The value as JSON. It is sealed together with its script's id, so a copy that is given to another script won't open. */
function openValue(keys: SecretKeys, script_id: string, sealed: string): string | null {
  const [plain, owner] = [openText(keys, sealed), writeJson(script_id)];
  return plain?.startsWith(owner) ? plain.slice(owner.length) : null;
}

/** A stored text with every sealed value in it under `key`. One that can't be opened stays as it is. */
export const resealed = (keys: SecretKeys, key: Key, stored: string): string =>
  stored.replace(SEALED_TEXT, (sealed) => {
    const plain = openText(keys, sealed);
    return plain === null ? sealed : sealText(key, plain);
  });

/** Whether two values differ in nothing but sealed texts, which are different each time that they are made. */
export function sameButSealed(one: unknown, other: unknown): boolean {
  const blank = (value: unknown): string => canonical(value).replace(SEALED_TEXT, SEALED);
  return blank(one) === blank(other);
}

/** The params with each of `names` sealed. It is the same object if none needs it. */
export function sealParams(cluster: Place, script_id: string, params: Params, names: readonly string[]): Params {
  let sealed = params;
  for (const name of names) {
    const [value, field] = [params[name], `params.${name}`];
    if (value === undefined || isSealed(value)) continue;
    if (value === HIDDEN)
      throw invalidField(
        field,
        text(
          `"${HIDDEN}" stands for a secret value, and none is stored here. Give the value itself.`,
          `«${HIDDEN}» заменяет секретное значение, а здесь его нет. Укажите само значение.`,
        ),
      );
    try {
      const key = keyFor(cluster, cluster.catalog.secrets.key_id);
      sealed = { ...sealed, [name]: sealText(key, writeJson(script_id) + writeJson(value)) };
    } catch (error) {
      if (!(error instanceof TickwellError)) throw error;
      throw invalidField(field, text(`It is a secret. ${error.text.en}`, `Это секрет. ${error.text.ru}`));
    }
  }
  return sealed;
}

/** The params with the stored value in place of each `***` that stands for one. */
export function withStored(params: Params, stored: Params, names: readonly string[]): Params {
  const kept = Object.entries(stored).filter(
    ([name, value]) => params[name] === HIDDEN && (isSealed(value) || names.includes(name)),
  );
  return kept.length === 0 ? params : { ...params, ...Object.fromEntries(kept) };
}

interface Sealing<T> {
  /** What it replaces. */
  was?: T;
  /** Scripts that are stored along with it, which the catalog doesn't have yet. */
  scripts?: { id: string; definition: { params?: Params } }[];
  /** Keep the stored text of a value that is given again, so that a set which has not changed shows no difference. */
  reuse?: boolean;
}

/** A script, and the params that a schedule, its check or an alert rule has for it. */
type Use = { script_id?: string; params?: Params; team?: string | null; inputs?: Inputs };

const scriptOf = ({ catalog }: Place, { script_id = INLINE, team }: Use, { scripts = [] }: Sealing<unknown>) =>
  script_id === INLINE
    ? {}
    : (scripts.find(({ id }) => id === script_id)?.definition ?? catalog.summary(script_id, team));

function sealUse(cluster: Place, use: Use, sealing: Sealing<Use | null>): Params {
  const [{ script_id = INLINE, params: given = {}, inputs = {} }, { was, reuse }] = [use, sealing];
  const script: { params?: Params } | undefined = scriptOf(cluster, use, sealing);
  const stored = (was?.script_id === script_id && was.params) || {};
  // While no instance has the script, what was secret stays so.
  const names = [...secretNamesOf({ inputs }, script?.params), ...(script ? [] : sealedNames(stored))];
  let params = withStored(given, stored, names);
  for (const name of reuse ? names : []) {
    const old = stored[name];
    if (isSealed(old) && openValue(cluster.catalog.secrets.keys, script_id, old) === writeJson(params[name]))
      params = { ...params, [name]: old };
  }
  return sealParams(cluster, script_id, params, names);
}

/** A schedule's definition as it is to be stored. It also checks the inputs that take their schema from the script. */
export function sealDefinition(
  cluster: Place,
  definition: ScheduleDefinition,
  sealing: Sealing<ScheduleDefinition>,
): ScheduleDefinition {
  const { team, wait_for } = definition;
  const script: { params?: Params } | undefined = scriptOf(cluster, definition, sealing);
  if (script) refuseRequired(definition, formOf(definition, script.params));
  const params = sealUse(cluster, definition, sealing);
  const sealed = params === definition.params ? definition : { ...definition, params };
  if (!wait_for?.params) return sealed;
  const ofCheck = (): Params => sealUse(cluster, { ...wait_for, team }, { ...sealing, was: sealing.was?.wait_for });
  return { ...sealed, wait_for: { ...wait_for, params: within("wait_for", ofCheck) } };
}

/** An alert rule as it is to be stored. */
export function sealRule(cluster: Place, rule: AlertRule, sealing: Sealing<AlertRule> = {}): AlertRule {
  const useOf = ({ run, params, team }: AlertRule): Use => ({ script_id: run, params, team });
  const params = rule.params && sealUse(cluster, useOf(rule), { ...sealing, was: sealing.was && useOf(sealing.was) });
  return params === rule.params ? rule : { ...rule, params };
}

/** An alert rule as it is shown. It is the same object if it has no secret params. */
export function hideInRule(catalog: Catalog, rule: AlertRule): AlertRule {
  const params = rule.params && hideParams(rule.params, secretNames(catalog.summary(rule.run, rule.team)?.params));
  return params === rule.params ? rule : { ...rule, params };
}

/** The params that a run's script marks as secret. */
export const secretNamesOfScript = (catalog: Catalog, of: { script_id: string; team?: string | null }) =>
  secretNames(catalog.summary(of.script_id, of.team)?.params);

/** A run's sealed params, opened. Each value is JSON. */
export function openParams(
  { secrets }: Catalog,
  { script_id, params }: Pick<Run, "script_id" | "params">,
): HandedSecret[] {
  if (!params?.includes(SEALED)) return [];
  return Object.entries(readJson(params) as Params).flatMap(([name, value]) =>
    isSealed(value) ? { name, reader: PARAMS, value: openValue(secrets.keys, script_id, value) } : [],
  );
}

/** A child's param is secret if its own script says so, or if its parent has `found` a secret in it, as in `Bearer KEY`. */
export function sealChild(cluster: Place, run: Run, found: string[] = []): Run {
  const names = [...found, ...secretNamesOfScript(cluster.catalog, run)];
  if (run.params === null || names.length === 0) return run;
  return { ...run, params: writeJson(sealParams(cluster, run.script_id, readJson(run.params), names)) };
}
