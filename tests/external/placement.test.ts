import { expect, test } from "vitest";
import { openInstance, yamlOf } from "../server/support.ts";
import { scratch } from "../support/databases.ts";

test("a served external job needs no scripts folder, so an instance of another set watches it too", async () => {
  const shop = await openInstance("postgres");
  const billing = await shop.peer("b", scratch());
  await shop.serveYaml('name: shop\nschedules:\n  nas: { cron: "1 11 * * *", external: true }\n');
  await billing.serveYaml(yamlOf({ other: "0 1 * * *" }, "name: billing"));
  await shop.stop();
  await billing.clock.advance("2m");
  expect(await billing.outline({ schedule_id: "nas" })).toEqual(["11:01:00 awaiting"]);
});
