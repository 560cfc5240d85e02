import fc from "fast-check";
import { expect, test } from "vitest";
import { readJson, same, writeJson } from "../../console/api/json.ts";
import { changedFields, merge } from "../../console/api/merge.ts";

const RULES = { sets: ["tags"], together: [["kind", "preset"]] };
const BASE = {
  kind: "weekly",
  preset: { time: "09:00", day: 1 },
  tags: ["a", "b"],
  command: ["x"],
  params: { p: { q: 1 } },
};

test.each([
  [
    "parts of one field",
    { preset: { time: "10:00", day: 1 } },
    { preset: { time: "09:00", day: 3 } },
    { preset: { time: "10:00", day: 3 } },
    [],
  ],
  ["a set", { tags: ["b", "c"] }, { tags: ["a", "b", "d"] }, { tags: ["b", "d", "c"] }, []],
  ["the same change", { command: ["y"] }, { command: ["y"] }, { command: ["y"] }, []],
  ["an ordered list", { command: ["x", "1"] }, { command: ["x", "2"] }, { command: ["x", "1"] }, ["command"]],
  ["a change inside what I removed", { params: {} }, { params: { p: { q: 2, r: 3 } } }, { params: {} }, ["params.p"]],
  [
    "the removal of what I changed",
    { params: { p: { q: 2 } } },
    { params: {} },
    { params: { p: { q: 2 } } },
    ["params.p"],
  ],
  [
    "another kind",
    { kind: "cron", preset: { cron: "@daily" } },
    { preset: { time: "09:00", day: 3 } },
    { kind: "cron", preset: { cron: "@daily" } },
    ["kind preset"],
  ],
])("two edits of %s", (_, mine, theirs, both, clashes) => {
  const result = merge(BASE, { ...BASE, ...mine }, { ...BASE, ...theirs }, RULES);
  expect(result.merged).toEqual({ ...BASE, ...both });
  expect(result.clashes.map((clash) => clash.map((path) => path.join(".")).join(" "))).toEqual(clashes);
});

test("an edit that meets no other comes through whole, on either side", () => {
  const key = fc.constantFrom("a", "b", "kind", "preset");
  const leaf = fc.oneof(fc.nat(2), fc.constant(null), fc.array(fc.nat(2), { maxLength: 2 }));
  const thing = fc.dictionary(key, fc.oneof(leaf, fc.dictionary(key, fc.oneof(leaf, fc.dictionary(key, leaf)))));
  const property = fc.property(thing, thing, (base, edit) =>
    [merge(base, base, edit, RULES), merge(base, edit, base, RULES), merge(base, edit, edit, RULES)].every(
      ({ merged, clashes }) => same(merged, edit) && clashes.length === 0,
    ),
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a patch names what changed, and every digit survives", () => {
  const text = '{"params":{"id":12345678901234567890,"price":0.10000000000000000001},"title":null}';
  const before = readJson('{"name":"x","title":"t","params":{"id":12345678901234567891}}');
  expect(writeJson(changedFields(before, { ...readJson(text), name: "x" }))).toBe(
    '{"title":null,"params":{"id":12345678901234567890,"price":0.10000000000000000001}}',
  );
});
