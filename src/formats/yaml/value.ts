import { CORE_SCHEMA } from "js-yaml";
import { isJsonNumber, readNumber } from "../../model/json.ts";
import type { YamlNode } from "./node.ts";
import { isEmpty } from "./tree.ts";

// YAML guesses a bare value's type from its look. We know the field, so `PIN: 007` stays 007 and `is_active: no` is false.

type Meaning = "text" | "switch" | "data" | "schema" | "fields";

const words = (list: string): string[] => list.split(" ");
const MEANINGS = new Map<string, Meaning>([
  ...[
    "after needs env_file image entrypoint volumes network",
    "holidays days_off note role",
    "command env headers stdin user cwd name comment title description subject text tags labels group instance",
    "instance_id script_id id run if expect connection success_statuses error_statuses retry_on_statuses every",
  ]
    .flatMap(words)
    .map((name) => [name, "text"] as const),
  ...words(
    "is_active approval run_on_create clean_env expand_variables unconfined once_per_boot unless_cron_ran idempotent async breaker stop_on_error parallel http scheduling trust_proxy",
  ).map((name) => [name, "switch"] as const),
  ["params", "data"],
  ["inputs", "schema"],
  ["body", "data"],
]);
/** Maps and lists that may be left with nothing under them. */
const SECTIONS = new Set(
  words(
    "limits volumes days_off working_days files env headers params inputs tags labels preset retry tls else finally after needs",
  ),
);

/** The keywords of a JSON Schema that hold params' values. */
const VALUE_KEYWORDS = new Set(words("default const enum examples"));

function describesNumber({ fields }: YamlNode): boolean {
  const type = fields?.get("type");
  return (type?.items ?? [type]).some((each) => each?.scalar === "number" || each?.scalar === "integer");
}

export function plainValue(node: YamlNode, meaning: Meaning = "fields"): unknown {
  const { items, fields, scalar = "" } = node;
  if (items) return items.map((item) => plainValue(item, meaning));
  if (fields) {
    const ours = meaning === "fields" || meaning === "switch";
    // A script has a `type`, and its `params` is a JSON Schema. Elsewhere `params` holds values.
    const inner = (name: string): Meaning | undefined => {
      if (meaning === "schema" && VALUE_KEYWORDS.has(name) && !describesNumber(node)) return "data";
      if (!ours) return meaning;
      return name === "params" && fields.has("type") ? "schema" : MEANINGS.get(name);
    };
    return Object.fromEntries(
      [...fields]
        .filter(([name, value]) => !(ours && SECTIONS.has(name) && isEmpty(value)))
        .map(([name, value]) => [name, plainValue(value, inner(name))]),
    );
  }
  if (node.number && meaning !== "text") return readNumber(scalar);
  if (!node.plain) return scalar;
  if (isEmpty(node)) return null;
  if (meaning === "text") return scalar;
  if (meaning === "switch" && /^(yes|no|on|off|true|false)$/i.test(scalar)) return /^(yes|on|true)$/i.test(scalar);
  const { value } = CORE_SCHEMA.resolveImplicitScalarTag(scalar);
  if (typeof value !== "number") return value;
  if (meaning === "schema") return isJsonNumber(scalar) ? readNumber(scalar) : value;
  // A phone number, a version or a hash would not survive as a number. YAML writers spell 1e-7 as `1.e-7`.
  return meaning === "data" && String(value) !== scalar.replace(".e", "e") ? scalar : value;
}
