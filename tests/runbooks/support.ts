import { apiFor } from "../../src/library/api.ts";
import type { Engine } from "../support/databases.ts";
import { openScheduler } from "../support/scheduler.ts";

export const KEY = "a-key-for-the-tests-of-enough-characters";
export const SECRET = "sk-live-4f9a1c77";

export const REFUND = {
  key: "refund",
  kind: "manual",
  script_id: "refund",
  inputs: {
    site: { enum: ["staging", "production"] },
    amount: { type: "number", maximum: 500, default: 10 },
    api_key: { type: "string", minLength: 8, writeOnly: true },
  },
} as const;

/** A started scheduler. `calls` has the params that its script "refund" got, and `alerts` what "tell" was told. */
export async function desk(kind: Engine, options = {}) {
  const s = await openScheduler(kind, { secrets_key: KEY, ...options });
  const [calls, alerts] = [[], []];
  s.script("refund", ({ params, log }) => {
    calls.push(params);
    log(`paying with ${params.api_key}`);
    if (params.amount === 13) throw new Error(`${params.api_key} was refused`);
    return { used: params.api_key };
  });
  s.script("tell", ({ params }) => void alerts.push(params));
  await s.start();
  const person = (name: string, ...permissions) =>
    apiFor({ cluster: s.cluster, local: s.engine, actor: { kind: "user", name, permissions }, language: "en" });
  return { s, calls, alerts, person, clerk: person("clerk", "view", "run"), lead: person("lead", "view", "approve") };
}

/** The message of a refusal. */
export const refusal = (asked: Promise<unknown>) =>
  asked.then(
    () => "it was allowed",
    (error) => `${error.code}: ${error.message}`,
  );
