import { EVERYTHING } from "../../model/access/access.ts";
import { DAY_MS } from "../../model/fields.ts";
import { listTeams } from "../access/teams.ts";
import { listAlertRules } from "../alerts/rules.ts";
import type { Db } from "../db.ts";
import { listFreezeVersions } from "../freezes/freezes.ts";
import { listBackoffs } from "../runs/backoffs.ts";
import { listStoredScripts } from "../scripts/scripts.ts";
import { listSecretEntries } from "../secrets/secrets.ts";
import { nextTickAfter } from "../ticks/cursors.ts";
import { listCheckLines } from "../triggers/checks.ts";
import { leasesWithEngine, listLeases, listOffers } from "./leases.ts";

/** A freeze is kept in memory this long after the oldest cursor has passed it, since a calendar can move a tick back. */
const FREEZES_MS = 31 * DAY_MS;

/** All that an instance keeps in memory of the database. */
export async function readCatalog(db: Db, now: number) {
  const [stored, rules, leases, offers, with_engine, check_lines, backoffs, teams, secrets, first_tick] =
    await Promise.all([
      listStoredScripts(db),
      listAlertRules(db),
      listLeases(db),
      listOffers(db),
      leasesWithEngine(db),
      listCheckLines(db),
      listBackoffs(db),
      listTeams(db),
      listSecretEntries(db, EVERYTHING),
      nextTickAfter(db, 0),
    ]);
  const freezes_since = Math.min(now, first_tick ?? now) - FREEZES_MS;
  const freezes = await listFreezeVersions(db, freezes_since);
  return { stored, rules, leases, offers, with_engine, check_lines, backoffs, teams, secrets, freezes, freezes_since };
}
