import { expect, test } from "vitest";
import { perLane } from "../../src/model/runs/lanes.ts";
import { nextAction, resultsToStore } from "../../src/model/runs/next-action.ts";

const [NOW, NEVER] = [10_000, Number.POSITIVE_INFINITY];
const [BACKLOG, FULL] = [{ ready_at: 0 }, { room: 0 }];

/** The actions of a round in which nothing changes. */
function round(changes, lanes: object | null = {}) {
  const state = {
    ...{
      now: NOW,
      crowd_at: NEVER,
      tick_at: NEVER,
      unread_at: NEVER,
      since_look_ms: 0,
      planning: false,
      far_behind: false,
    },
    ...changes,
    lanes: lanes && perLane((lane) => ({ ready_at: NEVER, room: 50, claimed_ahead: 0, ...lanes[lane] })),
  };
  const [done, actions] = [new Set(), []];
  while (!done.has("wait")) {
    const action = nextAction(state, done);
    done.add(action.do);
    actions.push(Object.values(action).join(" ").trim());
  }
  return actions.join(", ");
}

const ALL = { alerts: BACKLOG, catch_ups: BACKLOG, jobs: BACKLOG };

test.each([
  ["nothing is due", {}, {}, "wait"],
  ["a job is due later", {}, { jobs: { ready_at: 12_000 } }, "wait 12000"],
  ["every backlog gets a turn", {}, ALL, "alerts, catch_ups, jobs, wait 0"],
  ["a tick goes before all but alerts", { tick_at: NOW }, ALL, "commit 50, alerts, wait 0"],
  ["so do queued ticks", {}, { ...ALL, ticks: BACKLOG }, "ticks, alerts, wait 0"],
  ["queued ticks with no slot stop no job", {}, { jobs: BACKLOG, ticks: { ...BACKLOG, ...FULL } }, "jobs, wait 0"],
  ["a full instance leaves a tick to others", { tick_at: NOW }, { ticks: FULL }, "wait 10250"],
  ["and then queues it", { tick_at: NOW - 250 }, { ticks: FULL }, "commit 1000, wait 10000"],
  ["ample room starts late ticks without the queue", { tick_at: NOW - 4000 }, {}, "commit 50, wait 6000"],
  [
    "so does room that is about to be free",
    { tick_at: 9000 },
    { ticks: { ...FULL, claimed_ahead: 900 } },
    "wait 14000",
  ],
  ["a new tick waits behind queued ones", { tick_at: NOW }, { ticks: BACKLOG }, "ticks, wait 0"],
  ["no catch-up is claimed just before a tick", { tick_at: NOW + 10 }, { catch_ups: BACKLOG }, "wait 10010"],
  ["planning goes before jobs", { planning: true }, ALL, "look, alerts, wait 10000"],
  ["a look waits for a tick that is near", { tick_at: NOW + 100, since_look_ms: 1000 }, {}, "wait 10100"],
  ["but not for ever", { tick_at: NOW, since_look_ms: 3500 }, {}, "commit 50, look, wait 10000"],
  ["a crowd is stored before its tick", { tick_at: 10_500, crowd_at: 10_100 }, {}, "wait 10100"],
  ["and before jobs", { tick_at: 10_400, crowd_at: NOW }, { jobs: BACKLOG }, "crowd, jobs, wait 0"],
  ["but not over an earlier tick", { tick_at: 10_400, crowd_at: NOW }, { ticks: { ready_at: 10_200 } }, "wait 10200"],
  ["a round with one crowd still wakes for the next", { tick_at: 10_400, crowd_at: NOW }, {}, "crowd, wait 10000"],
  ["ticks for agents need no slot", { tick_at: NOW }, null, "commit 1000, wait 10000"],
])("%s", (_, changes, lanes, actions) => expect(round(changes, lanes)).toBe(actions));

test("batches of results shrink as a tick comes near", () => {
  const sizes = [NEVER, 150, 75, 1, 0].map((ms) => resultsToStore(NOW + ms, NOW));
  expect(sizes).toEqual([1000, 1000, 500, 50, 1000]);
});
