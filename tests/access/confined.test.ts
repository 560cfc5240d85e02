import { expect, test } from "vitest";
import { apiFor } from "../../src/library/api.ts";
import { openScheduler } from "../support/scheduler.ts";

test("a team's command doesn't reach a server through an on_start run that was waiting there", async () => {
  const s = await openScheduler("sqlite");
  await s.teams.create({ name: "billing" });
  await s.schedules.create({ key: "boot", kind: "on_start", timezone: "UTC", command: "false", team: "billing" });
  await s.freezes.create({ name: "wait", from: "2027-01-15T11:00:00Z", to: "2027-01-15T11:10:00Z" });
  await s.start();
  await s.clock.advance("1m");

  const teams = new Map([["billing", ["view", "edit", "scripts"]]]);
  const actor = { kind: "user", name: "ada", permissions: [], teams };
  const member = apiFor({ cluster: s.cluster, local: s.engine, actor, language: "en" });
  expect(await member.schedules.update("boot", { command: "true" })).toMatchObject({ confined: true });
  await s.clock.advance("10m");
  expect(await s.history({ schedule_id: "boot" })).toMatchObject([{ status: "queued", waiting_for: "instance" }]);
});
