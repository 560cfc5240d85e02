import { TickwellError } from "../../model/errors.ts";
import type { Params } from "../../model/fields.ts";
import { secretNames } from "../../model/secrets/params.ts";
import { listAlertRules, replaceAlertRule } from "../../store/alerts/rules.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import { getSchedules, updateSchedules } from "../../store/schedules/schedules.ts";
import { clearChanges, clearRuns, type Reached, schedulesOfScript } from "../../store/secrets/params.ts";
import { briefly, type Cluster } from "../cluster/cluster.ts";
import { lockSchedules } from "../schedules/revision.ts";
import { sealParams, sealRule } from "./params.ts";

/**
 * A param may have been stored before its script marked it as secret, and 0.2.0 stored them all in the clear. Only a
 * running instance knows a script's schema, so this is no migration. It gives a pass to call when the catalog changes,
 * which seals such values in schedules and alert rules, and takes them out of history and the audit trail, a slice at a time.
 */
export function paramsClearer(cluster: Cluster): () => Promise<number | null> {
  const { store, catalog } = cluster;
  /** By script: the names that this process has dealt with. */
  const done = new Map<string, string>();
  let going: { work: string; reached: Reached | null } | undefined;

  const rulesOf = (script_id: string) => catalog.rules.filter(({ rule }) => rule.run === script_id);

  async function seal(id: number, names: readonly string[]): Promise<void> {
    await store.transaction(async (tx) => {
      for (const { schedule } of await lockSchedules(tx, [id])) {
        const { definition } = schedule;
        const params = sealParams(cluster, definition.script_id, definition.params, names);
        await updateSchedules(tx, [{ ...schedule, definition: { ...definition, params } }]);
      }
    }, briefly(cluster));
  }

  async function sealRules(script_id: string): Promise<void> {
    await store.transaction(async (tx) => {
      await tx.dialect.lockNames(tx, "definitions", [""]);
      for (const each of await listAlertRules(tx))
        if (each.rule.run === script_id) await replaceAlertRule(tx, { ...each, rule: sealRule(cluster, each.rule) });
      catalog.touch(tx);
    }, briefly(cluster));
  }

  async function sealStored(script_id: string, names: readonly string[]): Promise<void> {
    const sealIfClear = async (name: string, params: Params, work: () => Promise<void>): Promise<void> => {
      try {
        if (sealParams(cluster, script_id, params, names) !== params) await work();
      } catch (error) {
        // With no key it goes on running, and the next start tries again.
        if (!(error instanceof TickwellError) || error.kind !== "invalid") throw error;
        cluster.signals.emit("notice", "warn", `${name} is stored unencrypted. ${error.message}`);
      }
    };
    for (const { id, definition } of (await getSchedules(store, await schedulesOfScript(store, script_id))).values())
      await sealIfClear(`"${definition.name}"`, definition.params, () => seal(id, names));
    for (const { id, rule } of rulesOf(script_id))
      await sealIfClear(`The alert rule ${id}`, rule.params ?? {}, () => sealRules(script_id));
  }

  /** False if there is more to do. */
  async function clear(script_id: string, names: readonly string[]): Promise<boolean> {
    const [key, work] = [`secret params of ${script_id}`, `${script_id} ${names}`];
    if (going?.work !== work) {
      await sealStored(script_id, names);
      if ((await getMeta(store, key)) === String(names)) return true;
      for (const id of await schedulesOfScript(store, script_id))
        await store.transaction((tx) => clearChanges(tx, "schedule", id, names), briefly(cluster));
      for (const { id } of rulesOf(script_id))
        await store.transaction((tx) => clearChanges(tx, "alert", id, names), briefly(cluster));
      going = { work, reached: null };
    }
    const from = going.reached;
    going.reached = await store.transaction((tx) => clearRuns(tx, script_id, names, from), briefly(cluster));
    if (going.reached) return false;
    going = undefined;
    await setMeta(store, key, String(names));
    return true;
  }

  return async () => {
    for (const id of catalog.ids()) {
      const names = secretNames(catalog.summary(id)?.params);
      if (names.length === 0 || done.get(id) === String(names)) continue;
      if (!(await clear(id, names))) return 0;
      done.set(id, String(names));
    }
    return null;
  };
}
