import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { writeFiles } from "../support/server.ts";
import { openInstance, sample } from "./support.ts";

const NAMES =
  "FetchOrders HasNewOrders LogIdle WarnManager PostOrders CloseBooks Congratulate SendNewsletter FillCache";

/** Notes its call, fails once if there is a file `fail-NAME`, and answers with the file `answer`. */
const standIn = (name: string) => `#!/bin/sh
echo "${name} $TICKWELL_PARAMS" >> calls
if rm fail-${name} 2>/dev/null; then exit 1; fi
cat answer > "$TICKWELL_RESULT"
`;

test.each(ENGINES)("the Workflow Engine sample executes through each of its branches on %s", async (kind) => {
  const app = await openInstance(kind, { scheduling: false, retry: { retry_limit: 1, retry_delay_seconds: 1 } });
  const { folder, engine, clock } = app;
  app.script("Ping", () => {});
  new Database(join(folder, "letters.db")).exec("create table newsletter as select 12 as send_hour").close();
  const { warnings } = await app.serve({
    "tickwell.yaml": "name: shop\ninclude: workflow.xml\nconnections: { default: sqlite:letters.db }\n",
    "workflow.xml": sample("workflow.xml"),
    answer: "false",
    ...Object.fromEntries(NAMES.split(" ").map((name) => [`scripts/${name}.sh`, standIn(name)])),
  });
  expect(warnings.filter((line) => line.includes("No instance"))).toEqual([]);

  /** The calls since the last look, once the schedule's latest run is in that state. */
  async function callsOf(key: string, status = "success") {
    const { id } = await app.schedules.get(key);
    await expect.poll(async () => (await app.history({ schedule_id: id })).at(-1)?.status).toBe(status);
    const calls = readFileSync(join(folder, "calls"), "utf8").trim().split("\n");
    writeFiles(folder, { calls: "" });
    return calls.map((call) => call.replace(" {}", ""));
  }
  const fetch = 'FetchOrders {"Source":"Склад & магазин","Limit":"500"}';

  engine.cluster.settings.scheduling = true;
  await engine.settle();
  expect(await callsOf("WarmUp")).toEqual(["FillCache"]);

  await clock.advance("5m");
  expect(await callsOf("SyncOrders")).toEqual([fetch, "HasNewOrders", "LogIdle"]);

  writeFiles(folder, { answer: "true" });
  await clock.advance("5m");
  expect(await callsOf("SyncOrders")).toEqual([fetch, "HasNewOrders", "PostOrders"]);

  writeFiles(folder, { "fail-FetchOrders": "", "fail-WarnManager": "" });
  await clock.advance("5m");
  expect(await callsOf("SyncOrders", "retrying")).toEqual([fetch]);
  await clock.advance("2s");
  expect(await callsOf("SyncOrders", "error")).toEqual([fetch, "HasNewOrders", "WarnManager", "PostOrders"]);

  for (const [key, name] of Object.entries({ QuarterClose: "CloseBooks", Годовщина: "Congratulate" })) {
    await app.schedules.run(key);
    expect(await callsOf(key)).toEqual([name]);
  }
  await app.schedules.pause("SyncOrders");
  await clock.advance("45m");
  expect(await callsOf("Newsletter")).toEqual(["SendNewsletter"]);
  expect((await app.outline({ script_id: "workflow/Heartbeat" }))[0]).toBe("11:07:00 success");
});
