import type { z } from "zod";
import { type Text, text } from "../../language/text.ts";
import { type Actor, PERMISSIONS } from "../../model/access/access.ts";
import { conflict, invalidField, TickwellError } from "../../model/errors.ts";
import { DAY_MS } from "../../model/fields.ts";
import { validate } from "../../model/validate.ts";
import { VERSION } from "../../model/version.ts";
import { passwordRequest, type SessionView, setupRequest, signInRequest } from "../../model/views/access.ts";
import * as accounts from "../../store/access/accounts.ts";
import type { Db, Tx } from "../../store/db.ts";
import type { Context } from "../context.ts";
import { allRoles, changeAccess } from "./roles.ts";
import { checkPassword, digest, hashPassword, newSecret, sameSecret } from "./secrets.ts";
import { hasExpired } from "./tokens.ts";
import { addUser, saveUser, setupToken } from "./users.ts";

// Who is asking, and how people sign in.

const USER_SESSION_MS = 30 * DAY_MS;
const TOKEN_SESSION_MS = 12 * 3_600_000;
const LINK_MS = 5 * 60_000;

type Holder = Pick<accounts.Session, "kind" | "user_id" | "token_id">;
type Host = Pick<Context, "cluster">;

export interface Caller extends Actor, Holder {
  role: string | null;
}

/** A secret that stands for its holder until it expires: a cookie's value, or a link's. */
export interface Pass {
  secret: string;
  expires_at: number;
}

const ADMIN: Caller = {
  kind: "admin_token",
  name: "admin",
  permissions: PERMISSIONS,
  role: null,
  user_id: null,
  token_id: null,
};

const refused = (code: string, message: Text): TickwellError => new TickwellError("unauthorized", code, message);

function callerOfToken(token: accounts.Token | undefined, now: number): Caller | null {
  if (!token || hasExpired(token, now)) return null;
  return {
    kind: "token",
    name: `token:${token.name}`,
    permissions: token.permissions,
    role: null,
    user_id: null,
    token_id: token.id,
  };
}

async function callerOf(db: Db, { kind, user_id, token_id }: Holder, now: number): Promise<Caller | null> {
  if (kind === "admin_token") return ADMIN;
  if (kind === "token" && token_id !== null) return callerOfToken(await accounts.findToken(db, "id", token_id), now);
  if (kind !== "user" || user_id === null) return null;
  const [user, roles] = await Promise.all([accounts.getUser(db, user_id), allRoles(db)]);
  return user
    ? { kind, name: user.name, permissions: roles.get(user.role) ?? [], role: user.role, user_id, token_id }
    : null;
}

export async function bearerOf(
  { cluster: { store } }: Host,
  token: string,
  admin_token?: string,
): Promise<Caller | null> {
  if (admin_token && sameSecret(token, admin_token)) return ADMIN;
  return callerOfToken(await accounts.findToken(store, "hash", digest(token)), store.clock.now());
}

export async function holderOfSession({ cluster: { store } }: Host, secret: string): Promise<Caller | null> {
  const session = await accounts.getSession(store, digest(secret));
  const now = store.clock.now();
  return session && !hasExpired(session, now) ? callerOf(store, session, now) : null;
}

export const viewSession = ({ cluster }: Host, { kind, name, role, permissions }: Caller): SessionView => ({
  name,
  kind: kind === "user" ? "user" : "token",
  role,
  permissions: [...permissions],
  version: VERSION,
  timezone: cluster.settings.timezone,
  database: cluster.store.dialect.engine,
  instance: cluster.settings.instance_id,
});

async function issue(tx: Tx, { kind, user_id, token_id }: Holder, is_link: 0 | 1): Promise<Pass> {
  const secret = newSecret();
  const expires_at = tx.now + (is_link ? LINK_MS : kind === "user" ? USER_SESSION_MS : TOKEN_SESSION_MS);
  await accounts.insertSession(tx, { hash: digest(secret), is_link, kind, user_id, token_id, expires_at });
  return { secret, expires_at };
}

export interface SignedIn extends Pass {
  caller: Caller;
}

async function openSession(tx: Tx, holder: Holder | undefined, refusal: TickwellError): Promise<SignedIn> {
  const caller = holder && (await callerOf(tx, holder, tx.now));
  if (!caller) throw refusal;
  return { ...(await issue(tx, caller, 0)), caller };
}

const spentLink = (): TickwellError =>
  refused("bad_link", text("This link is wrong, used or expired.", "Ссылка неверна, уже использована или устарела."));

export async function signIn({ cluster: { store } }: Host, input: z.input<typeof signInRequest>): Promise<SignedIn> {
  const request = validate(signInRequest, input);
  if ("token" in request)
    return store.transaction(async (tx) => {
      const link = await accounts.takeLink(tx, digest(request.token));
      return openSession(tx, link && !hasExpired(link, tx.now) ? link : undefined, spentLink());
    });

  const wrong = refused("bad_credentials", text("Wrong name or password.", "Неверное имя или пароль."));
  const user = await accounts.userNamed(store, request.name);
  if (!(await checkPassword(request.password, user?.password_hash)) || !user) throw wrong;
  return store.transaction(async (tx) => {
    // The password may have been changed while it was being checked.
    await tx.dialect.lockNames(tx, "access", [""]);
    const unchanged = (await accounts.getUser(tx, user.id))?.password_hash === user.password_hash;
    return openSession(tx, unchanged ? { kind: "user", user_id: user.id, token_id: null } : undefined, wrong);
  });
}

export async function signOut({ cluster }: Host, secret: string): Promise<void> {
  await accounts.deleteSessions(cluster.store, "hash", digest(secret));
}

export const createLink = ({ cluster }: Host, caller: Caller): Promise<Pass> =>
  cluster.store.transaction((tx) => issue(tx, caller, 1));

/** Creates the first admin, and signs them in. */
export async function setUp(context: Context, input: z.input<typeof setupRequest>): Promise<SignedIn> {
  const { token, name, password } = validate(setupRequest, input);
  const check = async (db: Db): Promise<void> => {
    const expected = await setupToken(db);
    if (expected === null)
      throw conflict("already_set_up", text("Set-up is done. Sign in.", "Настройка уже выполнена. Войдите."));
    if (!sameSecret(token, expected)) throw spentLink();
  };
  await check(context.cluster.store);
  const password_hash = await hashPassword(password);
  return changeAccess(context, async (tx) => {
    await check(tx);
    const user = await addUser({ ...context, actor: { ...ADMIN, name } }, tx, { name, role: "admin", password_hash });
    return openSession(tx, { kind: "user", user_id: user.id, token_id: null }, spentLink());
  });
}

/** It ends all the user's sessions, and gives a new one. */
export async function changePassword(
  context: Context,
  caller: Caller,
  input: z.input<typeof passwordRequest>,
): Promise<SignedIn> {
  const { current_password, password } = validate(passwordRequest, input);
  const { user_id } = caller;
  if (user_id === null) throw conflict("not_a_user", text("A token has no password.", "У токена нет пароля."));
  const wrong = invalidField("current_password", text("Wrong password.", "Неверный пароль."));
  const checked = (await accounts.getUser(context.cluster.store, user_id))?.password_hash;
  if (!(await checkPassword(current_password, checked))) throw wrong;
  const password_hash = await hashPassword(password);
  return changeAccess(context, async (tx) => {
    const was = await accounts.getUser(tx, user_id);
    if (!was || was.password_hash !== checked) throw wrong;
    await saveUser(context, tx, was, { ...was, password_hash });
    return openSession(tx, caller, wrong);
  });
}
