import { z } from "zod";
import { text } from "../language/text.ts";
import { type SettingsInput, settingsInput } from "../model/cluster/settings.ts";
import { invalid, invalidField, TickwellError } from "../model/errors.ts";
import { withoutUndefined } from "../model/lists.ts";
import { validate } from "../model/validate.ts";

type Name = keyof SettingsInput;

const YES = /^(true|yes|on|1)$/i;
const NO = /^(false|no|off|0)$/i;

/** A flag's or a variable's text as that setting's value. Labels are separated by commas, and `retry` and `oidc` are JSON. */
export function settingFromText<N extends Name>(name: N, given: string): SettingsInput[N] {
  return validate(settingsInput, { [name]: typed(name, given.trim()) })[name];
}

/** Text that does not fit stays text, for the schema to refuse in its own words. */
function typed(name: Name, given: string): unknown {
  const schema = settingsInput.shape[name].unwrap();
  if (schema instanceof z.ZodNumber) return /^-?\d+(\.\d+)?$/.test(given) ? Number(given) : given;
  if (schema instanceof z.ZodBoolean || schema instanceof z.ZodUnion)
    return YES.test(given) ? true : NO.test(given) ? false : given;
  if (schema instanceof z.ZodArray) return given.split(",").flatMap((item) => item.trim() || []);
  if (schema instanceof z.ZodEnum) return given.toLowerCase();
  if (!(schema instanceof z.ZodObject)) return given;
  try {
    return JSON.parse(given);
  } catch {
    const example =
      name === "oidc"
        ? '{"issuer": "https://login.example.com", …}'
        : '{"retry_policy": "transient", "retry_limit": 3}';
    throw invalidField(name, text(`Expected JSON such as ${example}.`, `Ожидается JSON вида ${example}.`));
  }
}

/** The `TICKWELL_<NAME>` variables. An empty one counts as unset. */
export function settingsFromEnvironment(env: Record<string, string | undefined>): SettingsInput {
  const entries = settingsInput.keyof().options.flatMap((name) => {
    const variable = `TICKWELL_${name.toUpperCase()}`;
    const given = env[variable]?.trim();
    // Kubernetes sets TICKWELL_PORT=tcp://… in every pod beside a Service that is named tickwell.
    if (!given || (name === "port" && given.startsWith("tcp://"))) return [];
    try {
      return [[name, settingFromText(name, given)]];
    } catch (error) {
      if (!(error instanceof TickwellError)) throw error;
      throw invalid(error.errors.map((each) => ({ ...each, field: each.field.replace(name, variable) })));
    }
  });
  return Object.fromEntries(entries);
}

/** The variables with the flags laid over them: all that wins over a file. */
export const givenSettings = (flags: SettingsInput): SettingsInput => ({
  ...settingsFromEnvironment(process.env),
  ...withoutUndefined(flags),
});
