import type { ErrorObject } from "ajv";
import { type Text, text } from "../../language/text.ts";
import { writeJson } from "../json.ts";
import { allowedBy } from "./schema-numbers.ts";

// What a JSON Schema asks for, in words for the person who fills in a form.

const KINDS: Record<string, Text> = {
  string: text("text", "текст"),
  number: text("a number", "число"),
  integer: text("a whole number", "целое число"),
  boolean: text("true or false", "true или false"),
  array: text("a list", "список"),
  object: text("an object", "объект"),
  date: text("a date such as 2027-01-31", "дата вида 2027-01-31"),
  "date-time": text("a time such as 2027-01-31T09:00:00Z", "время вида 2027-01-31T09:00:00Z"),
  email: text("an e-mail address", "адрес электронной почты"),
  uri: text("an address such as https://example.com", "адрес вида https://example.com"),
};

/** The keyword's own value takes the place of #. */
const LIMITS: Record<string, Text> = {
  minimum: text("at least #", "не меньше #"),
  maximum: text("at most #", "не больше #"),
  exclusiveMinimum: text("more than #", "больше #"),
  exclusiveMaximum: text("less than #", "меньше #"),
  multipleOf: text("a multiple of #", "число, кратное #"),
  minLength: text("a length of at least #", "длина не меньше #"),
  maxLength: text("a length of at most #", "длина не больше #"),
  minItems: text("a list of at least #", "список длиной не меньше #"),
  maxItems: text("a list of at most #", "список длиной не больше #"),
  uniqueItems: text("a list with no repeats", "список без повторов"),
  pattern: text("text that matches #", "текст по шаблону #"),
  format: text("the format #", "формат #"),
};

const listed = (values: unknown[]): string => values.map((each) => writeJson(each)).join(", ");

/** What follows "Expected". Null for a keyword that has no words here. */
export function expectedBy({ keyword, schema, parentSchema = {} }: ErrorObject): Text | null {
  const allowed = (keyword === "enum" || keyword === "const") && allowedBy(parentSchema, keyword);
  if (allowed)
    return allowed.length === 1
      ? text(listed(allowed), listed(allowed))
      : text(`one of ${listed(allowed)}`, `одно из значений ${listed(allowed)}`);
  if (keyword === "pattern" && Array.isArray(parentSchema.examples))
    return text(`a value such as ${listed(parentSchema.examples)}`, `значение вида ${listed(parentSchema.examples)}`);
  if (keyword === "type" || (keyword === "format" && KINDS[schema as string])) {
    const kinds = [schema as string].flat().map((name) => KINDS[name] ?? text(name, name));
    return text(kinds.map(({ en }) => en).join(" or "), kinds.map(({ ru }) => ru).join(" или "));
  }
  const [words, limit] = [LIMITS[keyword], (): string => String(schema)];
  return words ? text(words.en.replace("#", limit), words.ru.replace("#", limit)) : null;
}
