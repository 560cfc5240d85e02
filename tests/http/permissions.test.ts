import { expect, test } from "vitest";
import { ROUTES } from "../../src/http/routes/index.ts";
import { PERMISSIONS } from "../../src/model/access/access.ts";
import { type Client, serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";

test("every route asks for the permission that it names, and for no other", async () => {
  const api = await serve(await openScheduler("sqlite"));
  const holders = new Map<string, Client>([["nobody", api.stranger]]);
  for (const permission of PERMISSIONS) {
    holders.set(permission, await api.holding(permission));
    holders.set(`all but ${permission}`, await api.holding(...PERMISSIONS.filter((each) => each !== permission)));
  }

  for (const { method, path, permission, root } of ROUTES) {
    if (permission === "none") continue;
    for (const [holder, client] of holders) {
      const line = `${method} ${root ? "/" : ""}${path.replace(/\{\w+\}/g, "404")}`;
      const response = await client.open(line);
      await response.body?.cancel();
      const has = holder.startsWith("all but") ? holder !== `all but ${permission}` : holder === permission;
      const expected = holder === "nobody" ? 401 : has || permission === "signed_in" ? "let in" : 403;
      const { status } = response;
      expect(status < 500 && ![401, 403].includes(status) ? "let in" : status, `${line} by ${holder}`).toBe(expected);
    }
  }
});

test("only these routes are open to strangers", () => {
  const open = ROUTES.filter((route) => route.permission === "none").map(({ method, path }) => `${method} ${path}`);
  expect(open.sort()).toEqual([
    "DELETE /session",
    "GET /healthz",
    "GET /readyz",
    "POST /runs/{run}/status",
    "POST /session",
    "POST /setup",
  ]);
});
