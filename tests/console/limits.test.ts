import { expect, test } from "vitest";
import { button, expectAccessible, FAR, field, fold, go, heading, openConsole, see } from "./browser.ts";

test("limits and a container are set in the form, and usage shows on a run and in the trend", async () => {
  const { page, api, visit } = await openConsole();
  await api("/schedules", { key: "report", command: "sleep 100", overlap_policy: "allow", ...FAR });
  const runs = [await api("/schedules/report/run", {}), await api("/schedules/report/run", {})];
  for (const { id } of runs) await expect.poll(async () => (await api(`/runs/${id}`)).usage).not.toBeNull();
  await visit(`/runs/${runs[0].id}`);
  await see(page, "Peak memory");
  await api("/runs/cancel", { schedule_id: runs[0].schedule_id });
  await go(page, `/schedules/${runs[0].schedule_id}`);
  await field(page, "What the chart shows").selectOption("Peak memory");
  await expect.poll(() => page.locator(".chart-scale").innerText()).toMatch(/\d [KM]iB/);
  await expectAccessible(page);

  await go(page, `/schedules/${runs[0].schedule_id}/edit`);
  await fold(page, "Environment, limits and container");
  await field(page, "Memory").fill("1.5g");
  await field(page, "Container image").fill("etl:1");
  await field(page, "Processors").fill("1.5");
  await field(page, "Volumes").fill("/a:/a\n\n/b:/b:ro\n");
  await field(page, "Command").fill("");
  await expectAccessible(page);
  await button(page, "Save").click();
  await heading(page, "report");
  await see(page, "Memory: 1.5 GiB; Processors: 1.5");
  const saved = await api("/schedules/report");
  expect(saved).toMatchObject({ image: "etl:1", volumes: ["/a:/a", "/b:/b:ro"], limits: { memory: 1.5 * 2 ** 30 } });
  expect(saved.command).toBeUndefined();
});
