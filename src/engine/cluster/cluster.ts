import type { Settings } from "../../model/cluster/settings.ts";
import type { Signals } from "../../model/cluster/signals.ts";
import type { Hint } from "../../store/db.ts";
import type { Store } from "../../store/store.ts";
import type { Alerts } from "../alerts/alerts.ts";
import type { Catalog } from "./catalog.ts";

/** What every part of the engine shares. */
export interface Core {
  readonly store: Store;
  /** Read it at each use: some settings change while we run. */
  readonly settings: Settings;
  readonly catalog: Catalog;
  readonly signals: Signals;
  readonly alerts: Alerts;
  /** Wakes whoever should look, here and on other instances. Call it after the commit. */
  hint(hint: Hint): void;
}

/** The engine's transactions are kept well inside the lease, so that a frozen process frees its locks before it is rescued. */
export const briefly = ({ settings }: Core): number => Math.min((settings.lease_seconds * 1000) / 3, 10_000);

/** The earliest of some times, where null is never. */
export function earliest(...times: (number | null)[]): number | null {
  const known = times.filter((time) => time !== null);
  return known.length === 0 ? null : Math.min(...known);
}
