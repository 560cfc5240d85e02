import { startOf } from "../language/clip.ts";
import { isWide, writeJson } from "../model/json.ts";
import { MAX_ERROR_CHARS, MAX_RESULT_BYTES, type Outcome } from "../model/runs/attempt.ts";
import type { Report } from "../model/runs/run.ts";
import { fromJson, toJson } from "./outcomes.ts";
import type { Secrets } from "./secrets/secrets.ts";

const MAX_DEPTH = 64;

const jsonBytes = (value: unknown): number => Buffer.byteLength(writeJson(value));

const cut = (text: string, chars: number): string => (text.length <= chars ? text : `${startOf(text, chars - 1)}…`);

/** As much of the text as fits in a result, with room for a few fields beside it. */
export function fitText(text: string): string {
  let fitted = cut(text, MAX_RESULT_BYTES);
  while (jsonBytes(fitted) > MAX_RESULT_BYTES - 256) fitted = cut(fitted, Math.floor(fitted.length * 0.9));
  return fitted;
}

function maskValue(value: unknown, secrets: Secrets, depth = 0): unknown {
  if (typeof value === "string") return secrets.mask(value);
  if (typeof value === "number" || isWide(value)) {
    const masked = secrets.mask(String(value));
    return masked === String(value) ? value : masked;
  }
  if (typeof value !== "object" || value === null) return value;
  if (depth === MAX_DEPTH) return "…";
  if (Array.isArray(value)) return value.map((item) => maskValue(item, secrets, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [secrets.mask(key), maskValue(item, secrets, depth + 1)]),
  );
}

function presentResult(value: unknown, secrets: Secrets): unknown {
  const result = maskValue(fromJson(toJson(value)), secrets);
  if (result === undefined || jsonBytes(result) <= MAX_RESULT_BYTES) return result;
  return { truncated: true, preview: fitText(typeof result === "string" ? result : writeJson(result)) };
}

const presentWords = (text: string, secrets: Secrets): string => cut(secrets.mask(text), MAX_ERROR_CHARS);

/** An outcome that is fit to store: masked first and cut afterwards, so that no cut leaves half a secret. */
export function present(outcome: Outcome, secrets: Secrets): Outcome {
  if (outcome.status === "paused") return outcome;
  const words = (text: string): string => presentWords(text, secrets);
  if (outcome.status === "skipped") return { ...outcome, message: outcome.message && words(outcome.message) };
  const shown = outcome.status === "error" ? { ...outcome, error: words(outcome.error) } : { ...outcome };
  if (shown.result !== undefined) shown.result = presentResult(shown.result, secrets);
  return shown;
}

/** The same for a service's report. Many serializers write null for what is absent. */
export const presentReport = (
  { status, message, result }: Omit<Report, "message"> & { message?: string | null },
  secrets: Secrets,
): Report => ({
  status,
  message: message ? presentWords(message, secrets) : undefined,
  result: presentResult(result ?? undefined, secrets),
});
