import type { Cluster } from "../../engine/cluster/cluster.ts";
import { text } from "../../language/text.ts";
import { conflict } from "../../model/errors.ts";
import { type Freeze, frozenAt, type StoredFreeze, writtenFreeze } from "../../model/freezes/freeze.ts";
import { diff } from "../../model/schedules/change.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { freezeWords } from "../../model/why/frozen.ts";
import { sentences } from "../../model/why/reason.ts";
import type { Tx } from "../../store/db.ts";
import { insertFreeze, retireFreeze } from "../../store/freezes/freezes.ts";
import { audit } from "../../store/schedules/changes.ts";

// How freezes are stored and audited, for the API and for files alike. The caller has locked the definitions.

type Entry = Freeze & Pick<StoredFreeze, "owner" | "source">;

const audited = (freeze?: Entry | null): object => (freeze ? { ...writtenFreeze(freeze), owner: freeze.owner } : {});

/** Null deletes it. An unchanged freeze is left alone. */
export async function changeFreeze(
  cluster: Cluster,
  tx: Tx,
  actor: string,
  was: StoredFreeze | undefined,
  after: Entry | null,
): Promise<void> {
  const fields = diff(audited(was), audited(after));
  if (was && after && fields.length === 0 && was.source === after.source) return;
  if (was) await retireFreeze(tx, was);
  if (after) {
    const { name, from_at, to_at, tags, note, team, owner, source } = after;
    const version = (was?.version ?? 0) + 1;
    await insertFreeze(tx, {
      name,
      from_at,
      to_at,
      tags,
      note,
      team,
      owner,
      source,
      version,
      written_at: tx.now,
      replaced_at: null,
    });
  }
  const action = !after ? "delete" : was ? "edit" : "create";
  await audit(tx, [
    { entity: "freeze", entity_id: String((after ?? was)?.name), team: (after ?? was)?.team, actor, action, fields },
  ]);
  cluster.catalog.touch(tx);
}

/** Someone who starts a frozen schedule by hand must say that they mean it. Gives the run's `forced`. */
export function passFreeze(
  { catalog }: Cluster,
  schedule: Schedule | undefined,
  force: boolean | undefined,
  now: number,
): true | undefined {
  const freeze = schedule && !force ? frozenAt(catalog.freezes, schedule, now) : null;
  if (!schedule || !freeze) return force || undefined;
  const remedy = text("To run it anyway, use force.", "Чтобы запустить вопреки ей, укажите force.");
  throw conflict("frozen", sentences(freezeWords(freeze, schedule.definition.timezone), remedy));
}
