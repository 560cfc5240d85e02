import { expect, test } from "vitest";
import { parseExpression, parseTemplate } from "../../src/model/scripts/expressions.ts";
import { byKey, definitions, like, listed, read, readGood, sample, ticks } from "./support.ts";

const FILE = "a.xml";
const START = '<Condition Type="OnStart"/>';
const task = (commands: string, condition = START, attributes = "") =>
  `<Scheduler><Task Name="T">${condition}<Commands${attributes}>${commands}</Commands></Task></Scheduler>`;
const stepsOf = async (content: string) => (await readGood(FILE, content)).scripts[0].definition.steps;
const ask = (name: string) => `<Condition Name="${name}"/>`;
const run = (name: string) => `<Command Name="${name}"/>`;

/** The scripts that the steps run, given which of them answer true. */
function trace(steps, truths: string, state = { steps: {}, run: { attempt: 1 } }): string[] {
  return steps.flatMap((step) => {
    if (step.steps) return trace(step.steps, truths, state);
    if (step.if) return trace((parseExpression(step.if).evaluate(state) ? step.then : step.else) ?? [], truths, state);
    state.steps[step.id ?? step.run] = { result: truths.includes(step.run) };
    return [step.run];
  });
}

test("the sample", async () => {
  const set = await readGood(FILE, sample("workflow.xml"));
  const tasks = byKey(set);
  expect(definitions(set).map((each) => [each.key, each.kind, each.missed_policy])).toEqual([
    ["SyncOrders", "mask", "last"],
    ["Heartbeat", "mask", "restart"],
    ["QuarterClose", "mask", "all"],
    ["Годовщина", "mask", "skip"],
    ["Newsletter", "query", "restart_and_wait"],
    ["WarmUp", "on_start", "all"],
  ]);
  expect(ticks(tasks.QuarterClose, 3)).toEqual(["2027-03-01 00:00:00", "2027-06-01 00:00:00", "2027-09-01 00:00:00"]);
  expect(ticks(tasks.Heartbeat, 1)).toEqual(["2027-01-01 03:07:00"]);
  expect(ticks(tasks.Годовщина, 1)).toEqual(["2027-02-04 07:15:19"]);
  expect(tasks.Newsletter.preset).toMatchObject({ connection: "default", sql: expect.stringContaining("< 24") });

  const [{ id, definition }] = set.scripts;
  expect(id).toBe(tasks.SyncOrders.script_id);
  expect(definition.steps[0].params).toEqual({ Source: "Склад & магазин", Limit: "500" });
  const start = ["FetchOrders", "HasNewOrders"];
  expect(trace(definition.steps, "")).toEqual([...start, "LogIdle"]);
  expect(trace(definition.steps, "HasNewOrders")).toEqual([...start, "PostOrders"]);
  const again = { steps: {}, run: { attempt: 2 } };
  expect(trace(definition.steps, "HasNewOrders", again)).toEqual([...start, "WarnManager", "PostOrders"]);
});

test("--run-on-create applies to ExecuteMissed alone", async () => {
  const set = await readGood(FILE, sample("workflow.xml"), { run_on_create: true });
  expect(definitions(set).flatMap((each) => (each.run_on_create ? each.key : []))).toEqual(["QuarterClose"]);
});

test.each([
  ["ab", "a b X"],
  ["a", "a b c X"],
  ["ac", "a b c d Z"],
  ["d", "a d Y"],
  ["", "a d Z"],
])("with %j true, only the conditions that matter run: %s", async (truths, ran) => {
  const steps = await stepsOf(
    task(`<If><When><And>${ask("a")}<Or>${ask("b")}<Not>${ask("c")}</Not></Or></And></When><Then>${run("X")}</Then>
      <ElseIf><When>${ask("d")}</When><Then>${run("Y")}</Then></ElseIf><Else>${run("Z")}</Else></If>`),
  );
  expect(trace(steps, truths).join(" ")).toBe(ran);
});

test("a condition that fails takes no branch, even in a list that goes on", async () => {
  const content = task(`<If><When>${ask("Есть")}</When><Then>${run("X")}</Then></If>`, START, ' StopOnError="false"');
  const [group] = await stepsOf(content);
  expect(group.stop_on_error).toBe(true);
  expect(group.steps[1].then).toEqual([{ stop_on_error: false, steps: [{ run: "X" }] }]);
});

test("a parameter that looks like a template stays text", async () => {
  const value = "a ${{ secrets.KEY }} $${{ }} ${{";
  const [step] = await stepsOf(task(`<Command Name="X"><Parameter Name="p">${value}</Parameter></Command>`));
  const parts = parseTemplate(step.params.p).map((part) => (typeof part === "string" ? part : part.evaluate({})));
  expect(parts.join("")).toBe(value);
});

test.each([
  [task("<Comand/>"), /^1: <Comand>.*"Command"\?/],
  [task(run("X"), START, ' StopOnEror="False"'), /"StopOnError"\?/],
  [task(run("X"), '<Condition Type="Values"><Hour/></Condition>'), /at least one/],
  [task(run("X"), '<Condition Type="Values">\n<Day>1</Day>\n<Hour>25</Hour></Condition>'), /^3: <Hour>.*25/],
  [task(run("X"), '<Condition Type="Value"/>'), /"Values"\?/],
  [task(run("X"), ""), /Needs a <Condition>/],
  [task(run("X"), START + START), /only once/],
  [task(`<If>\n\n<When>1 +</When><Then>${run("X")}</Then></If>`), /^3: /],
  [task(`<!-- 😀😀😀😀😀😀 -->\n<Command/>\n\n\n\n\n`), /^2: .*Name/],
  ["\n<Scheduler><!-- 😀😀😀😀😀😀😀😀😀😀😀😀 -->\n\n</Task>", /^4: Not valid XML/],
  ['<?xml version="1.0"?>\n<!DOCTYPE a [<!ENTITY e SYSTEM "e.txt">]><Scheduler>&e;</Scheduler>', /^2: A DTD/],
  [task(`<If><When>${"<Not>".repeat(200)}${"</Not>".repeat(200)}</When><Then/></If>`), /nested/],
  ["<a>".repeat(100_000), /nested/],
  ["<Workflow/>", /Needs a <Scheduler>/],
])("bad XML %#", async (content, error) => {
  expect(listed((await read(FILE, content)).errors)).toEqual(like(error));
});

test("what is not the scheduler's is reported", async () => {
  const content = `<Workflow xmlns="urn:x">\n<Forms/>\n${task(run("X"), START, ' Colour="red"')}</Workflow>`;
  const { warnings } = await readGood(FILE, content);
  expect(listed(warnings)).toEqual(expect.arrayContaining(like(/^2: <Forms>/, /^3: .*Colour/)));
});
