import { type Text, text } from "../../language/text.ts";
import { secretsInTemplates } from "./names.ts";

/** A stored secret, less its value. */
export interface SecretEntry {
  name: string;
  team: string | null;
  /** Tells which key encrypts it, and gives nothing of that key away. */
  key_id: string;
  set_by: string;
  set_at: number;
  /** 1 if whoever set it had `scripts` everywhere. */
  trusted: 0 | 1;
}

/** The reader of the secrets in a connection's address. No script has this id. */
export const CONNECTION = "";

/** One place where an attempt reads a secret. */
export interface SecretUse {
  name: string;
  /** The id of the script that names it, or `CONNECTION`. */
  reader: string;
  /** The script's team. A connection belongs to the team of its instance. */
  team: string | null;
  /** False if only a branch of a `steps` script reads it. */
  certain: boolean;
}

/** A stored secret on its way to one attempt. It must never be written anywhere. */
export interface HandedSecret extends Pick<SecretUse, "name" | "reader"> {
  /** Null if it could not be decrypted. */
  value: string | null;
}

/** What an instance tells the others about secrets: names, and never values. */
export interface SecretsOffer {
  /** The names of the secrets in its variables and its folder. */
  own: string[];
  /** What the address of each of its connections names. */
  connections: Record<string, string[]>;
  /** The ids of its keys. An agent has none: the server that it talks to decrypts for it. */
  keys?: string[];
}

export const secretsOfConnections = (connections: Record<string, string>): SecretsOffer["connections"] =>
  Object.fromEntries(Object.entries(connections).map(([name, address]) => [name, secretsInTemplates(address)]));

/** Whose run it is, and whose instance executes it. Only an agent can belong to a team. */
export interface Setting {
  run_team: string | null;
  instance_team: string | null;
}

/** Of the stored secrets with one name, the one that a use reads. */
export function storedFor<T extends SecretEntry>(named: T[], use: SecretUse, setting: Setting): T | undefined {
  const of = (team: string | null): T | undefined => named.find((each) => each.team === team);
  // Whoever runs a team's agent can read all that reaches it.
  if (setting.instance_team !== null)
    return use.team === null || use.team === setting.instance_team ? of(setting.instance_team) : undefined;
  if (use.team !== null || use.reader === CONNECTION) return of(use.team);
  // If a team could replace a shared script's address, it could have that script's other secrets sent to itself.
  const [teams, common] = [of(setting.run_team), of(null)];
  return teams?.trusted ? teams : (common ?? teams);
}

export const KEY_VARIABLE = "TICKWELL_SECRETS_KEY";

/** The one message for a key that is wrong or missing. */
export const WRONG_KEY: Text = text(
  `The key of the stored secrets is wrong or missing. Set ${KEY_VARIABLE} to it, or put the file secrets-key back into the data folder. If it is lost, remove the stored secrets and set them again.`,
  `Ключ хранимых секретов неверен или отсутствует. Задайте его в ${KEY_VARIABLE} или верните файл secrets-key в папку данных. Если ключ утерян, удалите хранимые секреты и задайте их заново.`,
);
