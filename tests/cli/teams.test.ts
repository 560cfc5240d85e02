import { expect, test } from "vitest";
import { ADMIN_TOKEN, serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";
import { cliAt, LATER } from "./support.ts";

test("teams show only once there is one, and a team's token works within it", async () => {
  const { url, scheduler } = await serve(await openScheduler("sqlite"));
  const cli = cliAt().with({ TICKWELL_URL: url, TICKWELL_TOKEN: ADMIN_TOKEN });
  await scheduler.schedule({ key: "old", cron: "@yearly", command: "true" });
  await scheduler.users.create({ name: "grace", password: "long enough", role: "operator" });
  const shown = [await cli.out("list"), await cli.out("show", "old"), await cli.out("user", "list")];
  expect(shown.join()).not.toMatch(/team/i);

  await cli.out("team", "add", "billing");
  const token = await cli.out(
    "token",
    "create",
    "ci",
    "--team",
    "billing",
    "--permissions",
    "view,create,scripts,admin",
  );
  const member = cli.with({ TICKWELL_TOKEN: token.trim() });
  expect((await member.exits(0, ["add", "own", ...LATER, "--", "true"])).err).toContain('agents of the team "billing"');
  expect(await member.out("list")).not.toContain("old");
  await cli.out("edit", "old", "--team", "billing");
  expect(await member.out("list")).toMatch(/TEAM.*\n.*old +billing/);

  expect(await member.out("team", "join", "billing", "grace")).toBe("grace is now viewer in billing.\n");
  await cli.out("user", "role", "grace", "none");
  expect(await scheduler.users.get("grace")).toMatchObject({ role: null, teams: { billing: "viewer" } });
  await member.out("team", "leave", "billing", "grace");
  expect((await scheduler.users.get("grace")).teams).toEqual({});
});
