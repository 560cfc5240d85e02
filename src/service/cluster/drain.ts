import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { authorize, knowsOf, SOMEWHERE } from "../../model/access/access.ts";
import { didYouMean, notFound } from "../../model/errors.ts";
import { shortText } from "../../model/fields.ts";
import { pluck } from "../../model/lists.ts";
import { validate } from "../../model/validate.ts";
import type { InstanceView } from "../../model/views/cluster.ts";
import type { List } from "../../model/views/common.ts";
import { listLeases, setDraining } from "../../store/cluster/leases.ts";
import { auditChange } from "../audit.ts";
import type { Context } from "../context.ts";
import { viewInstances } from "./instances.ts";

/** Every process of that name takes no new work, until it is undrained or restarted. Gives those processes. */
export const drainInstance = (context: Context, name: string): Promise<List<InstanceView>> =>
  drain(context, name, true);

export const undrainInstance = (context: Context, name: string): Promise<List<InstanceView>> =>
  drain(context, name, false);

async function drain(context: Context, given: string, draining: boolean): Promise<List<InstanceView>> {
  const { cluster, actor } = context;
  authorize(actor, "admin", SOMEWHERE);
  const name = validate(shortText, given);
  await cluster.store.transaction(async (tx) => {
    const all = (await listLeases(tx)).filter(({ team }) => !team || knowsOf(actor, "admin", { team }));
    const leases = all.filter((lease) => lease.name === name);
    if (leases.length === 0) {
      const hint = didYouMean(nearest(name, pluck(all, "name")));
      throw notFound(text(`There is no instance "${name}".${hint.en}`, `Экземпляра «${name}» нет.${hint.ru}`));
    }
    for (const { team = null } of leases) authorize(actor, "admin", { team });
    const changing = leases.filter((lease) => (lease.draining_since !== null) !== draining);
    if (changing.length === 0) return;
    await setDraining(tx, pluck(changing, "token"), draining ? tx.now : null);
    await auditChange(tx, context, ["instance", name, leases[0]?.team], { draining: !draining }, { draining });
    cluster.catalog.touch(tx);
  });
  return { items: (await viewInstances(context, "admin")).filter((view) => view.name === name), next_cursor: null };
}
