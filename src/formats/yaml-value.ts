import { CORE_SCHEMA } from "js-yaml";
import { isEmpty, type YamlNode } from "./yaml-tree.ts";

// YAML guesses a bare value's type from its look. We know the field, so `PIN: 007` stays 007 and `is_active: no` is false.

type Meaning = "text" | "switch" | "data" | "fields";

const words = (list: string): string[] => list.split(" ");
const MEANINGS = new Map<string, Meaning>([
  ...[
    "command env headers stdin user cwd name comment title description subject text tags labels group instance",
    "instance_id script_id id run if expect connection success_statuses error_statuses retry_on_statuses every",
  ]
    .flatMap(words)
    .map((name) => [name, "text"] as const),
  ...words(
    "is_active run_on_create clean_env once_per_boot idempotent async breaker stop_on_error http scheduling trust_proxy",
  ).map((name) => [name, "switch"] as const),
  ["params", "data"],
  ["body", "data"],
]);
/** Maps and lists that may be left with nothing under them. */
const SECTIONS = new Set(words("env headers params tags labels preset retry tls else"));

export function plainValue(node: YamlNode, meaning: Meaning = "fields"): unknown {
  const { items, fields, scalar = "" } = node;
  if (items) return items.map((item) => plainValue(item, meaning));
  if (fields) {
    const ours = meaning === "fields" || meaning === "switch";
    return Object.fromEntries(
      [...fields]
        .filter(([name, value]) => !(ours && SECTIONS.has(name) && isEmpty(value)))
        .map(([name, value]) => [name, plainValue(value, ours ? MEANINGS.get(name) : meaning)]),
    );
  }
  if (!node.plain) return scalar;
  if (isEmpty(node)) return null;
  if (meaning === "text") return scalar;
  if (meaning === "switch" && /^(yes|no|on|off|true|false)$/i.test(scalar)) return /^(yes|on|true)$/i.test(scalar);
  const { value } = CORE_SCHEMA.resolveImplicitScalarTag(scalar);
  // A postcode's leading zero and a long id's last digits would not survive as a number.
  const lossy = typeof value === "number" && /^-?(0\d+|\d{16,})$/.test(scalar) && String(value) !== scalar;
  return meaning === "data" && lossy ? scalar : value;
}
