import { parse, stringify } from "yaml";
import { ApiError } from "../api/client.ts";
import { isEmpty, isObject, type Json } from "../ui/Value.tsx";
import { t } from "./words.ts";

/** The fields of each type that have an input of their own. All others are edited together, as YAML. */
export const MAIN_FIELDS = {
  shell: ["command"],
  module: ["source"],
  http: ["method", "url"],
  sql: ["connection", "sql"],
  email: ["connection", "to", "subject", "text"],
  steps: ["steps"],
} as const;
export type StoredType = keyof typeof MAIN_FIELDS;

/** A definition as text: each main field, and the `rest`. */
export type ScriptDraft = { id: string; type: StoredType; rest: string } & Record<string, string>;

const ownFields = (type: StoredType): string[] => ["title", "description", ...MAIN_FIELDS[type]];

export function draftOf(id: string, { type = "shell", steps, ...fields }: Json): ScriptDraft {
  // A main field that is a list, such as a command's arguments, goes with the rest and keeps its shape.
  const isOwn = ([name, value]: [string, unknown]): boolean =>
    ownFields(type as StoredType).includes(name) && typeof value === "string";
  const rest = Object.fromEntries(Object.entries(fields).filter((entry) => !isOwn(entry)));
  return {
    method: "POST",
    ...Object.fromEntries(Object.entries(fields).filter(isOwn)),
    steps: steps ? stringify(steps) : "",
    rest: isEmpty(rest) ? "" : stringify(rest),
    type: type as StoredType,
    id,
  };
}

const refusal = (field: string, message: string): ApiError => new ApiError(422, { errors: [{ field, message }] });

function readYaml(field: string, text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    throw refusal(field, (error as Error).message.split(":\n", 1).join());
  }
}

export function definitionOf(draft: ScriptDraft): Json {
  const rest = readYaml("rest", draft.rest) ?? {};
  if (!isObject(rest)) throw refusal("rest", t("notMap"));
  const own = ownFields(draft.type).flatMap((name) => {
    const text = draft[name];
    return text ? [[name, name === "steps" ? readYaml(name, text) : text]] : [];
  });
  return { ...rest, ...Object.fromEntries(own), type: draft.type };
}
