import type { Ajv, AnySchemaObject } from "ajv";
import type { DataValidationCxt } from "ajv/dist/types/index.js";
import { isCollection, isWide, type Wide } from "../json.ts";
import { canonical } from "../schedules/change.ts";

// Ajv knows only doubles. So it works on rounded copies of a schema and of params, and equality is judged on the
// originals: two ids that differ in their last digit round to the same double.

const originals = new WeakMap<object, Record<string | number, unknown>>();

/** A copy in which each wide number is the nearest double. `met` hears of each. */
export function rounded<T>(value: T, met?: (wide: Wide) => void): T {
  if (isWide(value)) {
    met?.(value);
    return Number(value) as T;
  }
  if (!isCollection(value) || value instanceof Date) return value;
  const copy = Array.isArray(value)
    ? value.map((item) => rounded(item, met))
    : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rounded(item, met)]));
  originals.set(copy, value as Record<string, unknown>);
  return copy as T;
}

/** Puts the digits back into a rounded copy. What was added to it since is a default, and is looked up in `defaults`. */
export function restored(copy: unknown, original: unknown, defaults: Map<unknown, Wide>): unknown {
  if (!isCollection(copy)) return original === undefined ? (defaults.get(copy) ?? copy) : original;
  const [fields, before] = [copy, original ?? {}] as [Record<string, unknown>, Record<string, unknown>];
  for (const key of Object.keys(fields))
    fields[key] = restored(fields[key], Object.hasOwn(before, key) ? before[key] : undefined, defaults);
  return copy;
}

const NO_DEFAULTS = new Map<unknown, Wide>();

/** The value being checked, with its digits. It is made from Ajv's copy, since that has the defaults. */
function exact(data: unknown, place?: DataValidationCxt): unknown {
  const original = isCollection(data)
    ? originals.get(data)
    : place && originals.get(place.parentData)?.[place.parentDataProperty];
  return restored(structuredClone(data), original, NO_DEFAULTS);
}

/** The values of a rounded schema's `enum` or `const`, with their digits. */
export function allowedBy(schema: AnySchemaObject, keyword: string): unknown[] {
  const written = (originals.get(schema) ?? schema)[keyword];
  return keyword === "enum" ? written : [written];
}

/** Replaces the keywords that compare values. This `uniqueItems` also takes linear time, where Ajv's is quadratic. */
export function compareExactly(ajv: Ajv): void {
  for (const keyword of ["const", "enum"])
    ajv.removeKeyword(keyword).addKeyword({
      keyword,
      errors: false,
      error: {
        message: keyword === "enum" ? "must be equal to one of the allowed values" : "must be equal to constant",
      },
      compile(_: unknown, parent: AnySchemaObject) {
        const allowed = new Set(allowedBy(parent, keyword).map(canonical));
        return (data, place) => allowed.has(canonical(exact(data, place)));
      },
    });
  ajv.removeKeyword("uniqueItems").addKeyword({
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    error: { message: "must NOT have duplicate items" },
    validate: (unique: boolean, items: unknown[]) =>
      !unique || new Set((exact(items) as unknown[]).map(canonical)).size === items.length,
  });
}
