import { expect, test } from "vitest";
import { openScheduler } from "../support/scheduler.ts";
import { why } from "./asking.ts";

test("when the only instance with a container engine has stopped, why names it", async () => {
  const s = await openScheduler("postgres");
  const web = await s.another({ instance_id: "web-1" });
  const offer = { ...web.cluster.catalog.offer(), containers: true };
  web.cluster.catalog.offer = () => offer;
  s.cluster.catalog.containers = null;
  await web.start();
  await web.stop();
  await s.schedule({ key: "job", cron: "0 * * * *", command: "true", image: "busybox" });
  expect(await why(s)).toEqual([expect.stringContaining('"web-1", which reached a container engine, is down')]);
});
