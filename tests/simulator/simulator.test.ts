import { execFile } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { BREAKS } from "./breaks.ts";
import { bundle } from "./bundle.ts";

/** With the other tests of this file, about a minute of one core. */
const STORIES = ["--seed 1-12 --without crowd", "--seed 13 --with crowd"];

/** The shrunk stories of faults that the simulator found, and that have no test elsewhere. */
const FOUND = {
  "a dispatcher spins on a partition's run that it has filed, after a slow look at the queue":
    "--seed 24002 --with deploys,stalls,outages,crashes --without crowd,budget",
  "an agent claims nothing after a failed heartbeat":
    "--seed 5,8,23,42 --with agents,each,outages --without crowd --only agents,each,schedules,scripts,outages.doubt.1,outages.doubt.2",
};

/** The simulator replaces its process's timers, so it gets a process of its own, started as `npm run simulate` does. */
const simulate = (options: string) =>
  new Promise<string>((resolve) => {
    const [, ...command] = `${manifest.scripts.simulate} ${options}`.split(" ");
    const settings = { cwd: join(import.meta.dirname, "../.."), timeout: 600_000 };
    execFile(process.execPath, command, settings, (_, out, errors) => resolve(errors + out));
  });

const PASSED = /^Played: .*\nCPU: .*\nTrace: \w+\n$/;

describe("the simulator", { timeout: 600_000 }, () => {
  test.each(STORIES)("finds no fault with %s", async (options) => {
    expect(await simulate(`${options} --keep-going`)).toMatch(PASSED);
  });

  test.each(Object.entries(FOUND))("no longer finds that %s", async (_, options) => {
    expect(await simulate(options)).toMatch(PASSED);
  });

  test("gives a seed the same trace in another process, and after another seed", async () => {
    const options =
      "--with agents,crashes,outages,clones,rewinds,races,flows --without crowd,budget,sets,teams --trace --no-shrink";
    const story = (output: string) => output.slice(output.lastIndexOf(" a starts."), output.lastIndexOf("Played: "));
    const [alone, again, second] = await Promise.all(
      ["3", "3", "5,3"].map((seed) => simulate(`--seed ${seed} ${options}`)),
    );
    expect(story(alone)).toContain("The faults are over.");
    expect(story(second)).toBe(story(alone));
    expect(again.match(/Trace: \w+\n$/)?.[0]).toBe(alone.slice(alone.lastIndexOf("Trace: ")));
  });

  test("notices a broken safeguard, and shrinks the story to a few steps that one command replays", async () => {
    const output = await simulate(
      "--seed 3-9 --break fence --with cluster,hints --without crowd,budget,races,flows,sets,needs,teams",
    );
    const [, replay, steps] = /Replay it with: npm run simulate -- (.* --only (.*))/.exec(output) ?? [];
    expect(steps?.split(",").length, output).toBeLessThan(6);
    const objection = /^Seed \d+ breaks ".*": .*$/m;
    expect((await simulate(replay)).match(objection)?.[0]).toBe(output.match(objection)?.[0]);
  });

  test("can still take each fix out", async () => {
    await expect(bundle(Object.keys(BREAKS))).resolves.toBeTypeOf("string");
  });
});
