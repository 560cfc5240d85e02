import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import { LRUCache } from "lru-cache";
import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { loadAjv, loadAjv2020, loadAjvFormats, loadRe2 } from "../../packages/on-demand.cjs";
import { didYouMean, type FieldError, invalid, invalidField } from "../errors.ts";
import type { Params } from "../fields.ts";
import { type Wide, writeJson } from "../json.ts";
import { HIDDEN, isSealed, secretNames } from "../secrets/params.ts";
import { compareExactly, restored, rounded } from "./schema-numbers.ts";
import { expectedBy } from "./schema-words.ts";
import { TIME_LIMIT_MS, TooSlow, withinTimeLimit } from "./time-limit.ts";

const MAX_ERRORS = 20;
const MAX_CACHED = 1000;
/** Only these keywords can make a check take more than linear time. */
const COSTLY = /"(\$ref|\$dynamicRef|\$recursiveRef|pattern|patternProperties|format)":/;

interface Validator {
  validate: ValidateFunction;
  costly: boolean;
  /** The schema's wide numbers, by the doubles that Ajv has for them. */
  wide: Map<unknown, Wide>;
}

const dialects = new Map<boolean, Ajv>();
let dropped = 0;
const validators = new LRUCache<string, Validator>({
  max: MAX_CACHED,
  // Ajv keeps everything that it has compiled, so it is replaced once that is mostly unused.
  dispose() {
    if (++dropped % MAX_CACHED === 0) dialects.clear();
  },
});

/** RE2 matches in linear time. It has no lookaround or backreferences, so such a pattern runs as it is. */
function linear(pattern: RegExp): { test(text: string): boolean } {
  const re2 = loadRe2();
  try {
    const compiled = re2.compile(re2.translateRegExp(pattern));
    // Ajv tells patterns apart by their text.
    return Object.assign({ test: (text: string) => compiled.test(text) }, { toString: () => String(pattern) });
  } catch {
    return pattern;
  }
}

const regExp = Object.assign((source: string, flags: string) => linear(new RegExp(source, flags)), { code: "linear" });

/** Loaded on first use: most scripts have no schema. */
function dialectOf(schema: Params): Ajv {
  const draft = /draft-0\d/.test(String(schema.$schema));
  let ajv = dialects.get(draft);
  if (!ajv) {
    const Dialect = draft ? loadAjv() : loadAjv2020();
    ajv = new Dialect({
      strict: false,
      logger: false,
      allErrors: true,
      useDefaults: true,
      verbose: true,
      code: { regExp },
    });
    loadAjvFormats()(ajv);
    for (const [name, format] of Object.entries(ajv.formats)) {
      if (!(format instanceof RegExp)) continue;
      let pattern: ReturnType<typeof linear> | undefined;
      ajv.addFormat(name, (text: string) => {
        pattern ??= linear(format);
        return pattern.test(text);
      });
    }
    compareExactly(ajv);
    dialects.set(draft, ajv);
  }
  return ajv;
}

/** Throws, as an error of the field `params`, unless the schema can be used. */
export function compileParams(schema: Params): Validator {
  const key = writeJson(schema);
  const known = validators.get(key);
  if (known) return known;

  const ajv = dialectOf(schema);
  const { $schema, $id, $async, ...body } = schema;
  try {
    // `params: {days: 7}` is a valid schema that checks nothing, and never what was meant.
    const names = Object.keys(body);
    if (names.length > 0 && !names.some((name) => ajv.RULES.keywords[name]))
      throw new Error(`"${names[0]}" is not a keyword; expected {type: object, properties: {…}}`);
    const wide = new Map<unknown, Wide>();
    const validate = ajv.compile(rounded(body, (each) => wide.set(Number(each), each)));
    const validator = { validate, costly: COSTLY.test(key), wide };
    // A load must not be cut off by the time limit.
    if (validator.costly) loadRe2();
    validators.set(key, validator);
    return validator;
  } catch (error) {
    const why = (error as Error).message;
    throw invalidField("params", text(`Is not a usable JSON Schema: ${why}.`, `Непригодная JSON Schema: ${why}.`));
  }
}

const stepsOf = ({ instancePath }: ErrorObject): string[] =>
  instancePath.split("/").map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));

function explain(error: ErrorObject, params: Params, secrets: readonly string[]): FieldError {
  const steps = stepsOf(error);
  const field = `params${steps.join(".")}`;
  const { missingProperty, additionalProperty } = error.params;
  if (error.keyword === "required")
    return { field: `${field}.${missingProperty}`, text: text("Is required.", "Обязательный параметр.") };
  if (error.keyword === "additionalProperties") {
    const hint = didYouMean(nearest(additionalProperty, Object.keys(error.parentSchema?.properties ?? {})));
    return {
      field: `${field}.${additionalProperty}`,
      text: text(`Unknown param.${hint.en}`, `Неизвестный параметр.${hint.ru}`),
    };
  }
  // Whole or not at all: a secret that was cut short could not be masked.
  const json =
    writeJson(
      steps.slice(1).reduce<unknown>((value, step) => (value as Params | undefined)?.[step], params) ?? error.data,
    ) ?? "";
  const secret = steps[1] === undefined ? secrets.length > 0 : secrets.includes(steps[1]);
  const got = secret ? HIDDEN : json.length > 60 ? "…" : json;
  const [expected, rule] = [expectedBy(error), error.message];
  const words = expected
    ? text(`Expected ${expected.en}, got ${got}.`, `Ожидается ${expected.ru}, получено ${got}.`)
    : text(`The value ${rule}; got ${got}.`, `Значение ${got} не подходит под схему: ${rule}.`);
  return { field, text: words };
}

function isUnseen(error: ErrorObject, params: Params, later: string[]): boolean {
  const [, name] = stepsOf(error);
  return name === undefined ? later.includes(error.params.missingProperty) : isSealed(params[name]);
}

/**
 * Returns the params with the schema's defaults filled in, or throws an error that names each bad one. It passes over
 * the values that it can't see: sealed ones, and the missing ones among `later`.
 */
export function checkParams(schema: Params | undefined, params: Params, later: string[] = []): Params {
  if (!schema) return params;
  const { validate, costly, wide } = compileParams(schema);
  const check = (): Params => {
    const filled = rounded(params);
    const errors = validate(filled) ? [] : (validate.errors ?? []).filter((error) => !isUnseen(error, params, later));
    if (errors.length === 0) return restored(filled, params, wide) as Params;
    throw invalid(errors.slice(0, MAX_ERRORS).map((error) => explain(error, params, secretNames(schema))));
  };
  try {
    return costly ? withinTimeLimit(check) : check();
  } catch (error) {
    if (!(error instanceof TooSlow)) throw error;
    // A pattern that was cut off may be left half updated.
    validators.clear();
    dialects.clear();
    throw invalidField(
      "params",
      text(
        `Checking them takes more than ${TIME_LIMIT_MS} ms. Simplify the schema's patterns or references.`,
        `Проверка занимает больше ${TIME_LIMIT_MS} мс. Упростите шаблоны или ссылки в схеме.`,
      ),
    );
  }
}
