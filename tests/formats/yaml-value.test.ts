import { expect, test } from "vitest";
import { typedValue } from "../../src/cli/flags/assignments.ts";
import { openScheduler } from "../support/scheduler.ts";

const TEXTS = [
  "+79001234567",
  "1.10",
  "1234e56",
  "007",
  "0x1F",
  "0o17",
  ".5",
  "1.",
  "-0",
  ".inf",
  "1234567890123456789",
];
const NUMBERS = ["7", "-1.5", "1e-7", "1e+21"];

test("a bare value in params or a body is a number only if it reads back the same, as on the command line", async () => {
  const list = `[${[...TEXTS, ...NUMBERS].join(", ")}]`;
  const values = [...TEXTS, ...NUMBERS.map(Number)];
  expect([...TEXTS, ...NUMBERS].map(typedValue)).toEqual(values);
  let content = `
scripts:
  call:
    type: http
    url: http://127.0.0.1/
    body: ${list}
    params:
      properties:
        ratio: {type: number, minimum: 0.50, maximum: 1e6, default: 1.0}
        version: {type: string, default: 1.10, enum: [1.10]}
  flow: {type: steps, steps: [{run: call, params: {v: ${list}}}]}
schedules:
  a: {script_id: call, every: 1h, params: {v: ${list}, price: !!float 9.90}}
`;
  for (const _ of ["as written", "as exported"]) {
    const s = await openScheduler("sqlite");
    await s.schedules.import({ name: "tickwell.yaml", content });
    expect((await s.schedules.get("a")).params).toMatchObject({ v: values, price: 9.9 });
    expect((await s.scripts.get("flow")).definition).toMatchObject({ steps: [{ params: { v: values } }] });
    expect((await s.scripts.get("call")).definition).toMatchObject({
      body: values,
      params: {
        properties: { ratio: { minimum: 0.5, maximum: 1e6, default: 1 }, version: { default: "1.10", enum: ["1.10"] } },
      },
    });
    content = await s.schedules.export();
  }
});
