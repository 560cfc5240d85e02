import fc from "fast-check";
import { expect, test } from "vitest";
import { exportYaml, fileJsonSchema } from "../../src/formats/index.ts";
import { parseSchedule } from "../../src/model/schedules/input.ts";
import { byKey, definitions, like, listed, OPTIONS, read, readGood, SAMPLES, sample } from "./support.ts";

const FILE = "a.yaml";
const scriptsOf = (set) => Object.fromEntries(set.scripts.map(({ id, definition }) => [id, definition]));
const rulesOf = (set) => set.alerts.map(({ rule }) => rule);

test("the sample", async () => {
  const set = await readGood(FILE, sample("tickwell.yaml"), { timezone: undefined });
  expect(set).toMatchObject({
    name: "billing",
    settings: { timezone: "Europe/Berlin", concurrency: 20 },
    connections: { default: "${{ secrets.BILLING_DB }}" },
    alerts: [{ line: 29, rule: { on: ["failed", "recovered"], run: "sync" } }],
    warnings: [],
  });
  expect(byKey(set)).toMatchObject({
    backup: { name: "backup", preset: { cron: "30 2 * * *" }, timezone: "Europe/Berlin", grace_seconds: null },
    sync: { preset: { every_minutes: 5 }, retry_limit: 3 },
    сводка: { preset: { time: "09:00" } },
  });
  expect(byKey(set).backup.cwd).toBeUndefined();
  expect(set.schedules.map(({ line }) => line)).toEqual([16, 17, 21]);
});

test("bare values mean what people mean", async () => {
  const content = `
scripts:
  007: {type: shell, command: [chmod, 0755, 1.10]}
schedules:
  a:
    every: 1h
    name: 2024
    command: true
    is_active: no
    env: {PIN: 007, DEBUG: False}
    params: {n: 5, zip: 01234, id: 12345678901234567890, country: no, name: 7, 404: gone, day: 2027-01-01, none: }
    tags:
alerts:
include:
settings:`;
  const set = await readGood(FILE, content);
  expect(scriptsOf(set)).toEqual({ "007": { type: "shell", command: ["chmod", "0755", "1.10"] } });
  expect(byKey(set).a).toMatchObject({
    name: "2024",
    command: "true",
    is_active: false,
    env: { PIN: "007", DEBUG: "False" },
    params: { n: 5, zip: "01234", id: "12345678901234567890", country: "no", name: 7, 404: "gone", none: null },
    tags: [],
  });
});

test("JSON indented with tabs", async () => {
  const content = JSON.stringify({ schedules: { a: { every: "5m", command: "x" } } }, null, "\t");
  expect((await readGood("a.json", content)).schedules).toMatchObject([{ line: 3 }]);
});

test("a map's own keys win over merged ones", async () => {
  const content =
    "x-a: &a {every: 1m, command: a}\nx-b: &b {command: b, name: B}\nschedules:\n  s: {every: 2m, <<: [*a, *b]}";
  expect(byKey(await readGood(FILE, content)).s).toMatchObject({
    preset: { every_minutes: 2 },
    command: "a",
    name: "B",
  });
});

test("every error is listed with its line and the nearest name", async () => {
  const content = `shedules: {}
settings:
  concurency: 5
  port: high
scripts:
  inline: {type: shell, command: x}
  a: {type: htpp}
  b: {type: steps, steps: [{run: c}]}
  c: {type: steps, steps: [{run: b}]}
schedules:
  a.b:
    comand: x
    cron: 61 * * * *
  c: {every: 5m, command: x, missed_policy: lats}
  c: {}
  d:
  e: {every: 5m, command: "echo \${{ params.x }}"}
alerts:
  - {on: [faild], run: a}`;
  expect(listed((await read(FILE, content)).errors)).toEqual(
    like(
      /^1: .*"schedules"\?/,
      /^3: settings\.concurency: .*"concurrency"\?/,
      /^4: settings\.port: /,
      /^6: .*reserved/,
      /^7: .*"http"\?/,
      /^12: schedules\.a\.b\.comand: .*"command"\?/,
      /^13: .*61/,
      /^14: .*"last"\?/,
      /^15: "c" is already defined at a\.yaml:14/,
      /^16: /,
      /^17: .*templates/,
      /^19: .*"failed"\?/,
      /^8: .*b → c → b/,
    ),
  );
});

const laughs = (width: string) =>
  Array.from({ length: 40 }, (_, n) => `x-${n + 1}: &a${n + 1} ${width.replaceAll("*", `*a${n}`)}`).join("\n");
const chain = Array.from({ length: 20_000 }, (_, n) => `  s${n}: {type: steps, steps: [{run: s${n + 1}}]}`).join("\n");

test.each([
  ["schedules:\n  a:\n    cron: */5 * * * *", /^3: .*quotes/],
  ["schedules:\n  a:\n    cron: @daily", /^3: .*quotes/],
  ["schedules:\n\ta: {}", /^2: .*tab/],
  ["name: a\n---\nname: b", /^3: .*one YAML document/],
  ["name: !env NAME", /^1: .*tags/],
  ["x-a: &a [*a]", /^1: No anchor/],
  ["include: [b.yaml]", /^1: include works only/],
  ["```yaml\nname: a\n```", /^1: .*Remove the ```/],
  ["connections: {a: ${{ secrets.A }}}", /^1: .*quotes/],
  ["- a", /^1: Expected names/],
  [" \n", /empty/],
  [`x-0: &a0 {k: boom}\n${laughs("[*, *, *]")}`, /expand to too much/],
  [`x-0: &a0 {k: boom}\n${laughs("{<<: [*, *, *]}")}`, /expand to too much/],
  [`name: ${"[".repeat(100_000)}`, /^1: Not valid YAML/],
  [`scripts:\n${chain}`, /thousands deep/],
])("bad YAML %#", async (content, error) => {
  expect(listed((await read(FILE, content)).errors)).toEqual(like(error));
});

test("a timing's warning has its line", async () => {
  const { warnings } = await readGood(FILE, "schedules:\n  a: {cron: '* 3 * * *', command: x}");
  expect(listed(warnings)).toEqual(like(/^2: a: .*every minute/));
});

test.each(SAMPLES)("an export of %s reads back the same, in any zone", async (name, format) => {
  const set = await readGood(name, sample(name), { format });
  const yaml = await exportYaml({ schedules: definitions(set), scripts: scriptsOf(set), alerts: rulesOf(set) });
  const back = await readGood(FILE, yaml, { timezone: "Asia/Tokyo" });
  expect([definitions(back), scriptsOf(back), rulesOf(back)]).toEqual([definitions(set), scriptsOf(set), rulesOf(set)]);
});

const schedule = (fields: object) => parseSchedule({ every: "2h", ...fields }, { ...OPTIONS, max_jitter_seconds: 0 });

test("an export is tidy, and makes up keys that are free", async () => {
  const schedules = [{ name: "Night run" }, { key: "night-run" }, { name: "42" }];
  const body = "    every: 2h\n    timezone: Europe/Moscow\n    script_id: x\n";
  expect(
    await exportYaml({
      schedules: schedules.map((each) => schedule({ ...each, script_id: "x" })),
      scripts: {},
      alerts: [],
    }),
  ).toBe(
    `schedules:\n  night-run-2:\n    name: Night run\n${body}  night-run:\n${body}  schedule-42:\n    name: "42"\n${body}`,
  );
});

test("any text survives an export", async () => {
  const tricky = fc.constantFrom(
    "007",
    "no",
    "~",
    "<<",
    "1e3",
    " a\n",
    "a\r\nb",
    "*",
    "null",
    "\uFEFF",
    "\u0085",
    "",
    1e21,
    0.5,
  );
  const value = fc.oneof(tricky, fc.string({ unit: "grapheme" }));
  await fc.assert(
    fc.asyncProperty(value, value, async (a, b) => {
      const written = schedule({ key: "k", command: "x", stdin: String(a), params: { [a]: [b] }, comment: String(b) });
      const back = await readGood(FILE, await exportYaml({ schedules: [written], scripts: {}, alerts: [] }));
      expect(definitions(back)).toEqual([written]);
    }),
    { seed: 7, numRuns: 400 },
  );
});

test("the JSON Schema describes the sections and refuses others", () => {
  const schema = JSON.parse(JSON.stringify(fileJsonSchema()));
  expect(schema.additionalProperties).toBe(false);
  expect(schema.properties.schedules.additionalProperties.properties.missed_policy.enum).toContain("last");
});
