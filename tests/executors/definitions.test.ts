import { load } from "js-yaml";
import { expect, test } from "vitest";
import type { TickwellError } from "../../src/model/errors.ts";
import { findCycle, parseScript } from "../../src/model/scripts/check.ts";
import { parseExpression } from "../../src/model/scripts/expressions.ts";
import { checkParams } from "../../src/model/scripts/params-check.ts";

function complaints(check: () => unknown) {
  try {
    check();
    return [];
  } catch (error) {
    return (error as TickwellError).errors.map(({ field, text }) => `${field}: ${text.en}`);
  }
}

const http = (fields: string) => `{type: http, url: "https://example.com", ${fields}}`;
const url = (address: string) => `{type: http, url: "${address}"}`;
const steps = (list: string) => `{type: steps, steps: [${list}]}`;
const nested = (depth: number): string => (depth === 1 ? "{run: a}" : `{steps: [${nested(depth - 1)}]}`);

test.each([
  ['{type: shell, command: "echo ${{ params.a }}"}', /^command: Takes no templates/],
  ['{type: shell, command: [echo, "${{ params.a }}"]}', /^command: /],
  ['{type: shell, command: env, env: {A: "${{ params.a"}}', /^env.A: .*no closing/],
  ['{type: shell, command: env, env: {A: "${{ param.a }}"}}', /^env.A: .*param/],
  ['{type: shell, command: env, env: {A: "${{ secrets[params.a] }}"}}', /named literally/],
  ['{type: shell, command: env, env: {A: "${{ [secrets].map(s, s.A) }}"}}', /named literally/],
  [`{type: shell, command: env, env: {A: "\${{ secrets['../A'] }}"}}`, /named literally/],
  ["{type: shell, command: env, retry_policy: transient}", /^retry_limit: /],
  ["{type: shell, command: env, params: {type: objet}}", /^params: Is not a usable/],
  ["{type: shell, command: env, params: {days: 7}}", /^params: .*"days"/],
  ['{type: sql, sql: "select ${{ params.a }}"}', /^sql: /],
  ['{type: email, connection: m, to: ["${{ ( }}"], subject: s, text: t}', /^to.0: /],
  [url("${{ params.url }}"), /choose the host/],
  [url("https://${{ params.a }}.example.com/"), /choose the host/],
  [url("https://example.com${{ params.a }}"), /choose the host/],
  [url("https://example.com:${{ params.a }}/"), /choose the host/],
  [url("${{ secrets.A }}${{ params.a }}"), /choose the host/],
  [url("${{ secrets.A + params.a }}"), /choose the host/],
  [url("example.com"), /^url: Expected/],
  [http('expect: "1 +"'), /^expect: /],
  [http(`expect: "'yes'"`), /true or false/],
  [http('headers: {"A b": c}'), /^headers.A b: /],
  [http('body: {a: ["${{ }}"]}'), /^body.a.0: /],
  [http('signing_secret: "not base64"'), /^signing_secret: /],
  [http("tls: {cert: a.pem}"), /^tls: /],
  [steps("{}"), /^steps.0: .*exactly one/],
  [steps("{run: a, steps: []}"), /exactly one/],
  [steps("{run: a, else: []}"), /^steps.0.else: /],
  [steps("{if: params.a}"), /^steps.0.then: /],
  [steps('{if: params.a, then: [{if: "(", then: []}]}'), /^steps.0.then.0.if: /],
  [steps("{id: a, run: x}, {steps: [{id: a, run: y}]}"), /^steps.1.steps.0.id: /],
  [steps("{run: unpaid}, {if: steps.unpad.result, then: []}"), /Did you mean "unpaid"/],
  [steps(nested(17)), /16 deep/],
  [steps(Array(1001).fill("{run: a}").join()), /1000 steps/],
])("refused definition %#", (yaml, complaint) => {
  expect(complaints(() => parseScript(load(yaml)))).toEqual([expect.stringMatching(complaint)]);
});

test.each([
  url("${{ secrets.HOOK }}"),
  url("${{ secrets.BASE }}/users/${{ params.id }}"),
  url("https://bot:${{ secrets.PW }}@example.com?q=${{ params.q }}"),
  http(`body: "\${{ {'a': {'b': '}}'}} }} \${{ '\${{' }}"`),
  http('params: {$schema: "http://json-schema.org/draft-07/schema#", properties: {a: {items: [{format: email}]}}}'),
  steps(`{run: a-b}, {run: a-b}, {if: "truthy(steps['a-b'].result)", else: []}, ${nested(16)}`),
])("accepted definition %#", (yaml) => {
  expect(parseScript(load(yaml))).toEqual(load(yaml));
});

test.each([
  "params.n + 1 == 4 && 1 + params.n == 4.0 && params.n % 2 == 1 && params.n / 2 == 1.5 && params.n * params.n > 8",
  "params.n in [1, 3] && string(params.n) == '3' && params.list[0] == 1 && size(params.list) < params.n",
  "params.?absent.orValue(5) == 5 && !has(params.absent) && run.attempt - 1 == 0",
  "[null, false, 0, 0.0, '', 'false', '0', [], {}, params.none, params.zero].all(v, !truthy(v))",
  "[true, 1, 'no', [0], {'a': 0}, params.one, params.list].all(v, truthy(v))",
])("%s", (source) => {
  const table = (...cells: unknown[]) => ({ columns: ["n", "a"], rows: cells.map((n) => ({ a: 1, n })) });
  const params = { n: 3, list: [1], none: table(), zero: table(0, 1), one: table(1) };
  expect(parseExpression(source).evaluate({ params, run: { attempt: 1 } }, String)).toBe(true);
});

test("each bad param is named", () => {
  const properties = { days: { type: "integer" }, mode: { enum: ["a", "b"] }, to: { format: "email" } };
  const schema = { properties, required: ["days"], additionalProperties: false };
  expect(complaints(() => checkParams(schema, { dais: 1, mode: "c", to: "x" }))).toEqual([
    "params.days: Is required.",
    'params.dais: Unknown param. Did you mean "days"?',
    'params.mode: Expected one of "a", "b", got "c".',
    'params.to: Expected an e-mail address, got "x".',
  ]);
});

test("a cycle is found, and a diamond is none", () => {
  const uses: Record<string, string[]> = { a: ["b", "c"], b: ["d"], c: ["d"], x: ["y"], y: ["z"], z: ["y"] };
  expect(findCycle("a", (id) => uses[id] ?? [])).toBeNull();
  expect(findCycle("x", (id) => uses[id] ?? [])).toEqual(["y", "z", "y"]);
});
