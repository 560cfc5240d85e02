import type { Offer } from "../../model/cluster/instance.ts";
import { groupBy, pluck } from "../../model/lists.ts";
import type { Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import { INLINE } from "../../model/scripts/script.ts";
import { secretsOfCommand } from "../../model/secrets/names.ts";
import { type HandedSecret, type SecretUse, type Setting, storedFor } from "../../model/secrets/secret.ts";
import { usesOfConnection } from "../../model/secrets/uses.ts";
import type { Db } from "../../store/db.ts";
import { sealedSecrets } from "../../store/secrets/secrets.ts";
import type { Assignment } from "../../worker/link.ts";
import type { Catalog } from "../cluster/catalog.ts";

// The only place where stored secrets are decrypted for use. They are read from the database each time, so a new value
// serves the very next attempt.

type Opener = (uses: SecretUse[], setting: Setting) => HandedSecret[];

async function opener(db: Db, { secrets: { keys } }: Catalog, uses: SecretUse[]): Promise<Opener> {
  const rows = uses.length > 0 ? await sealedSecrets(db, [...new Set(pluck(uses, "name"))]) : [];
  const named = groupBy(rows, (row) => row.name);
  return (some, setting) =>
    some.flatMap((use) => {
      const stored = storedFor(named.get(use.name) ?? [], use, setting);
      return stored ? { name: use.name, reader: use.reader, value: keys.open(stored) } : [];
    });
}

/** The secrets that an attempt of a run may read on an instance, by default this one. */
export function usesOfRun(
  catalog: Catalog,
  run: Run,
  schedule: Schedule | null | undefined,
  offer?: Offer,
): SecretUse[] {
  if (run.script_id !== INLINE) return catalog.secretUses(run.script_id, offer);
  const names = schedule ? secretsOfCommand(schedule.definition) : [];
  const team = schedule?.definition.team ?? null;
  return names.map((name) => ({ name, reader: INLINE, team, certain: true }));
}

/** Gives each assignment the stored secrets that it names. `offer` is that of the agent that they are for. */
export async function addSecrets(db: Db, catalog: Catalog, assignments: Assignment[], offer?: Offer): Promise<void> {
  const scripted = assignments.filter(({ script }) => script && script.type !== "function");
  const naming = scripted.flatMap((assignment) => {
    const { run, schedule } = assignment;
    const uses = usesOfRun(catalog, run, schedule, offer);
    return uses.length > 0 ? { assignment, uses } : [];
  });
  if (naming.length === 0) return;
  const open = await opener(db, catalog, pluck(naming, "uses").flat());
  for (const { assignment, uses } of naming)
    assignment.secrets = open(uses, { run_team: assignment.run.team, instance_team: offer?.team ?? null });
}

/** The stored secrets behind some uses on this instance. */
export const openSecrets = async (
  db: Db,
  catalog: Catalog,
  uses: SecretUse[],
  run_team: string | null = null,
): Promise<HandedSecret[]> => (await opener(db, catalog, uses))(uses, { run_team, instance_team: null });

export const secretsOfConnection = (db: Db, catalog: Catalog, connection: string): Promise<HandedSecret[]> =>
  openSecrets(db, catalog, usesOfConnection(connection, catalog.reader()));
