import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";
import { cliAt } from "./support.ts";

const cliFor = (url: string) => cliAt().with({ TICKWELL_URL: url, TICKWELL_TOKEN: "the-admin-token" });

test("commands take filters in place of a name", async () => {
  const { url, scheduler } = await serve(await openScheduler("sqlite"));
  await scheduler.schedule(["a", "b"].map((key) => ({ key, cron: "0 9 * * *", script_id: "job", tags: ["deploy"] })));
  await scheduler.enqueue([{ script_id: "mail" }, { script_id: "mail" }]);
  const cli = cliFor(url);
  expect(await cli.badUsage("pause")).toContain("Give a name, a filter or --all.");
  expect(await cli.badUsage("cancel", "1", "--dry-run")).toContain("go without a name");
  expect(await cli.out("pause", "--tag", "deploy", "--note", "release")).toBe("Paused schedules: 2.\n");
  expect(await cli.out("cancel", "--script", "mail", "--status", "queued")).toBe("Cancelled runs: 2.\n");
  expect(await cli.out("retry", "--status", "cancelled", "--dry-run")).toContain("It would change 2.");
  const { err } = await cli.exits(0, ["backfill", "a", "--from", "2027-01-13", "--to", "2027-01-14", "--only-missing"]);
  expect(err).toContain("tickwell runs --backfill 1");
  expect(await cli.out("cancel", "--backfill", "1")).toBe("Cancelled runs: 2.\n");
});

test("a request whose answer is lost is sent again, and carried out once", async () => {
  const { url, scheduler } = await serve(await openScheduler("sqlite"));
  await scheduler.schedule({ key: "a", cron: "0 9 * * *", script_id: "job" });
  let posts = 0;
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const passed = request(url + incoming.url, { method, headers }, (answer) => {
      if (method === "POST" && ++posts === 1) outgoing.destroy();
      else answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    incoming.pipe(passed);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void proxy.close());
  await once(proxy, "listening");
  await cliFor(`http://127.0.0.1:${proxy.address().port}`).out(
    "backfill",
    "a",
    "--from",
    "2027-01-13",
    "--to",
    "2027-01-14",
  );
  expect(posts).toBe(2);
  expect(await scheduler.history()).toHaveLength(2);
});
