import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import type { Clock } from "../../model/cluster/clock.ts";
import type { Settings } from "../../model/cluster/settings.ts";
import type { Signals } from "../../model/cluster/signals.ts";
import { TickwellError } from "../../model/errors.ts";
import { claimMeta } from "../../store/cluster/meta.ts";
import type { Hint } from "../../store/db.ts";
import { openStore, type Store, type StoreOptions } from "../../store/store.ts";
import { Alerts } from "../alerts/alerts.ts";
import { SecretKeys } from "../secrets/keys.ts";
import { KnownSecrets } from "../secrets/known.ts";
import { Catalog } from "./catalog.ts";
import type { Cluster } from "./cluster.ts";

/** A loop that fails tries again much sooner, so an outage is over once no failure is this recent. */
const OUTAGE_MS = 2000;

/** Opens and migrates the database. A given clock stands in for the database's own. */
export async function openCluster(
  settings: Settings & { database: string },
  clock?: Clock,
  keys = new SecretKeys("", null),
  options: Pick<StoreOptions, "if_unused" | "log"> = {},
): Promise<Cluster> {
  const store = await openStore(settings.database, { ...settings, clock, ...options });
  const signing_key = await claimMeta(store, "signing_key", randomBytes(32).toString("hex"));
  const cluster = new OpenCluster(store, settings, signing_key, keys);
  await cluster.catalog.refresh();
  return cluster;
}

class OpenCluster implements Cluster {
  readonly store: Store;
  readonly settings: Settings;
  readonly signing_key: string;
  readonly signals: Signals = new EventEmitter();
  readonly alerts: Alerts = new Alerts(this);
  readonly catalog: Catalog;
  address: string | null = null;
  private readonly hints = new EventEmitter();
  private failed: { error: TickwellError; at: number } | null = null;

  constructor(store: Store, settings: Settings, signing_key: string, keys: SecretKeys) {
    this.store = store;
    this.settings = settings;
    this.signing_key = signing_key;
    this.catalog = new Catalog(store, new KnownSecrets(keys, settings.secrets_dir), () => this.hint("catalog"));
    store.driver.onHint((hint) => this.hints.emit(hint));
    this.signals.on("failure", (_, error) => {
      if (error instanceof TickwellError && error.code === "database_unavailable")
        this.failed = { error, at: store.clock.elapsed() };
    });
  }

  get outage(): TickwellError | null {
    return this.failed && this.store.clock.elapsed() - this.failed.at < OUTAGE_MS ? this.failed.error : null;
  }

  hint(hint: Hint): void {
    this.hints.emit(hint);
    this.store.driver.hint(hint);
  }

  onHint(hint: Hint, listener: () => void): void {
    this.hints.on(hint, listener);
  }
}
