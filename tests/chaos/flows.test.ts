import { expect, test } from "vitest";
import { checkFlows, FIRST, type FlowEntry, NEEDING } from "./flows.ts";

const due_at = "2027-01-15T11:00:00.000Z";
const KEYS = [FIRST, "flow-left", "flow-right", "flow-join", "flow-rescue", "flow-last", NEEDING];

/** One flow that went well. */
function sound() {
  const runs = KEYS.map((schedule_key, id) => {
    const status = schedule_key === "flow-rescue" ? "skipped" : "success";
    return { id, schedule_key, due_at, status, ended_at: due_at } as Parameters<typeof checkFlows>[0][number];
  });
  const ledger = KEYS.flatMap((key, index): FlowEntry[] =>
    key === "flow-rescue"
      ? []
      : (["start", "done"] as const).map((word, later) => ({
          word,
          key,
          due_at,
          attempt: 1,
          run_id: key,
          at: index * 10 + later,
        })),
  );
  const start = (key: string) => ledger.find((entry) => entry.key === key) as FlowEntry;
  return { runs, ledger, start };
}

test.each<[string, (flow: ReturnType<typeof sound>) => unknown]>([
  ["follower ran twice: flow-join", ({ ledger, start }) => ledger.push({ ...start("flow-join") })],
  ["follower ran twice: flow-rescue", ({ runs }) => runs.push({ ...runs[4], id: 99 })],
  ["follower too early: flow-join", ({ start }) => Object.assign(start("flow-join"), { at: 15 })],
  ["follower too early: flow-last", ({ runs }) => Object.assign(runs[5], { id: 3.5 })],
  ["follower never ran: flow-last", ({ runs }) => Object.assign(runs[5], { status: "skipped" })],
  ["follower never ran: flow-join", ({ ledger, start }) => ledger.splice(ledger.indexOf(start("flow-join")), 1)],
  [`started before its need: ${NEEDING}`, ({ start }) => Object.assign(start(NEEDING), { at: 5 })],
])("the checker says: %s", (violation, spoil) => {
  const flow = sound();
  expect(checkFlows(flow.runs, flow.ledger)).toEqual([]);
  spoil(flow);
  expect(checkFlows(flow.runs, flow.ledger)).toEqual([`${violation} ${due_at}`]);
});
