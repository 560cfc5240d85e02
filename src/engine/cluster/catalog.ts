import { randomUUID } from "node:crypto";
import type { EngineLookout } from "../../executors/containers/lookout.ts";
import { type Text, text } from "../../language/text.ts";
import { isUsableBy, notUsable, ownName } from "../../model/access/teams.ts";
import { isLive, type Lease, type Offer, takesWork, trustIn } from "../../model/cluster/instance.ts";
import { fits, lendsScripts, ON_SERVERS, type Placement, readPlacement } from "../../model/cluster/placement.ts";
import type { StoredFreeze } from "../../model/freezes/freeze.ts";
import { same } from "../../model/schedules/change.ts";
import {
  CLEANUP,
  EXTERNAL,
  INLINE,
  type Script,
  type ScriptSummary,
  scriptsUsedBy,
  summarize,
} from "../../model/scripts/script.ts";
import { type SecretsOffer, type SecretUse, secretsOfConnections } from "../../model/secrets/secret.ts";
import { type Reader, usesOfScript } from "../../model/secrets/uses.ts";
import { Semaphore } from "../../model/semaphore.ts";
import { commonLack, type Lack, type MissingSecret } from "../../model/why/lacks.ts";
import type { Team } from "../../store/access/teams.ts";
import type { StoredAlertRule } from "../../store/alerts/rules.ts";
import { readCatalog } from "../../store/cluster/catalog.ts";
import { listLeases } from "../../store/cluster/leases.ts";
import { getMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Tx } from "../../store/db.ts";
import { listFreezeVersions } from "../../store/freezes/freezes.ts";
import type { StoredScript } from "../../store/scripts/scripts.ts";
import type { Store } from "../../store/store.ts";
import type { KnownSecrets } from "../secrets/known.ts";
import { hasOwn, missingOfCommand, missingPart } from "./missing.ts";
import { mayTakeRefused } from "./schemas.ts";

/** Heartbeats don't change the catalog's revision, so the leases are also read again when they are this old. */
const LEASES_MS = 10_000;
const STALE_MS = 2000;

/** `source` is a file's path, `library` or `built-in`. */
export type LocalScript = Script & { source: string };

/**
 * What can run, and where: this process's own scripts, the stored ones, and what the other instances offer.
 * It is read again when this process changes it, when an operation begins, and each second while the engine runs.
 */
export class Catalog {
  readonly local = new Map<string, LocalScript>();
  readonly secrets: KnownSecrets;
  connections: Record<string, string> = {};
  containers: EngineLookout | null = null;
  files: Offer["files"] = [];
  stored = new Map<string, StoredScript>();
  rules: StoredAlertRule[] = [];
  teams = new Map<string, Team>();
  check_lines: string[] = [];
  /** The versions of freezes that end after `freezes_since`. It is the same array for as long as none of them changes. */
  freezes: readonly StoredFreeze[] = [];
  freezes_since = 0;
  backoffs: ReadonlyMap<string, number> = new Map();
  /** What the database had when this was last read. */
  revision: string | null | undefined;
  leases: Lease[] = [];
  offers = new Map<string, Offer>();
  with_engine = new Set<string>();
  /** The scripts that live instances offer, by id. */
  private offered = new Map<string, Offer["scripts"][number]>();
  /** The same by `ownName`, since the agents of two teams may each have a script with one id. */
  private offeredByTeam = new Map<string, Offer["scripts"][number]>();
  private readonly store: Store;
  private readonly announce: () => void;
  private readonly listeners: (() => void)[] = [];
  private leases_good_until = 0;
  private read_at = Number.NEGATIVE_INFINITY;
  private readonly reading = new Semaphore(1);

  /** `announce` tells the other instances that the catalog has changed. */
  constructor(store: Store, secrets: KnownSecrets, announce: () => void) {
    this.secrets = secrets;
    this.store = store;
    this.announce = announce;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Call in a transaction that changes what a catalog holds. This one is up to date by the time that it returns. */
  touch(tx: Tx): void {
    // Heartbeats write this row too, so a long transaction locks it last.
    tx.beforeCommit(() => setMeta(tx, "catalog", randomUUID()));
    // The change is committed whether or not we can read it back now, and the next refresh tries again.
    tx.afterCommit(() => this.refresh().then(this.announce, this.announce));
  }

  /** Never true while the engine runs and has its database. */
  get stale(): boolean {
    return this.store.clock.elapsed() - this.read_at > STALE_MS;
  }

  /** One small query, unless something has changed. Reads take turns, so that an older one never lands last. */
  refresh(): Promise<void> {
    return this.reading.take(() => this.read());
  }

  private async read(): Promise<void> {
    const { store } = this;
    const revision = await getMeta(store, "catalog");
    this.read_at = store.clock.elapsed();
    if (revision === this.revision)
      return store.clock.elapsed() < this.leases_good_until ? undefined : this.refreshLeases();
    const { freezes, teams, secrets, ...rest } = await readCatalog(store, store.clock.now());
    Object.assign(this, rest satisfies Partial<Catalog>);
    if (!same(freezes, this.freezes)) this.freezes = freezes;
    this.teams = new Map(teams.map((team) => [team.name, team]));
    // Of two scripts with one id, a server's counts before an agent's, and that before one of a team's agent.
    const byTrust = this.leases.toSorted((a, b) => trustIn(a) - trustIn(b));
    const scripts = byTrust.flatMap((lease) => this.offers.get(lease.token)?.scripts ?? []);
    this.offered = new Map(scripts.map((each) => [each.id, each]));
    this.secrets.learn(secrets, [...this.offers.values()]);
    this.offeredByTeam = new Map(scripts.flatMap((each) => (each.team ? [[ownName(each.team, each.id), each]] : [])));
    this.revision = revision;
    for (const listener of this.listeners) listener();
  }

  /** For a question about the past or the future: the versions of freezes that include all those in force from `at` on. */
  async freezesFrom(at: number): Promise<readonly StoredFreeze[]> {
    return at >= this.freezes_since ? this.freezes : listFreezeVersions(this.store, at);
  }

  async refreshLeases(): Promise<void> {
    this.leases_good_until = this.store.clock.elapsed() + LEASES_MS;
    this.leases = await listLeases(this.store);
  }

  /** A script that this process could execute. */
  script(id: string): Script | undefined {
    const local = this.local.get(id);
    if (local) return local;
    const stored = this.stored.get(id);
    return stored && { id, ...stored.definition };
  }

  /** A script that some instance has. Where only teams' agents have one by this id, `team` gets its own. */
  summary(id: string, team: string | null = null): ScriptSummary | undefined {
    const own = this.script(id);
    if (own) return own;
    const offered = this.offered.get(id);
    return (team && offered?.team && this.offeredByTeam.get(ownName(team, id))) || offered;
  }

  /** Where a script that is not stored comes from. */
  source(id: string, team: string | null = null): string | undefined {
    return (this.local.get(id) ?? (team ? this.offeredByTeam.get(ownName(team, id)) : null) ?? this.offered.get(id))
      ?.source;
  }

  ids(): string[] {
    return [...new Set([...this.local.keys(), ...this.stored.keys(), ...this.offered.keys()])];
  }

  offer(): Offer {
    const scripts = [...this.local.values()].map((script) => ({ ...summarize(script), source: script.source }));
    const { own, keys } = this.secrets;
    const secrets: SecretsOffer = { own, connections: this.reader().connections, keys: keys.ids };
    const containers = this.containers?.found;
    return { scripts, connections: Object.keys(this.connections), secrets, containers, files: this.files };
  }

  /** An instance, by default this one, as a reader of secrets. */
  reader(offer?: Offer): Reader {
    if (offer) return { team: offer.team ?? null, connections: offer.secrets?.connections ?? {} };
    return { team: null, connections: secretsOfConnections(this.connections) };
  }

  /** The secrets that a script may read on an instance. Only stored scripts have templates. */
  secretUses(id: string, offer?: Offer): SecretUse[] {
    const definitionOf = (each: string) => (hasOwn(this, each, offer) ? undefined : this.stored.get(each)?.definition);
    return definitionOf(id) ? usesOfScript(id, definitionOf, this.reader(offer)) : [];
  }

  /**
   * Of these uses of secrets, those for which an instance has no value. With no `offer`, the instance is this process.
   */
  missingSecrets(uses: SecretUse[], offer?: Offer): MissingSecret[] {
    const { own, keys }: Pick<SecretsOffer, "own" | "keys"> = offer
      ? (offer.secrets ?? { own: [] })
      : { own: this.secrets.own };
    return this.secrets.missing(uses, { own, keys, team: offer?.team ?? null }, (id) => this.isShared(id));
  }

  isShared(id: string): boolean {
    const definition = this.stored.get(id)?.definition;
    return definition?.shared === true && !definition.team;
  }

  /**
   * What an instance, by default this one, lacks to run a script: the script, one of its steps', a connection or a
   * secret. The secrets of a schedule's own command are in its `placement`.
   */
  missing(id: string, offer?: Offer, placement: string | null = null): Lack | null {
    return this.lacks(id, offer, placement)[0] ?? null;
  }

  private lacks(id: string, offer: Offer | undefined, placement: string | null): Lack[] {
    const part = placement === ON_SERVERS && !offer?.team ? null : missingPart(this, id, offer);
    if (part) return [part];
    if (id === INLINE) return missingOfCommand(this, readPlacement(placement), offer);
    return this.missingSecrets(this.secretUses(id, offer), offer);
  }

  /** What the whole cluster lacks to run a script. Null if any one instance, or this process, has all that it takes. */
  missingEverywhere(id: string, placement: string | null = null): Lack | { apart: MissingSecret[] } | null {
    const each: Lack[][] = [];
    for (const offer of [undefined, ...this.offers.values()]) {
      const lacks = this.lacks(id, offer, placement);
      if (lacks.length === 0) return null;
      each.push(lacks);
    }
    return commonLack(each);
  }

  /** Why this team's work may not run the script, or one of its steps. Ids can change hands after they were checked. */
  forbidden(id: string, team: string | null, seen = new Set<string>()): Text | null {
    const script = this.summary(id, team);
    if (!script || seen.has(id)) return null;
    if (script.team && team && script.team !== team)
      return text(`The script "${id}" is gone.`, `Скрипта «${id}» больше нет.`);
    if (!isUsableBy(script, team)) return notUsable(id, script);
    const definition = this.stored.get(id)?.definition;
    for (const inner of definition ? scriptsUsedBy(definition) : []) {
      const refusal = this.forbidden(inner, script.team ?? null, seen.add(id));
      if (refusal) return refusal;
    }
    return null;
  }

  /**
   * Of the runs that have no placement, a team's agent and a dedicated instance take only those of the scripts listed
   * here. Undefined means that the process takes any. The cleanup and alerts can't be given a placement, so even a
   * dedicated server takes them.
   */
  unplacedScriptsOf({ team, dedicated, agent_token_id }: Lease): string[] | undefined {
    if (team)
      return [...this.stored]
        .filter(([, { definition }]) => definition.confined && definition.team === team)
        .map(([id]) => id);
    if (!dedicated) return undefined;
    return agent_token_id === null ? [CLEANUP, EXTERNAL, ...this.rules.map(({ rule }) => rule.run)] : [];
  }

  /** Whether a process, by default this one, is what a placement asks for. */
  fitsPlacement(lease: Lease, wanted: Placement, offer?: Offer): boolean {
    return (
      fits(wanted, lease) &&
      mayTakeRefused(this, lease, wanted) &&
      lendsScripts(offer?.files ?? this.files, wanted) &&
      missingOfCommand(this, wanted, offer).length === 0
    );
  }

  /** A test of whether a process has all that such a run asks for. */
  suits(script_id: string, placement: string | null): (lease: Lease) => boolean {
    const wanted = readPlacement(placement);
    return (lease) => {
      const offer = this.offers.get(lease.token);
      if (!offer) return false;
      if (placement === ON_SERVERS) return lease.agent_token_id === null && !this.missing(script_id, offer, placement);
      const asked =
        placement === null
          ? (this.unplacedScriptsOf(lease)?.includes(script_id) ?? true)
          : this.fitsPlacement(lease, wanted, offer);
      return asked && !this.missing(script_id, offer);
    };
  }

  /** The live processes that would take such a run. */
  eligible(script_id: string, placement: string | null): Lease[] {
    const [suits, now] = [this.suits(script_id, placement), this.store.clock.now()];
    return this.leases.filter((lease) => takesWork(lease) && isLive(lease, now) && suits(lease));
  }
}
