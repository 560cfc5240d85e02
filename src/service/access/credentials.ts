import { randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { sha256 } from "../../model/sha256.ts";

// One of OWASP's equivalent settings, and the one that needs only 32 MiB. A hash names its own, so they can be raised.
const COST = { N: 2 ** 15, r: 8, p: 3 };

const derive = (password: string, salt: string, cost: typeof COST): Promise<string> =>
  new Promise((resolve, reject) =>
    scrypt(password.normalize("NFKC"), salt, 32, { ...cost, maxmem: 256 * cost.N * cost.r }, (error, key) =>
      error ? reject(error) : resolve(key.toString("base64url")),
    ),
  );

export const newSecret = (): string => randomBytes(32).toString("base64url");

/** For random secrets, which no dictionary holds. */
export const digest = (secret: string): string => sha256(secret);

export const sameSecret = (a: string, b: string): boolean =>
  timingSafeEqual(Buffer.from(digest(a)), Buffer.from(digest(b)));

export async function hashPassword(password: string): Promise<string> {
  const salt = newSecret();
  return ["scrypt", COST.N, COST.r, COST.p, salt, await derive(password, salt, COST)].join("$");
}

/** With no hash it takes as long, so that the time of a refusal doesn't tell which users exist. */
export async function checkPassword(password: string, hash = ""): Promise<boolean> {
  const [, N = COST.N, r = COST.r, p = COST.p, salt = "", key = ""] = hash.split("$");
  return sameSecret(await derive(password, salt, { N: Number(N), r: Number(r), p: Number(p) }), key);
}

/** Tells one admin token from another. It is slow, like a password's hash, because a person may have chosen the token. */
export const markOf = (token: string, salt: string): Promise<string> => derive(token, salt, COST);
