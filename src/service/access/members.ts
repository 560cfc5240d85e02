import { type Actor, authorize, can, INSTALLATION, type Permission } from "../../model/access/access.ts";
import { invalidField } from "../../model/errors.ts";
import type { User } from "../../store/access/accounts.ts";
import type { Context } from "../context.ts";
import { type Roles, unknownRole } from "./roles.ts";
import { authorizeIn } from "./teams.ts";

// Users' roles, everywhere and by team: what they allow, and who may see and give them.

export type Grants = Pick<User, "role" | "teams">;

export const permissionsOf = (
  { role, teams }: Grants,
  roles: Roles,
): Required<Pick<Actor, "permissions" | "teams">> => ({
  permissions: (role === null ? undefined : roles.get(role)) ?? [],
  teams: new Map(Object.entries(teams).map(([team, name]) => [team, roles.get(name) ?? []])),
});

export const roleIn = ({ teams }: Grants, team: string): string | null =>
  (Object.hasOwn(teams, team) ? teams[team] : null) ?? null;

/** The part of a user's teams that the actor manages, or else the rest. */
export const managedTeams = (actor: Actor, { teams }: Grants, managed = true): Grants["teams"] =>
  Object.fromEntries(Object.entries(teams).filter(([team]) => can(actor, "admin", { team }) === managed));

/** A team's admin sees its members, and no other user. */
export const knowsUser = (actor: Actor, user: Grants): boolean =>
  can(actor, "admin", INSTALLATION) || Object.keys(managedTeams(actor, user)).length > 0;

function allowedBy(roles: Roles, role: string, field: string): Permission[] {
  const permissions = roles.get(role);
  if (!permissions) throw invalidField(field, unknownRole(roles, role));
  return ["admin", ...permissions];
}

/** Nobody gives out, or takes away, more than they have themselves. */
export function guardTeamRole(context: Context, roles: Roles, team: string, role: string): void {
  authorizeIn(context, "admin", team, "teams");
  authorize(context.actor, allowedBy(roles, role, `teams.${team}`), { team });
}

/** The same for all of a user's roles, which whoever sets their password could use. */
export function guardGrants(context: Context, roles: Roles, { role, teams }: Grants): void {
  if (role !== null) authorize(context.actor, allowedBy(roles, role, "role"), INSTALLATION);
  for (const [team, name] of Object.entries(teams)) guardTeamRole(context, roles, team, name);
}

export const changedTeams = (before: Grants, after: Grants): string[] =>
  Object.keys({ ...before.teams, ...after.teams }).filter((team) => roleIn(before, team) !== roleIn(after, team));
