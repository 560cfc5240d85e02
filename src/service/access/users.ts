import type { z } from "zod";
import { text } from "../../language/text.ts";
import { authorize, INSTALLATION } from "../../model/access/access.ts";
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
import { allRoles, changeAccess, type Roles, unknownRole } from "./roles.ts";
import { hashPassword, newSecret } from "./secrets.ts";

const SETUP_TOKEN = "setup_token";

/** What creates the first admin, the same on every instance. Null once there is a user. */
export const setupToken = async (db: Db): Promise<string | null> =>
  (await accounts.hasUsers(db)) ? null : claimMeta(db, SETUP_TOKEN, newSecret());

/** The same for every spelling that signs in as one user. */
export const nameKey = (name: string): string => fold(name.trim());

const view = ({ id, name, role, created_at }: accounts.User, roles: Roles): UserView => ({
  id,
  version: versionOf([name, role]),
  name,
  role,
  permissions: [...(roles.get(role) ?? [])],
  created_at: iso(created_at),
});

async function userAt(db: Db, given: Reference): Promise<accounts.User> {
  const name = validate(reference, given);
  const user = await (/^\d{1,15}$/.test(name) ? accounts.getUser(db, Number(name)) : accounts.userNamed(db, name));
  if (!user) throw notFound(text(`There is no user "${name}".`, `Пользователя «${name}» нет.`));
  return user;
}

/** Nobody gives out, or takes over, more than they have themselves. */
function guardRole({ actor }: Context, roles: Roles, role: string): void {
  const permissions = roles.get(role);
  if (!permissions) throw invalidField("role", unknownRole(roles, role));
  authorize(actor, permissions, INSTALLATION);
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
export async function addUser(
  context: Context,
  tx: Tx,
  { name, role, password_hash }: Pick<accounts.User, "name" | "role" | "password_hash">,
): Promise<accounts.User> {
  await guardName(tx, name);
  // A set-up link in some old log must not come back to life.
  await setMeta(tx, SETUP_TOKEN, newSecret());
  await auditChange(tx, context, ["user", name], null, { name, role });
  return accounts.insertUser(tx, { name, role, password_hash });
}

/** Call inside `changeAccess`. A new password signs the user out everywhere. */
export async function saveUser(context: Context, tx: Tx, was: accounts.User, user: accounts.User): Promise<void> {
  const rekeyed = user.password_hash !== was.password_hash;
  await accounts.updateUser(tx, user);
  if (rekeyed) await accounts.deleteSessions(tx, "user_id", user.id);
  const after = { name: user.name, role: user.role, password: rekeyed ? "changed" : null };
  await auditChange(tx, context, ["user", user.name], { name: was.name, role: was.role }, after);
}

export async function listUsers(context: Context, query: z.input<typeof pageQuery> = {}): Promise<List<UserView>> {
  const { store } = context.cluster;
  authorize(context.actor, "admin", INSTALLATION);
  const [users, roles] = await Promise.all([accounts.listUsers(store), allRoles(store)]);
  const views = users.map((user) => view(user, roles));
  return slicePage(views, validate(pageQuery, query));
}

export async function getUser(context: Context, user: Reference): Promise<UserView> {
  const { store } = context.cluster;
  authorize(context.actor, "admin", INSTALLATION);
  return view(await userAt(store, user), await allRoles(store));
}

export async function createUser(context: Context, input: z.input<typeof userRequest>): Promise<UserView> {
  authorize(context.actor, "admin", INSTALLATION);
  const { name, role, password } = validate(userRequest, input);
  const password_hash = await hashPassword(password);
  return changeAccess(context, async (tx, roles) => {
    guardRole(context, roles, role);
    return view(await addUser(context, tx, { name, role, password_hash }), roles);
  });
}

export async function updateUser(
  context: Context,
  user: Reference,
  input: z.input<typeof userPatch>,
): Promise<UserView> {
  authorize(context.actor, "admin", INSTALLATION);
  const patch = validate(userPatch, input);
  const hash = patch.password === undefined ? undefined : await hashPassword(patch.password);
  return changeAccess(context, async (tx, roles) => {
    const was = await userAt(tx, user);
    checkVersion(patch.version, view(was, roles).version);
    const { name = was.name, role = was.role } = patch;
    for (const each of [was.role, role]) guardRole(context, roles, each);
    await guardName(tx, name, was.id);
    const after = { ...was, name, role, password_hash: hash ?? was.password_hash };
    await saveUser(context, tx, was, after);
    return view(after, roles);
  });
}

export async function deleteUser(context: Context, user: Reference): Promise<void> {
  authorize(context.actor, "admin", INSTALLATION);
  await changeAccess(context, async (tx, roles) => {
    const { id, name, role } = await userAt(tx, user);
    guardRole(context, roles, role);
    await accounts.deleteUser(tx, id);
    await auditChange(tx, context, ["user", name], { name, role }, null);
  });
}
