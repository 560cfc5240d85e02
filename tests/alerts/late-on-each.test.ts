import { expect, test } from "vitest";
import { why } from "../why/asking.ts";
import { openAlerting } from "./support.ts";

const RULE = { on: ["late", "recovered"] };
const JOB = { key: "job", script_id: "job", cron: "1,4 11 * * *", run_on: "each", succeed_within_seconds: 60 } as const;
const lateCount = async (s) => (await s.overview()).attention.totals.late;

test("with run_on: each, a tick is late until every instance has succeeded", async () => {
  const s = await openAlerting("postgres", RULE);
  const b = await s.another({ instance_id: "b" });
  let fails = true;
  b.script("job", () => (fails ? Promise.reject(new Error("The disk is full")) : null));
  await s.start();
  await b.start();
  await s.schedule(JOB);
  await s.clock.advance("130s");
  expect([s.subjects(), await lateCount(s)]).toEqual([["Late: job"], 1]);
  expect(await why(s)).toContainEqual(expect.stringMatching(/^late: .* had not succeeded on every instance/));

  fails = false;
  await s.schedules.run("job", { trial: true });
  await s.settle();
  expect(await lateCount(s)).toBe(1);
  await s.runs.retry((await s.history({ status: "error" }))[0].id);
  await s.clock.advance("3m");
  expect([s.subjects(), await lateCount(s)]).toEqual([["Late: job", "No longer late: job"], 0]);
});

test("on SQLite, a failure on the only instance is late, and its next success ends that", async () => {
  const s = await openAlerting("sqlite", RULE);
  await s.start();
  await s.schedule(JOB);
  s.job.fails = true;
  await s.clock.advance("3m");
  s.job.fails = false;
  await s.clock.advance("3m");
  expect(s.subjects()).toEqual(["Late: job", "No longer late: job"]);
});
