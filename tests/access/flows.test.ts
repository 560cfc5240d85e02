import { expect, test } from "vitest";
import { openCompany } from "./support.ts";

test("after names another team's schedule only for an author who can view it, and then shows its key and status", async () => {
  const api = await openCompany("sqlite");
  const { scheduler: s } = api;
  const sales = await api.tokenOf("sales");
  const hidden = { team: "billing", script_id: "job", name: "private name", params: { note: "private param" } };
  await s.schedule([
    { key: "private-root", cron: "@yearly", ...hidden },
    { key: "dump", after: ["private-root"], ...hidden },
    { key: "private-sibling", after: ["dump"], ...hidden },
  ]);
  for (const named of [{ after: ["dump"] }, { cron: "@daily", needs: ["dump"] }]) {
    const request = { key: "report", script_id: "job", ...named };
    const { body } = await sales.send("POST /schedules", request);
    const absent = await sales.send("POST /schedules", JSON.stringify(request).replace("dump", "none"));
    expect([body.status, body.detail]).toEqual([422, absent.body.detail.replace("none", "dump")]);
  }

  const author = await api.signedIn({ billing: "viewer", sales: "operator" });
  await author.ok("POST /schedules", { key: "report", script_id: "job", after: ["dump"] });
  await sales.ok("PATCH /schedules/report", { comment: "It stays valid for those who can't view it." });
  await s.start();
  const root = await s.schedules.run("private-root");
  await s.clock.advance("1s");
  const { items } = await sales.ok("GET /runs");
  expect(items).toMatchObject([{ schedule_key: "report", team: "sales", status: "success" }]);
  const paths = [
    "/schedules/report/graph",
    "/schedules/report/why",
    `/runs/${items[0].id}/flow`,
    `/runs?flow=${items[0].id}`,
  ];
  const told = await Promise.all(paths.map((path) => sales.ok(`GET ${path}`)));
  expect(told[0].nodes[0]).toMatchObject({ key: "dump", status: "success", restricted: true });
  expect(JSON.stringify([items, told])).not.toContain("private");
  expect(await sales.outcome("POST /runs/cancel", { flow: root.id })).toBe("404 not_found");
});
