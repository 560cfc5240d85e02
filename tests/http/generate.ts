import fc from "fast-check";

// Requests made from the OpenAPI description: mostly valid, and each part now and then replaced by something nasty.

export interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  format?: string;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

export interface Operation {
  parameters: { name: string; in: string; required: boolean; schema: Schema }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
}

const cursor = (value: unknown) => Buffer.from(JSON.stringify(value)).toString("base64url");
const DEEP = "<deep>";
const HUGE = "<huge>";

const NASTY: unknown[] = [
  ...["", " ", "a\0b", "\ud800", "%", "_", "\\", "'; --", "${{", "constructor", "__proto__", "Ёж 🦔", "я".repeat(300)],
  ...["9".repeat(30), "0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "2027-02-30T00:00:00Z", "a\r\nb"],
  ...["00000000-0000-7000-8000-ffffffffffff", DEEP, HUGE, -1, 0, 1.5, 2 ** 31, 2 ** 53 - 1, 2 ** 63, -1e308],
  ...[null, true, [], [null], {}, JSON.parse('{"__proto__": {"admin": true}}'), { "\0": 1 }, { toString: 1 }],
];

/** Values that get past a field's own check, and so reach the code behind it. */
const LIKELY: Record<string, unknown[]> = {
  schedule: ["named", "inline", "gone", "1"],
  schedule_id: ["named", "1"],
  run: ["1", "2", "job"],
  rule: ["1"],
  script: ["stored", "job"],
  script_id: ["stored", "job", "absent"],
  user: ["ann"],
  role: ["viewer", "custom"],
  cron: ["* * * * *", "0 0 31 2 *", "@daily"],
  every: ["5m", "99999999d"],
  timezone: ["Europe/Berlin", "UTC"],
  version: [1, 99],
  url: ["http://127.0.0.1:1/"],
  content: ["* * * * * true\n", "schedules: {a: {cron: '* * * * *', script_id: job}}", "<a", "a=b"],
  preset: [{ time: "02:30" }, { every_minutes: 2 ** 53 - 1 }, { cron: "* * * * *" }, { at: "9999-12-31T23:59:59Z" }],
  cursor: [[0, 1], ["a", 1], ["\0", 1], [2 ** 53 - 1, 2 ** 53 - 1], [1e30, -1], [-5, -5], {}].map(cursor),
};

export function generator(seed: number, schemas: Record<string, Schema>) {
  const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 50_000 });
  let used = 0;
  const below = (limit: number) => (numbers[used++ % numbers.length] as number) % limit;
  const pick = <T>(values: T[]) => values[below(values.length)] as T;

  function make(schema: Schema, name: string, depth = 0): unknown {
    if (below(depth === 0 ? 12 : 6) === 0 || depth > 5) return pick(NASTY);
    if (LIKELY[name] && !schema.enum) return pick(LIKELY[name]);
    if (schema.$ref) return make(schemas[schema.$ref.replace(/.*\//, "")] ?? {}, name, depth);
    const options = schema.anyOf ?? schema.oneOf;
    if (options) return make(pick(options), name, depth);
    if ("const" in schema) return schema.const;
    if (schema.enum) return pick(schema.enum);
    if (schema.format === "date-time")
      return pick(["2027-01-15T10:00:00Z", "2027-01-15T10:05:00Z", "2030-01-01T00:00+03:00"]);
    const { minimum = 0, maximum = 100, properties = {}, required = [] } = schema;
    const rarity = Math.max(2, Math.ceil(Object.keys(properties).length / 2));
    switch (pick([schema.type].flat())) {
      case "string":
        return pick(["word", "two words", "слово/и.точка"]);
      case "integer":
      case "number":
        return pick([minimum, minimum + 1, maximum]);
      case "boolean":
        return below(2) === 0;
      case "array":
        return Array.from({ length: 1 + below(2) }, () => make(schema.items ?? {}, "", depth + 1));
      case "object":
        return Object.fromEntries(
          Object.entries(properties)
            .filter(([field]) => required.includes(field) || below(rarity) === 0)
            .map(([field, inner]) => [field, make(inner, field, depth + 1)]),
        );
      default:
        return pick(NASTY);
    }
  }

  const escaped = (value: unknown) =>
    value === "\ud800" ? "%ED%A0%80" : encodeURIComponent(typeof value === "string" ? value : JSON.stringify(value));

  /** Most requests are built on `sample`, which succeeds, so that one bad part at a time reaches the code. */
  return (path: string, { parameters, requestBody }: Operation, sample?: { path: string; body?: unknown }) => {
    const filled = (sample && below(2) === 0 ? sample.path : path).replace(
      /\{(\w+)\}/g,
      (_, name) => escaped(make({ type: "integer" }, name, 1)) || "-",
    );
    const query = parameters
      .filter((each) => each.in === "query" && each.name !== "follow" && (each.required || below(3) === 0))
      .map(({ name, schema }) => `${name}=${escaped(make(schema, name, 1))}`);
    const schema = requestBody?.content["application/json"]?.schema;
    const made = schema && make(schema, "");
    const start = schema && (sample?.body as object);
    const body = JSON.stringify(start && below(5) > 0 ? { ...start, ...(made as object) } : made)
      ?.replaceAll(`"${DEEP}"`, "[".repeat(20_000) + "]".repeat(20_000))
      .replaceAll(`"${HUGE}"`, "1e999");
    return { target: `${filled}?${query.join("&")}`, body };
  };
}
