import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { forScript, readJson, WideDecimal, writeJson } from "../../src/model/json.ts";

test.each([
  ["9007199254740991", 9007199254740991],
  ["9007199254740992", 9007199254740992n],
  ["-1234567890123456789", -1234567890123456789n],
  ["0.30000000000000004", 0.30000000000000004],
  ["1.50000000000000000000", 1.5],
  ["1e300", 1e300],
  ["12345678901234567.89", new WideDecimal("12345678901234567.89")],
  ["1e400", new WideDecimal("1e400")],
  ["1E-400", new WideDecimal("1E-400")],
  ["9".repeat(1001), new WideDecimal("9".repeat(1001))],
])("number %# is read without loss, wherever it stands", (json, value) => {
  expect(readJson(json)).toStrictEqual(value);
  expect(readJson(`{"a":${json},"b":[${json},\n${json}]}`)).toStrictEqual({ a: value, b: [value, value] });
  expect(readJson(writeJson([value]))).toStrictEqual([value]);
});

test("beside a wide number, all else is read and written as JSON does it", () => {
  const json = fc.jsonValue().filter((value) => !/\d{16}/.test(JSON.stringify(value)));
  fc.assert(
    fc.property(json, (value) => {
      const text = `[${JSON.stringify(value)},1234567890123456789]`;
      expect(readJson(text)).toEqual([JSON.parse(JSON.stringify(value)), 1234567890123456789n]);
      expect(writeJson(readJson(text))).toBe(text);
    }),
    { seed: 1 },
  );
  expect(readJson('{"a":1,"a":1234567890123456789}')).toEqual({ a: 1234567890123456789n });
  expect(writeJson({ at: new Date(0), no: undefined, id: 1n }, 1)).toBe(
    '{\n "at": "1970-01-01T00:00:00.000Z",\n "id": 1\n}',
  );
  expect(() => readJson("[1234567890123456789,]")).toThrow(SyntaxError);
});

test("an application's BigInt.prototype.toJSON changes nothing", () => {
  Object.assign(BigInt.prototype, { toJSON: () => "rounded" });
  onTestFinished(() => void Reflect.deleteProperty(BigInt.prototype, "toJSON"));
  expect(writeJson({ id: 1234567890123456789n })).toBe('{"id":1234567890123456789}');
});

test("a script gets JavaScript's own types", () => {
  expect(forScript(readJson("[1234567890123456789, 12345678901234567.89, 0.10000000000000001]"))).toEqual([
    1234567890123456789n,
    "12345678901234567.89",
    0.1,
  ]);
});
