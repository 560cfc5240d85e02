import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { scratch } from "../support/databases.ts";
import { serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";

const BROWSER = { accept: "text/html,application/xhtml+xml,*/*;q=0.8" };

async function withConsole(public_url?: string) {
  const parent = scratch();
  const folder = join(parent, "console");
  mkdirSync(join(folder, "assets"), { recursive: true });
  writeFileSync(join(parent, "outside.js"), "outside");
  writeFileSync(join(folder, "index.html"), '<base href="/" />');
  writeFileSync(join(folder, "icon.svg"), "<svg/>");
  writeFileSync(join(folder, "assets/app-B_x-1.js"), "plain");
  writeFileSync(join(folder, "assets/app-B_x-1.js.gz"), gzipSync("packed"));
  return serve(await openScheduler("sqlite", { public_url }), folder);
}

test("assets are cached for good, and sent packed to those who can unpack them", async () => {
  const { stranger } = await withConsole();
  const { body, headers } = await stranger.send("GET //assets/app-B_x-1.js");
  expect(body).toBe("packed");
  expect(headers.get("content-type")).toContain("javascript");
  expect(headers.get("cache-control")).toContain("immutable");
  expect(await stranger.ok("GET //assets/app-B_x-1.js", undefined, { "accept-encoding": "identity" })).toBe("plain");
  expect((await stranger.send("GET //icon.svg")).headers.get("cache-control")).toBe("no-cache");

  const missing = await stranger.send("GET //assets/old.js");
  expect([missing.status, missing.headers.get("cache-control")]).toEqual([404, "no-store"]);
  for (const path of ["..%2Foutside.js", "assets%2F..%2F..%2Foutside.js", "a%00.js", "icon.svg/a.js"])
    expect(await stranger.outcome(`GET //${path}`)).toBe("404 not_found");
});

test("every address of the console gets its page, under a strict policy; the API's never do", async () => {
  const { stranger } = await withConsole();
  for (const path of ["", "index.html", "runs/7?tab=log", "scripts/reports/daily.js", "schedules/%D1%8F"])
    expect(await stranger.ok(`GET //${path}`, undefined, BROWSER)).toBe('<base href="/" />');
  const policy = (await stranger.send("GET //")).headers.get("content-security-policy");
  expect(policy).toContain("default-src 'self';");
  expect(policy).not.toContain("upgrade-insecure-requests");
  expect(await stranger.outcome("GET //api/v3/runs", undefined, BROWSER)).toBe("404 not_found");
  expect(await stranger.outcome("POST //runs", undefined, BROWSER)).toBe("404 not_found");
});

test("it works under a sub-path, whether or not the proxy strips it", async () => {
  const api = await withConsole("https://example.com/run/");
  for (const prefix of ["/", "//run"]) {
    for (const path of ["/", "/runs/7"])
      expect(await api.ok(`GET ${prefix}${path}`, undefined, BROWSER)).toBe('<base href="/run/" />');
    expect(await api.ok(`GET ${prefix}/icon.svg`)).toBe("<svg/>");
    expect(await api.outcome(`GET ${prefix}/api/v1/runs`)).toBe("200");
  }
  expect(await api.ok("GET //run?a=1")).toBe('<base href="/run/" />');
  const [address, token] = String(await api.setupLink()).split("#");
  expect(address).toBe("https://example.com/run/setup");
  const admin = { token, name: "ann", password: "long enough" };
  const { headers } = await api.stranger.send("POST //run/api/v1/setup", admin, { origin: "https://example.com" });
  expect(headers.get("set-cookie")).toMatch(/Path=\/run; HttpOnly; Secure/);
});
