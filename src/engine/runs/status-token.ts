import { createHmac, timingSafeEqual } from "node:crypto";

// A service reports on an attempt with a token that is signed, not stored, so an attempt costs no extra write.

const LIFETIME_MS = 7 * 86_400_000;

const sign = (key: string, run_uuid: string, attempt: number, expires_at: number): string =>
  `${attempt}.${expires_at}.${createHmac("sha256", key).update(`${run_uuid} ${attempt} ${expires_at}`).digest("base64url")}`;

export const statusToken = (key: string, run_uuid: string, attempt: number, now: number): string =>
  sign(key, run_uuid, attempt, now + LIFETIME_MS);

/** The attempt that a token is good for, if any. */
export function attemptOfToken(key: string, run_uuid: string, token: string, now: number): number | null {
  const [attempt = 0, expires_at = 0] = token.split(".", 2).map(Number);
  const [given, expected] = [Buffer.from(token), Buffer.from(sign(key, run_uuid, attempt, expires_at))];
  return given.length === expected.length && timingSafeEqual(given, expected) && now < expires_at ? attempt : null;
}
