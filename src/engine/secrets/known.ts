import { ownSecretNames } from "../../executors/secrets/own.ts";
import type { Offer } from "../../model/cluster/instance.ts";
import { groupBy } from "../../model/lists.ts";
import {
  CONNECTION,
  type SecretEntry,
  type SecretsOffer,
  type SecretUse,
  storedFor,
} from "../../model/secrets/secret.ts";
import type { MissingSecret } from "../../model/why/lacks.ts";
import type { SecretKeys } from "./keys.ts";

/** The catalog's knowledge of secrets: which are stored, and which instances have their own. It holds no value. */
export class KnownSecrets {
  readonly keys: SecretKeys;
  /** The names of the secrets in this process's variables and folder. */
  own: string[] = [];
  stored = new Map<string, SecretEntry[]>();
  private offered = new Set<string>();
  private seen = "";
  private locked = false;
  private readonly folder: string | undefined;

  constructor(keys: SecretKeys, folder: string | undefined) {
    this.keys = keys;
    this.folder = folder;
    this.look();
  }

  /** Looks at this process's variables, folder and key file again. Tells whether any of them has come or gone. */
  look(): boolean {
    const before = this.seen;
    this.own = ownSecretNames(this.folder);
    if (this.stored.size > 0) this.keys.reload();
    this.seen = JSON.stringify([this.own, this.keys.ids]);
    return this.seen !== before;
  }

  learn(entries: SecretEntry[], offers: Offer[]): void {
    this.stored = groupBy(entries, (entry) => entry.name);
    this.offered = new Set(offers.flatMap((offer) => (offer.team ? [] : (offer.secrets?.own ?? []))));
    if (entries.length > 0) this.keys.reload();
  }

  /** The key that the stored secrets are under. Undefined if there are none. */
  get key_id(): string | undefined {
    return this.stored.values().next().value?.[0]?.key_id;
  }

  /** True at the first call after this process has come to lack the key of the stored secrets. */
  hasBecomeLocked(): boolean {
    const [was, { key_id }] = [this.locked, this];
    this.locked = key_id !== undefined && !this.keys.find(key_id);
    return this.locked && !was;
  }

  /** The uses that an instance can't satisfy. `shared` tells whether a script may run for any team. */
  missing(
    uses: SecretUse[],
    instance: Pick<SecretsOffer, "own" | "keys"> & { team: string | null },
    shared: (script_id: string) => boolean,
  ): MissingSecret[] {
    return uses.flatMap((use) => {
      const { name, team, reader } = use;
      if (instance.own.includes(name)) return [];
      const named = this.stored.get(name) ?? [];
      const elsewhere = this.offered.has(name);
      // Work is shared out by script, whoever's run it is. So a shared script can run once any team has its secret.
      const run_team = reader !== CONNECTION && !elsewhere && shared(reader) ? (named[0]?.team ?? null) : null;
      const stored = storedFor(named, use, { run_team, instance_team: instance.team });
      if (stored && (instance.keys ?? this.keys.ids).includes(stored.key_id)) return [];
      // A branch of a `steps` script may never be taken. So a secret that only a branch reads keeps a run from this
      // instance only if another instance has that secret.
      if (!use.certain && !elsewhere && !stored) return [];
      return { secret: name, locked: stored !== undefined, team: team ?? instance.team };
    });
  }
}
