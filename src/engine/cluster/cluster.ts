// The cluster as any process sees it: the store, what can run, and the way to tell others of a change.
// It holds no lease and runs nothing, so a program that only enqueues jobs needs no more than this.

import type { Settings } from "../../model/cluster/settings.ts";
import type { Signals } from "../../model/cluster/signals.ts";
import type { TickwellError } from "../../model/errors.ts";
import type { Hint } from "../../store/db.ts";
import type { Store } from "../../store/store.ts";
import type { AlertHooks } from "../alerts/hooks.ts";
import type { Catalog } from "./catalog.ts";

export interface Cluster {
  readonly store: Store;
  /** This process's settings. Read them at each use: some change while it runs. */
  readonly settings: Settings;
  readonly catalog: Catalog;
  readonly signals: Signals;
  readonly alerts: AlertHooks;
  /** Made once for each database. It signs status tokens. */
  readonly signing_key: string;
  /** Where this process listens, if it does. */
  address: string | null;
  /** What the database is failing with, if it is. With a full disk it still answers reads. */
  readonly outage: TickwellError | null;
  /** Wakes whoever should look, here and on other instances. Call it after the commit. */
  hint(hint: Hint): void;
  onHint(hint: Hint, listener: () => void): void;
}

/** The engine's transactions are kept well inside the lease, so that a frozen process frees its locks before it is rescued. */
export const briefly = ({ settings }: Cluster): number => Math.min((settings.lease_seconds * 1000) / 3, 10_000);

/** Where people and services reach Tickwell, with no slash at the end. It is "" if they can't. */
export const publicUrl = ({ settings, address }: Pick<Cluster, "settings" | "address">): string =>
  (settings.public_url ?? address ?? "").replace(/\/+$/, "");

/** The earliest of some times, where null is never. */
export function earliest(...times: (number | null)[]): number | null {
  const known = times.filter((time) => time !== null);
  return known.length === 0 ? null : Math.min(...known);
}
