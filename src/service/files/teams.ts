import type { Cluster } from "../../engine/cluster/cluster.ts";
import { text } from "../../language/text.ts";
import { TickwellError } from "../../model/errors.ts";
import { FileErrors, type FileProblem, teamOf } from "../../model/files/file.ts";
import { listTeams } from "../../store/access/teams.ts";
import type { Db, Tx } from "../../store/db.ts";
import { addTeams } from "../access/teams.ts";
import type { Planned } from "./kinds/kind.ts";

// A set may name a team that doesn't exist yet, so that a new server needs nothing but its files.

export async function missingTeams(db: Db, changes: Planned[]): Promise<string[]> {
  const named = new Set<string | null>();
  for (const { after } of changes) if (after) named.add(teamOf(after).team);
  named.delete(null);
  if (named.size > 0) for (const { name } of await listTeams(db)) named.delete(name);
  return [...named].map(String);
}

/** It is said aloud, because a mistyped name looks the same. */
export const newTeam = (name: string, file: string): FileProblem => ({
  file,
  line: null,
  text: text(`There is no team "${name}" yet, so it is created.`, `Команды «${name}» ещё нет, поэтому она создаётся.`),
});

export async function createTeams(
  cluster: Cluster,
  tx: Tx,
  actor: string,
  names: string[],
  file: string,
): Promise<void> {
  const present = names.length > 0 ? (await listTeams(tx)).map(({ name }) => name) : [];
  const missing = names.filter((name) => !present.includes(name));
  await addTeams(cluster, tx, actor, missing).catch((error) => {
    const refused = error instanceof TickwellError && error.kind === "conflict";
    throw refused ? new FileErrors([{ file, line: null, text: error.text }]) : error;
  });
}
