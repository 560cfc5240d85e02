import { expect, test } from "vitest";
import { scratch } from "../support/databases.ts";
import { serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";
import { writeFiles } from "../support/server.ts";
import { cliAt } from "./support.ts";

test("the command line builds a flow, prints its tree, and cancels it", async () => {
  const { url, scheduler } = await serve(await openScheduler("sqlite"));
  const cli = cliAt().with({ TICKWELL_URL: url, TICKWELL_TOKEN: "the-admin-token" });
  await scheduler.schedule([
    { key: "dump", cron: "0 2 * * *", script_id: "job" },
    ...["upload", "report"].map((key) => ({ key, after: "dump", script_id: "job" })),
  ]);
  await cli.out("add", "summary", "--after", "upload,report", "--when", "ended", "--script", "job");
  await cli.out("add", "billing", "--daily", "07:00", "--needs", "dump", "--script", "job");
  const { id } = await scheduler.schedules.run("dump");
  expect((await cli.out("show", "dump")).replace(/ {2,}(?=\w)/g, "  ")).toContain(
    [
      "dump  queued  Every day at 02:00",
      "├─ upload",
      "├─ report",
      "│  └─ summary  after: upload, report · when: ended",
      "└─ billing  Every day at 07:00 · needs: dump",
    ].join("\n"),
  );
  expect(await cli.out("cancel", "--flow", String(id))).toBe("Cancelled runs: 4.\n");
  expect((await cli.out("runs", "--flow", String(id))).match(/cancelled/g)).toHaveLength(4);
});

test("`check` finds a cycle with its line, and warns of a key that the files lack", async () => {
  const job = (key: string, after: string) => `  ${key}: { after: ${after}, command: "true" }\n`;
  const folder = writeFiles(scratch(), {
    "cycle.yaml": `schedules:\n${job("a", "b")}${job("b", "a")}`,
    "part.yaml": `schedules:\n${job("a", "dump")}${job("b", "[a, dump]")}`,
  });
  const cli = cliAt(folder);
  expect((await cli.exits(1, ["check", "cycle.yaml"])).err).toMatch(/cycle.yaml:2.*a → b → a/);
  expect((await cli.exits(1, ["check", "--strict", "part.yaml"])).err).toContain('"dump" is not in these files');
  expect(await cli.out("check", "--strict", "part.yaml", "--known", "dump")).toContain("After a and dump");
});
