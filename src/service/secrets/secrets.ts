// What people do with stored secrets. A value goes in here, and no operation gives it back.

import type { z } from "zod";
import { seal } from "../../engine/secrets/keys.ts";
import { text } from "../../language/text.ts";
import {
  type Actor,
  authorize,
  authorizeList,
  can,
  EVERYTHING,
  INSTALLATION,
  knowsOf,
  SOMEWHERE,
  scopeOf,
} from "../../model/access/access.ts";
import { notFound } from "../../model/errors.ts";
import type { ChangeAction } from "../../model/schedules/change.ts";
import type { SecretEntry } from "../../model/secrets/secret.ts";
import { validate } from "../../model/validate.ts";
import type { List } from "../../model/views/common.ts";
import { type SecretView, secretNamed, secretOwner, secretQuery, secretRequest } from "../../model/views/secrets.ts";
import type { Tx } from "../../store/db.ts";
import { audit } from "../../store/schedules/changes.ts";
import { insertSecret, listSecretEntries, removeSecret } from "../../store/secrets/secrets.ts";
import { teamForNew } from "../access/teams.ts";
import type { Context } from "../context.ts";
import { lockDefinitions } from "../find.ts";
import { slicePage } from "../paging.ts";
import { currentKey } from "./rekey.ts";
import { viewSecrets } from "./view.ts";

export async function listSecrets(
  context: Context,
  query: z.input<typeof secretQuery> = {},
): Promise<List<SecretView>> {
  const scope = authorizeList(context.actor, "scripts");
  const { team, ...page } = validate(secretQuery, query);
  const entries = await listSecretEntries(context.cluster.store, scope);
  const { items, next_cursor } = slicePage(
    entries.filter((entry) => team === undefined || entry.team === team),
    page,
  );
  return { items: await viewSecrets(context, items), next_cursor };
}

type Named = Pick<SecretEntry, "name" | "team">;

async function record({ cluster, actor }: Context, tx: Tx, { name, team }: Named, action: ChangeAction): Promise<void> {
  const fields = action === "edit" ? [{ field: "value", old: null, new: "changed" }] : [];
  await audit(tx, [{ entity: "secret", entity_id: name, team, actor: actor.name, action, fields }]);
  cluster.catalog.touch(tx);
}

export async function setSecret(
  context: Context,
  secret: string,
  input: z.input<typeof secretRequest>,
): Promise<SecretView> {
  const { cluster, actor } = context;
  authorize(actor, "scripts", SOMEWHERE);
  const { name } = validate(secretNamed, { name: secret });
  const { value, team: given } = validate(secretRequest, input);
  const team = teamForNew(context, "scripts", given);
  const stored = await cluster.store.transaction(async (tx) => {
    // Changes take turns, so that all secrets are under one key at any time.
    await lockDefinitions(tx);
    const named = { name, team };
    const sealed = seal(await currentKey(cluster, tx), named, value);
    const trusted = can(actor, "scripts", INSTALLATION) ? 1 : 0;
    const row = { ...named, ...sealed, set_by: actor.name, set_at: tx.now, trusted } as const;
    const replaced = await removeSecret(tx, named);
    await insertSecret(tx, row);
    await record(context, tx, named, replaced ? "edit" : "create");
    return row;
  });
  return (await viewSecrets(context, [stored]))[0] as SecretView;
}

/** Those who have `scripts` in just one team need not name it. */
function soleTeam(actor: Actor): string | null {
  const scope = scopeOf(actor, "scripts");
  return scope !== EVERYTHING && scope.length === 1 ? String(scope[0]) : null;
}

/** It needs no key, so that secrets whose key is lost can be cleared away. */
export async function deleteSecret(
  context: Context,
  secret: string,
  query: z.input<typeof secretOwner> = {},
): Promise<void> {
  const { cluster, actor } = context;
  authorize(actor, "scripts", SOMEWHERE);
  const { name } = validate(secretNamed, { name: secret });
  const team = validate(secretOwner, query).team ?? soleTeam(actor);
  const whose = team === null ? text("", "") : text(` in the team "${team}"`, ` в команде «${team}»`);
  const absent = notFound(
    text(`There is no stored secret "${name}"${whose.en}.`, `Хранимого секрета «${name}»${whose.ru} нет.`),
  );
  if (team !== null && !knowsOf(actor, "scripts", { team })) throw absent;
  authorize(actor, "scripts", { team });
  await cluster.store.transaction(async (tx) => {
    await lockDefinitions(tx);
    if (!(await removeSecret(tx, { name, team }))) throw absent;
    await record(context, tx, { name, team }, "delete");
  });
}
