import { type Actor, can, knowsOf, type Permission, SOMEWHERE, type Thing } from "../access/access.ts";

// A calendar or a freeze with no team concerns every team, so anyone who may view something sees it.

export const isKnownTo = (actor: Actor, action: Permission, thing: Thing): boolean =>
  knowsOf(actor, action, thing) || (thing.team === null && can(actor, "view", SOMEWHERE));

/** Whether a schedule of this team may use the calendar, or is subject to the freeze. */
export const reaches = (thing: Thing, team: string | null): boolean => thing.team === null || thing.team === team;
