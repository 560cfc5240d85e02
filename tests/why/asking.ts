import { expect } from "vitest";
import { apiFor } from "../../src/library/api.ts";
import { LIBRARY } from "../../src/model/access/access.ts";
import { whyView } from "../../src/model/views/why.ts";
import { openScheduler } from "../support/scheduler.ts";

/** Asks in both languages, and gives the English answer as "code: sentence". */
export async function why(s, at?: string, key = "job") {
  const english = whyView.parse(await s.schedules.why(key, { at }));
  const russian = await apiFor({
    cluster: s.engine.cluster,
    local: s.engine,
    actor: LIBRARY,
    language: "ru",
  }).schedules.why(key, { at });
  expect(russian.reasons.map(({ code }) => code)).toEqual(english.reasons.map(({ code }) => code));
  for (const { message } of russian.reasons) {
    expect(message).toMatch(/[а-я]{4}/);
    expect(message).not.toMatch(/undefined|null|NaN|object/);
  }
  return english.reasons.map(({ code, message }) => `${code}: ${message}`);
}

export const codes = async (...args: Parameters<typeof why>) => (await why(...args)).map((line) => line.split(":")[0]);

/** A started scheduler with the schedule "job", every five minutes from 11:00 unless told otherwise. */
export async function withJob(kind, fields = {}, { run = () => {}, ...options }: Record<string, unknown> = {}) {
  const s = await openScheduler(kind, options);
  s.script("job", run);
  const timing = "kind" in fields || "cron" in fields ? {} : { every: "5m" };
  await s.schedule({ key: "job", script_id: "job", ...timing, ...fields });
  await s.start();
  await s.clock.settle({ wait: false });
  return s;
}
