import { describe, expect, test } from "vitest";
import { z } from "zod";
import { readJson, writeJson } from "../../src/model/json.ts";
import { parseExpression } from "../../src/model/scripts/expressions.ts";
import { checkParams } from "../../src/model/scripts/params-check.ts";

const evaluate = (source: string, params: object = {}) => parseExpression(source).evaluate({ params }, () => "");
const BACKTRACKING = "^([A-Za-z]+ ?)+$";
const ALMOST = `${"a".repeat(60)}!`;

describe("expressions", () => {
  test.each([
    ["params.id", "1234567890123456789"],
    ["params.id + 1", "1234567890123456790"],
    ["params.id + params.n", "1234567890123456799"],
    ["params.id % params.n", "9"],
    ["params.n / 4", "2.5"],
    ["params.id == 1234567890123456789 && params.id != 1234567890123456788", "true"],
    ["string(params.id) + ' ' + string(params.sum)", '"1234567890123456789 12345678901234567.89"'],
    ["[params].map(p, p.sum)", "[12345678901234567.89]"],
    ["params.?sum.orValue(0)", "12345678901234567.89"],
    ["params.sum > 1 && truthy(params.sum) && params.tenth == 0.1", "true"],
    ["params.?sum.orValue(0) > 1 && [params.sum].filter(s, s > 1).size() + 1 == 2", "true"],
    ["int(params.sum)", "12345678901234567"],
    ["bytes('{\"id\": 1234567890123456789}').json().id", "1234567890123456789"],
  ])("%s keeps its digits", (source, json) => {
    const params = readJson('{"id":1234567890123456789,"sum":12345678901234567.89,"n":10,"tenth":0.10000000000000001}');
    for (const _ of ["first run", "second run"]) expect(writeJson(evaluate(source, params))).toBe(json);
  });

  test("patterns are RE2's", () => {
    expect(evaluate(`params.v.matches("${BACKTRACKING}")`, { v: ALMOST })).toBe(false);
    expect(evaluate("[params.v].exists(v, v.matches(params.p))", { v: ALMOST, p: BACKTRACKING })).toBe(false);
    expect(evaluate("'All OK'.matches('(?i)ok')")).toBe(true);
    expect(() => parseExpression("params.v.matches('(?=a)')")).toThrow("(?=");
  });

  test("a costly one is cut off, and the next use of it is unharmed", () => {
    const cubic = "params.l.all(a, params.l.all(b, params.l.all(c, a + b + c >= 0))) || true";
    expect(() => evaluate(cubic, { l: Array.from({ length: 5000 }, (_, n) => n) })).toThrow("more than 500 ms");
    expect(evaluate(cubic, { l: [1, 2] })).toBe(true);
  });

  test.each(["x + x", "[x, x]"])("doubling by %s can't fill the memory", (twice) => {
    const source = `cel.bind(x, dyn(params.v), ${`cel.bind(x, dyn(${twice}), `.repeat(40)}x${")".repeat(41)}`;
    expect(() => evaluate(source, { v: "a".repeat(1000) })).toThrow("more than 4 million");
  });
});

describe("a schema for params", () => {
  const check = (v: object, value: unknown) => checkParams({ properties: { v } }, { v: value }).v;

  test("runs its patterns in linear time, with JavaScript's meaning", () => {
    expect(() => check({ pattern: BACKTRACKING }, ALMOST)).toThrow("text that matches");
    expect(check({ patternProperties: { [BACKTRACKING]: false } }, { [ALMOST]: 1 })).toEqual({ [ALMOST]: 1 });
    expect(check({ allOf: [{ pattern: "^\\p{L}\\s\\u0041$" }, { not: { pattern: "b" } }] }, "я\u00a0A")).toBe(
      "я\u00a0A",
    );
    expect(() => check({ format: "email" }, "a@")).toThrow("an e-mail address");
    expect(check({ format: "uuid" }, "0198C0DE-0000-7000-8000-000000000001")).toBeDefined();
  });

  test("may use lookahead, as zod's e-mail does, within the time limit", () => {
    expect(check(z.toJSONSchema(z.object({ to: z.email() })).properties?.to as object, "a@b.de")).toBe("a@b.de");
    expect(() => check({ pattern: `(?=a)${BACKTRACKING}` }, ALMOST)).toThrow("more than 500 ms");
  });

  test("can't hold the server with references", () => {
    const twice = { anyOf: [0, 1].map(() => ({ type: "array", items: { $ref: "#/properties/v" } })) };
    expect(() => check(twice, JSON.parse(`${"[".repeat(50)}1${"]".repeat(50)}`))).toThrow("more than 500 ms");
  });

  test("keeps wide numbers, and tells neighbours apart", () => {
    const [id, next] = [1234567890123456789n, 1234567890123456790n];
    expect(check({ type: "integer", minimum: 1 }, id)).toBe(id);
    expect(check({ default: { id } }, undefined)).toEqual({ id });
    expect(check({ uniqueItems: true }, [id, next])).toEqual([id, next]);
    expect(() =>
      check({ uniqueItems: true }, [
        { a: id, b: 1 },
        { b: 1, a: id },
      ]),
    ).toThrow("no repeats");
    expect(check({ enum: [id] }, id)).toBe(id);
    expect(() => check({ enum: [id] }, next)).toThrow(`Expected ${id}, got ${next}`);
    expect(() => check({ type: "string" }, id)).toThrow(`Expected text, got ${id}`);
  });
});
