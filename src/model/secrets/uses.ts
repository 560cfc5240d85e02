import { connectionUsedBy, type ScriptDefinition } from "../scripts/script.ts";
import { mentionsIn } from "./names.ts";
import { CONNECTION, type SecretsOffer, type SecretUse } from "./secret.ts";

/** An instance, as far as it decides what an attempt reads. */
export interface Reader {
  team: string | null;
  connections: SecretsOffer["connections"];
}

export function usesOfConnection(
  connection: string | null,
  { team, connections }: Reader,
  certain = true,
): SecretUse[] {
  const names = connection !== null && Object.hasOwn(connections, connection) ? connections[connection] : undefined;
  return (names ?? []).map((name) => ({ name, reader: CONNECTION, team, certain }));
}

/** Every secret that a script may read on an instance: its own, its connection's, and those of its steps. */
export function usesOfScript(
  id: string,
  definitionOf: (id: string) => ScriptDefinition | undefined,
  instance: Reader,
): SecretUse[] {
  const uses: SecretUse[] = [];
  /** Whether each script that has been visited is certain to run. */
  const visited = new Map<string, boolean>();
  const visit = (reader: string, certain: boolean): void => {
    const definition = definitionOf(reader);
    const before = visited.get(reader);
    if (!definition || before === true || before === certain) return;
    visited.set(reader, certain);
    const { secrets, scripts } = mentionsIn(definition);
    const team = definition.team ?? null;
    for (const each of secrets) uses.push({ name: each.name, reader, team, certain: certain && each.certain });
    uses.push(...usesOfConnection(connectionUsedBy(definition), instance, certain));
    for (const each of scripts) visit(each.name, certain && each.certain);
  };
  visit(id, true);
  return uses;
}
