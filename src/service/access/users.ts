import type { z } from "zod";
import { text } from "../../language/text.ts";
import { type Actor, authorize, INSTALLATION, SOMEWHERE } from "../../model/access/access.ts";
import { NO_PASSWORD } from "../../model/access/company.ts";
import { checkVersion, versionOf } from "../../model/content-version.ts";
import { conflict, invalidField, notFound } from "../../model/errors.ts";
import { iso } from "../../model/fields.ts";
import { pageQuery, type Reference, reference } from "../../model/requests.ts";
import { validate } from "../../model/validate.ts";
import { type UserView, userPatch, userRequest } from "../../model/views/access.ts";
import type { List } from "../../model/views/common.ts";
import * as accounts from "../../store/access/accounts.ts";
import { claimMeta, setMeta } from "../../store/cluster/meta.ts";
import type { Db, Tx } from "../../store/db.ts";
import { fold } from "../../store/schedules/schedules.ts";
import { auditChange } from "../audit.ts";
import type { Context } from "../context.ts";
import { slicePage } from "../paging.ts";
import { hashPassword, newSecret } from "./credentials.ts";
import {
  changedTeams,
  type Grants,
  guardGrants,
  guardTeamRole,
  knowsUser,
  managedTeams,
  permissionsOf,
  roleIn,
} from "./members.ts";
import { allRoles, changeAccess, type Roles } from "./roles.ts";
import { authorizeIn } from "./teams.ts";

const SETUP_TOKEN = "setup_token";

/** What creates the first admin, the same on every instance. Null once there is a user, or with passwords off. */
export const setupToken = async ({ settings, store }: Context["cluster"], db: Db = store): Promise<string | null> =>
  !settings.password_sign_in || (await accounts.hasUsers(db)) ? null : claimMeta(db, SETUP_TOKEN, newSecret());

/** The same for every spelling that signs in as one user. */
export const nameKey = (name: string): string => fold(name.trim());

function view({ actor }: Context, user: accounts.User, roles: Roles): UserView {
  const { id, name, role } = user;
  const teams = managedTeams(actor, user);
  const permissions = [...permissionsOf(user, roles).permissions];
  return {
    id,
    version: versionOf([name, role, teams]),
    name,
    role,
    teams,
    permissions,
    company: user.subject !== null,
    created_at: iso(user.created_at),
  };
}

/** With `by_name`, any user is found by their name. That is how a team's admin adds one whom they can't see yet. */
async function userAt(db: Db, actor: Actor, given: Reference, by_name = false): Promise<accounts.User> {
  const name = validate(reference, given);
  const numbered = /^\d{1,15}$/.test(name);
  const user = await (numbered ? accounts.getUser(db, Number(name)) : accounts.userNamed(db, name));
  if (user && (knowsUser(actor, user) || (by_name && !numbered))) return user;
  throw notFound(text(`There is no user "${name}".`, `Пользователя «${name}» нет.`));
}

const withoutNulls = (teams: Record<string, string | null> = {}): Grants["teams"] =>
  Object.fromEntries(Object.entries(teams).filter((entry): entry is [string, string] => entry[1] !== null));

const NO_GRANTS: Grants = { role: null, teams: {} };

/** Each team's admins can read who joined or left it, and nothing else about the user. */
async function auditTeams(context: Context, tx: Tx, name: string, before: Grants, after: Grants): Promise<void> {
  for (const team of changedTeams(before, after)) {
    const field = `teams.${team}`;
    await auditChange(
      tx,
      context,
      ["user", name, team],
      { [field]: roleIn(before, team) },
      { [field]: roleIn(after, team) },
    );
  }
}

async function guardName(tx: Tx, name: string, id?: number): Promise<void> {
  const holder = await accounts.userNamed(tx, name);
  if (holder && holder.id !== id)
    throw conflict(
      "name_taken",
      text(`The user "${holder.name}" already exists.`, `Пользователь «${holder.name}» уже существует.`),
    );
}

/** Call inside `changeAccess`. */
export async function addUser(context: Context, tx: Tx, user: accounts.NewUser): Promise<accounts.User> {
  const { name, role } = user;
  await guardName(tx, name);
  // A set-up link in some old log must not come back to life.
  await setMeta(tx, SETUP_TOKEN, newSecret());
  await auditChange(tx, context, ["user", name], null, { name, role });
  await auditTeams(context, tx, name, NO_GRANTS, user);
  return accounts.insertUser(tx, user);
}

/** Call inside `changeAccess`. A new password signs the user out everywhere. */
export async function saveUser(context: Context, tx: Tx, was: accounts.User, user: accounts.User): Promise<void> {
  const rekeyed = user.password_hash !== was.password_hash;
  // A password would let them in after the company has shut them out.
  if (rekeyed && user.subject !== null) throw invalidField("password", NO_PASSWORD);
  await accounts.updateUser(tx, user);
  if (rekeyed) await accounts.deleteSessions(tx, "user_id", user.id);
  const after = { name: user.name, role: user.role, password: rekeyed ? "changed" : null };
  await auditChange(tx, context, ["user", user.name], { name: was.name, role: was.role }, after);
  await auditTeams(context, tx, user.name, was, user);
}

export async function listUsers(context: Context, query: z.input<typeof pageQuery> = {}): Promise<List<UserView>> {
  const { cluster, actor } = context;
  authorize(actor, "admin", SOMEWHERE);
  const [users, roles] = await Promise.all([accounts.listUsers(cluster.store), allRoles(cluster.store)]);
  const views = users.filter((user) => knowsUser(actor, user)).map((user) => view(context, user, roles));
  return slicePage(views, validate(pageQuery, query));
}

export async function getUser(context: Context, user: Reference): Promise<UserView> {
  const { cluster, actor } = context;
  authorize(actor, "admin", SOMEWHERE);
  return view(context, await userAt(cluster.store, actor, user), await allRoles(cluster.store));
}

export async function createUser(context: Context, input: z.input<typeof userRequest>): Promise<UserView> {
  authorize(context.actor, "admin", SOMEWHERE);
  const { name, password, role, teams } = validate(userRequest, input);
  const grants = { role: role ?? null, teams: withoutNulls(teams) };
  if (grants.role === null && Object.keys(grants.teams).length === 0)
    throw invalidField("role", text("Give a role, everywhere or in a team.", "Укажите роль: общую или в команде."));
  const password_hash = await hashPassword(password);
  return changeAccess(context, async (tx, roles) => {
    guardGrants(context, roles, grants);
    return view(context, await addUser(context, tx, { name, ...grants, password_hash }), roles);
  });
}

/**
 * `teams` replaces the user's roles in the teams that the caller manages. The account itself is no team's, since
 * whoever knows its password also gets what the user is given elsewhere, now or later.
 */
export async function updateUser(
  context: Context,
  user: Reference,
  input: z.input<typeof userPatch>,
): Promise<UserView> {
  const { actor } = context;
  authorize(actor, "admin", SOMEWHERE);
  const { version, teams: given, ...account } = validate(userPatch, input);
  const wanted = given && withoutNulls(given);
  const hash = account.password === undefined ? undefined : await hashPassword(account.password);
  return changeAccess(context, async (tx, roles) => {
    const was = await userAt(tx, actor, user, Object.keys(wanted ?? {}).length > 0);
    checkVersion(version, view(context, was, roles).version);
    const { name = was.name, role = was.role } = account;
    if (Object.values(account).some((value) => value !== undefined)) {
      authorize(actor, "admin", INSTALLATION);
      for (const grants of [was, { role, teams: {} }]) guardGrants(context, roles, grants);
    }
    for (const team of Object.keys(wanted ?? {})) authorizeIn(context, "admin", team, "teams");
    const teams = wanted ? { ...managedTeams(actor, was, false), ...wanted } : was.teams;
    const after = { ...was, name, role, teams, password_hash: hash ?? was.password_hash };
    for (const team of changedTeams(was, after))
      for (const held of [roleIn(was, team), roleIn(after, team)]) if (held) guardTeamRole(context, roles, team, held);
    await guardName(tx, name, was.id);
    await saveUser(context, tx, was, after);
    return view(context, after, roles);
  });
}

export async function deleteUser(context: Context, user: Reference): Promise<void> {
  const { actor } = context;
  authorize(actor, "admin", SOMEWHERE);
  await changeAccess(context, async (tx, roles) => {
    const was = await userAt(tx, actor, user);
    authorize(actor, "admin", INSTALLATION);
    guardGrants(context, roles, was);
    await accounts.deleteUser(tx, was.id);
    await auditChange(tx, context, ["user", was.name], { name: was.name, role: was.role }, null);
    await auditTeams(context, tx, was.name, was, NO_GRANTS);
  });
}
