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

test("why blames the able instance that is away, not one that never could, and names labels beside an engine", async () => {
  const s = await openScheduler("postgres");
  const web = await s.another({ instance_id: "web-1" });
  web.script("job", () => {});
  s.cluster.catalog.containers = web.cluster.catalog.containers = null;
  await Promise.all([s.start(), web.start()]);
  await s.schedule({ key: "job", cron: "0 * * * *", script_id: "job" });
  await s.instances.drain("web-1");
  expect.soft(await why(s)).toEqual([expect.stringContaining('no_instance: The instance "web-1" is drained')]);

  await s.schedule({ key: "job", cron: "0 * * * *", command: "true", image: "busybox", labels: ["gpu"] });
  expect
    .soft(await why(s))
    .toEqual([
      expect.stringContaining("no instance reaches a container engine"),
      expect.stringContaining('It needs the labels "gpu"'),
    ]);

  await s.schedules.update("job", { labels: [] });
  const offer = { ...web.cluster.catalog.offer(), containers: true };
  web.cluster.catalog.offer = () => offer;
  await s.instances.undrain("web-1");
  await s.clock.advance("5s");
  await web.crash();
  await s.clock.advance("31s");
  expect(await why(s)).toEqual([expect.stringContaining('"web-1" has not been heard from')]);
});
