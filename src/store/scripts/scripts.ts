// The scripts that are stored in the database.

import { readJson, writeJson } from "../../model/json.ts";
import type { ScriptDefinition } from "../../model/scripts/script.ts";
import type { Db, Tx } from "../db.ts";

/** From the API, an import or a served file. */
export interface StoredScript {
  id: string;
  definition: ScriptDefinition;
  owner: string | null;
  source: string | null;
  version: number;
  updated_at: number;
}

export async function listStoredScripts(db: Db): Promise<Map<string, StoredScript>> {
  const rows = await db.all(db.q.selectFrom("scripts").selectAll());
  return new Map(rows.map((row) => [row.id, { ...row, definition: readJson(row.definition) }]));
}

export const putScripts = (tx: Tx, scripts: StoredScript[]): Promise<void> =>
  tx.insertMany(
    "scripts",
    scripts.map((script) => ({
      ...script,
      definition: writeJson(script.definition),
      team: script.definition.team ?? null,
    })),
    `on conflict (id) do update set team = excluded.team, definition = excluded.definition, owner = excluded.owner, source = excluded.source,
       version = excluded.version, updated_at = excluded.updated_at`,
  );

export async function deleteScripts(tx: Tx, ids: string[]): Promise<void> {
  await tx.run(tx.q.deleteFrom("scripts").where(tx.among("id", ids)));
}
