import { createRequire } from "node:module";
import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import { LRUCache } from "lru-cache";
import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { didYouMean, type FieldError, invalid, invalidField } from "../errors.ts";
import type { Params } from "../fields.ts";

const MAX_ERRORS = 20;
const MAX_CACHED = 1000;
const load = createRequire(import.meta.url);
const dialects = new Map<string, Ajv>();
let dropped = 0;
const validators = new LRUCache<string, ValidateFunction>({
  max: MAX_CACHED,
  // Ajv keeps everything that it has compiled, so it is replaced once that is mostly unused.
  dispose() {
    if (++dropped % MAX_CACHED === 0) dialects.clear();
  },
});

/** Loaded on first use: most scripts have no schema. */
function dialectOf(schema: Params): Ajv {
  const entry = /draft-0\d/.test(String(schema.$schema)) ? "ajv" : "ajv/dist/2020.js";
  let ajv = dialects.get(entry);
  if (!ajv) {
    const Dialect: typeof Ajv = load(entry);
    ajv = new Dialect({ strict: false, logger: false, allErrors: true, useDefaults: true, verbose: true });
    load("ajv-formats")(ajv);
    dialects.set(entry, ajv);
  }
  return ajv;
}

/** Throws, as an error of the field `params`, unless the schema can be used. */
export function compileParams(schema: Params): ValidateFunction {
  const key = JSON.stringify(schema);
  const known = validators.get(key);
  if (known) return known;

  const ajv = dialectOf(schema);
  const { $schema, $id, $async, ...body } = schema;
  try {
    // `params: {days: 7}` is a valid schema that checks nothing, and never what was meant.
    const names = Object.keys(body);
    if (names.length > 0 && !names.some((name) => ajv.RULES.keywords[name]))
      throw new Error(`"${names[0]}" is not a keyword; expected {type: object, properties: {…}}`);
    const validator = ajv.compile(body);
    validators.set(key, validator);
    return validator;
  } catch (error) {
    const why = (error as Error).message;
    throw invalidField("params", text(`Is not a usable JSON Schema: ${why}.`, `Непригодная JSON Schema: ${why}.`));
  }
}

function explain(error: ErrorObject): FieldError {
  const steps = error.instancePath.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const field = `params${steps.join(".")}`;
  const { missingProperty, additionalProperty, allowedValues } = error.params;
  if (error.keyword === "required")
    return { field: `${field}.${missingProperty}`, text: text("Is required.", "Обязательный параметр.") };
  if (error.keyword === "additionalProperties") {
    const hint = didYouMean(nearest(additionalProperty, Object.keys(error.parentSchema?.properties ?? {})));
    return {
      field: `${field}.${additionalProperty}`,
      text: text(`Unknown param.${hint.en}`, `Неизвестный параметр.${hint.ru}`),
    };
  }
  const rule = `${error.message}${allowedValues ? ` (${allowedValues.join(", ")})` : ""}`;
  // Whole or not at all: a secret that was cut short could not be masked.
  const json = JSON.stringify(error.data) ?? "";
  const got = json.length > 60 ? "…" : json;
  return { field, text: text(`The value ${rule}; got ${got}.`, `Значение ${got} не подходит под схему: ${rule}.`) };
}

/** Returns the params with the schema's defaults filled in, or throws an error that names each bad one. */
export function checkParams(schema: Params | undefined, params: Params): Params {
  if (!schema) return params;
  const validator = compileParams(schema);
  const filled = structuredClone(params);
  if (validator(filled)) return filled;
  throw invalid((validator.errors ?? []).slice(0, MAX_ERRORS).map(explain));
}
