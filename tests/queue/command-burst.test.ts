import { expect, test } from "vitest";
import { RESULT_WAIT_MS } from "../../src/model/runs/pace.ts";
import { CommandBurst } from "../../src/worker/keeper/burst.ts";

test("only many commands in a moment are announced to the keeper, and keep results waiting", () => {
  const [timers, announced] = [[], []];
  let elapsed = 0;
  const clock = { elapsed: () => elapsed, poll: (_, callback) => timers.push(callback) };
  const burst = new CommandBurst(clock, (count) => announced.push(count));
  for (const count of [31, 1000, 3]) {
    for (let planned = 0; planned < count; planned++) burst.notePlan();
    for (const timer of timers.splice(0)) timer();
  }
  expect(announced).toEqual([1000]);

  const after = (count: number, gap_ms: number) => {
    for (let started = 0; started < count; started++, elapsed += gap_ms) burst.noteStart();
    return burst.starting;
  };
  expect([after(3, 0), after(100, 10), after(100, 1), after(1, RESULT_WAIT_MS)]).toEqual([false, false, true, false]);
});
