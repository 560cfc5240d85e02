import { expect, test } from "vitest";
import { BUILT_IN_ROLES } from "../../src/model/access/access.ts";
import { grantedRoles, groupsIn, nameIn, scopesFor } from "../../src/model/access/company.ts";
import { pageAt } from "../../src/model/access/return-page.ts";
import { resolveSettings } from "../../src/model/cluster/settings.ts";
import { settingsFromEnvironment } from "../../src/server/settings.ts";
import { serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";

const oidc = { issuer: "https://login.example.com", client_id: "tickwell", groups: { staff: "viewer" } };
const public_url = "https://example.com/jobs";

test("the settings are refused when they can't work, or aren't safe", () => {
  const refusal = (more: object) => () => resolveSettings({ public_url, oidc: { ...oidc, ...more } });
  expect(() => resolveSettings({ oidc })).toThrow("public_url");
  expect(refusal({ issuer: "http://login.example.com" })).toThrow("oidc.issuer");
  expect(refusal({ issuer: "https://login.example.com/.well-known/openid-configuration" })).toThrow("oidc.issuer");
  expect(refusal({ groups: {} })).toThrow("oidc.groups");
  expect(settingsFromEnvironment({ TICKWELL_OIDC: JSON.stringify(oidc) })).toEqual({ oidc });
});

test("groups give the strongest role in each place, and nothing that doesn't exist", () => {
  const groups = {
    a: "viewer",
    b: "operator",
    c: { bi: "admin", gone: "admin" },
    d: { bi: "viewer" },
    e: "boss",
    f: "admin",
  };
  expect(
    grantedRoles(["e", "d", "c", "b", "a", "F", "constructor"], { ...oidc, groups }, BUILT_IN_ROLES, ["bi"]),
  ).toEqual({
    role: "operator",
    teams: { bi: "admin" },
    unknown: ['the team "gone"', 'the role "boss"'],
  });
});

test("claims are read as providers write them", () => {
  expect(groupsIn({ groups: "one" }, oidc)).toEqual(["one"]);
  expect(groupsIn({}, oidc)).toBeNull();
  expect(groupsIn({ realm: { roles: ["a", 7, {}] } }, { ...oidc, groups_claim: "realm.roles" })).toEqual(["a", "7"]);
  expect(groupsIn({ "https://x.com/g": ["a"] }, { ...oidc, groups_claim: "https://x.com/g" })).toEqual(["a"]);
  expect(nameIn({ preferred_username: "token:ci\u202E", sub: "1" })).toBe("token ci");
  expect(nameIn({ preferred_username: " ", email: "ann@example.com" })).toBe("ann@example.com");
  expect(scopesFor(oidc)).toBe("openid profile email");
  expect(scopesFor({ ...oidc, scopes: "roles openid" }, ["groups"])).toBe("openid roles");
});

test("a return address stays inside this Tickwell", () => {
  expect(pageAt(public_url)).toBe(`${public_url}/`);
  expect(pageAt(public_url, "runs?a=1#b")).toBe(`${public_url}/runs?a=1#b`);
  expect(pageAt("https://example.com", "/.//other.example")).toBe("https://example.com//other.example");
  for (const page of [
    "javascript:1",
    "http://example.com/jobs/",
    "https://example.com@other.example/jobs/",
    "/jobs/%2e%2e/x",
  ])
    expect(pageAt(public_url, page), page).toBeNull();
});

test("turning passwords off ends the sessions that they opened", async () => {
  const s = await openScheduler("sqlite");
  const { stranger } = await serve(s);
  expect(await stranger.ok("GET /session/methods")).toEqual({ password: true, oidc: null });
  expect(await stranger.outcome("GET /session/oidc")).toBe("404 not_found");
  await s.users.create({ name: "ann", password: "long enough", role: "admin" });
  const { headers } = await stranger.send("POST /session", { name: "ann", password: "long enough" });
  const cookie = headers.getSetCookie()[0].split(";")[0];
  expect(await stranger.outcome("GET /session", undefined, { cookie })).toBe("200");
  s.cluster.settings.password_sign_in = false;
  expect(await stranger.outcome("GET /session", undefined, { cookie })).toBe("401 unauthorized");
});
