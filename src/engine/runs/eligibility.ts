import { fits, type Lease, lendsScripts, readPlacement } from "../../model/cluster/instance.ts";
import type { Lacking } from "../../store/ticks/cursors.ts";
import type { Catalog } from "../cluster/catalog.ts";

/** Which work this process may take. It remembers its answers, and queries leave out what it has refused before. */
export class Eligibility {
  lacking: Lacking = { scripts: [], placements: [] };
  private readonly scripts = new Map<string, boolean>();
  private readonly placements = new Map<string, boolean>();
  private readonly catalog: Catalog;
  private readonly lease: () => Lease;

  constructor(catalog: Catalog, lease: () => Lease) {
    this.catalog = catalog;
    this.lease = lease;
  }

  forget(): void {
    this.lacking = { scripts: [], placements: [] };
    this.scripts.clear();
    this.placements.clear();
  }

  allows(script_id: string, placement: string | null): boolean {
    if (!this.scripts.has(script_id)) this.learn("scripts", script_id, !this.catalog.missing(script_id));
    if (placement !== null && !this.placements.has(placement)) {
      const wanted = readPlacement(placement);
      this.learn("placements", placement, fits(wanted, this.lease()) && lendsScripts(this.catalog.files, wanted));
    }
    return this.scripts.get(script_id) === true && (placement === null || this.placements.get(placement) === true);
  }

  private learn(kind: keyof Lacking, name: string, allowed: boolean): void {
    this[kind].set(name, allowed);
    if (!allowed) this.lacking[kind].push(name);
  }
}
