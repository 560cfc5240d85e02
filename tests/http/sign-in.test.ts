import { describe, expect, test } from "vitest";
import { ENGINES } from "../support/databases.ts";
import { type Client, client, peerOf, serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";

const ANN = { name: "Аня", password: "long enough" };
const fragment = (link: string | null) => link?.split("#")[1];

/** A browser that holds the cookie which this request sets. */
async function browser(url: string, ...request: Parameters<Client["send"]>) {
  const { headers, body } = await client(url).send(...request);
  const [cookie] = headers.getSetCookie();
  if (!cookie) throw new Error(JSON.stringify(body));
  expect(cookie).toMatch(/HttpOnly; SameSite=Lax/);
  return { ...client(url, { cookie: cookie.replace(/;.*/, "") }), cookie: cookie.replace(/;.*/, "") };
}

const linkOf = async (maker: Client) => ({ token: fragment((await maker.ok("POST /session/link")).url) });
const follow = async (maker: Client, url: string) => browser(url, "POST /session", await linkOf(maker));

describe.each(ENGINES)("on %s", (kind) => {
  test("the set-up link makes one admin, on any instance", async () => {
    const first = await serve(await openScheduler(kind));
    const second = await peerOf(first);
    expect((await second.stranger.send("GET /session")).body).toMatchObject({ status: 401, setup_pending: true });
    const token = fragment(await first.setupLink());
    expect(await second.stranger.outcome("POST /setup", { ...ANN, token: "guess" })).toBe("401 bad_link");
    expect(await second.stranger.outcome("POST /setup", { ...ANN, token, password: "short" })).toBe("422 password");

    const racers = ["ann", "bob"].map((name) => second.stranger.outcome("POST /setup", { ...ANN, name, token }));
    expect((await Promise.all(racers)).sort()).toEqual(["201", "409 already_set_up"]);
    expect((await first.ok("GET /users")).items).toMatchObject([{ role: "admin" }]);
    expect(await first.setupLink()).toBe(null);
    expect((await first.stranger.send("GET /session")).body.setup_pending).toBe(false);
  });

  test("a session follows its user's role at once on every instance, and ends with the user", async () => {
    const api = await serve(await openScheduler(kind));
    const other = await peerOf(api);
    await api.ok("POST /roles", { name: "watcher", permissions: ["view"] });
    const { id } = await api.ok("POST /users", { ...ANN, role: "watcher" });
    const ann = await browser(other.url, "POST /session", { ...ANN, name: "аня" });
    expect(await ann.ok("GET /session")).toMatchObject({ name: "Аня", kind: "user", database: kind, timezone: "UTC" });
    expect(await ann.outcome("POST /runs", { script_id: "job" })).toBe("403 forbidden");
    await api.ok("PATCH /roles/watcher", { permissions: ["create"] });
    expect((await ann.ok("POST /runs", { script_id: "job" })).requested_by).toBe("Аня");
    expect(await ann.outcome("GET /runs")).toBe("403 forbidden");
    await api.ok(`DELETE /users/${id}`);
    expect(await ann.outcome("GET /session")).toBe("401 unauthorized");
  });

  test("a link signs in once, for five minutes, with its maker's permissions", async () => {
    const api = await serve(await openScheduler(kind));
    const viewer = await api.holding("view");
    const [own, admins, late] = [await linkOf(viewer), await linkOf(api), await linkOf(api)];
    const seen = await browser(api.url, "POST /session", own);
    expect(await seen.ok("GET /session")).toMatchObject({ name: "token:test", kind: "token", permissions: ["view"] });
    expect(await api.stranger.outcome("POST /session", own)).toBe("401 bad_link");
    const asCookie = client(api.url, { cookie: seen.cookie.replace(/=.*/, `=${admins.token}`) });
    expect(await asCookie.outcome("GET /session")).toBe("401 unauthorized");
    await api.ok("DELETE /tokens/test");
    expect(await seen.outcome("GET /session")).toBe("401 unauthorized");

    const admin = await browser(api.url, "POST /session", admins);
    await api.scheduler.clock.jump("5m");
    expect(await api.stranger.outcome("POST /session", late)).toBe("401 bad_link");
    expect(await admin.outcome("GET /users")).toBe("200");
    await api.scheduler.clock.jump("12h");
    expect(await admin.outcome("GET /users")).toBe("401 unauthorized");
  });

  test("no chain of links outlives its first 12 hours", async () => {
    const api = await serve(await openScheduler(kind));
    let session = await follow(api, api.url);
    for (let step = 0; step < 2; step++) {
      await api.scheduler.clock.jump("5h");
      session = await follow(session, api.url);
    }
    await api.scheduler.clock.jump("119m");
    const last = await linkOf(session);
    await api.scheduler.clock.jump("1m");
    expect(await session.outcome("GET /session")).toBe("401 unauthorized");
    expect(await api.stranger.outcome("POST /session", last)).toBe("401 bad_link");
  });

  test("the sessions and links of an admin token last through a restart, and end when it is replaced", async () => {
    const api = await serve(await openScheduler(kind));
    const [session, link] = [await follow(api, api.url), await linkOf(api)];
    const restarted = await serve(api.scheduler);
    expect(await client(restarted.url, { cookie: session.cookie }).outcome("GET /users")).toBe("200");
    const replaced = await serve(api.scheduler, undefined, "another-admin-token");
    expect(await client(replaced.url, { cookie: session.cookie }).outcome("GET /users")).toBe("401 unauthorized");
    expect(await replaced.stranger.outcome("POST /session", link)).toBe("401 bad_link");
  });

  test("nobody revokes a token that has a permission which they lack", async () => {
    const api = await serve(await openScheduler(kind));
    const weak = await api.holding("view", "admin");
    await api.ok("POST /tokens", { name: "strong", permissions: ["view", "scripts"] });
    await api.ok("POST /tokens", { name: "equal", permissions: ["view", "admin"] });
    expect(await weak.outcome("DELETE /tokens/strong")).toBe("403 forbidden");
    expect(await weak.outcome("DELETE /tokens/equal")).toBe("204");
  });

  test("a token works until it expires", async () => {
    const api = await serve(await openScheduler(kind));
    const request = { name: "ci", permissions: ["view"], expires_at: "2027-01-15T12:00:00Z" };
    const ci = api.bearing((await api.ok("POST /tokens", request)).token);
    expect(await ci.outcome("GET /runs")).toBe("200");
    await api.scheduler.clock.jump("1h");
    expect(await ci.outcome("GET /runs")).toBe("401 unauthorized");
    expect((await api.ok("GET /tokens")).items).toMatchObject([{ name: "ci", expired: true }]);
    expect(await api.outcome("POST /tokens", request)).toBe("422 expires_at");
  });
});

test("a new password ends the other sessions, and signing out ends this one", async () => {
  const api = await serve(await openScheduler("sqlite"));
  await api.ok("POST /users", { ...ANN, role: "viewer" });
  const old = await browser(api.url, "POST /session", ANN);
  const change = { current_password: ANN.password, password: "even longer" };
  expect(await old.outcome("POST /session/password", { ...change, current_password: "x" })).toBe(
    "422 current_password",
  );
  expect(await api.outcome("POST /session/password", change)).toBe("409 not_a_user");
  const renewed = await browser(api.url, "POST /session/password", change, { cookie: old.cookie });
  expect(await old.outcome("GET /session")).toBe("401 unauthorized");
  expect(await api.stranger.outcome("POST /session", ANN)).toBe("401 bad_credentials");
  expect(await renewed.outcome("GET /session")).toBe("200");
  expect(await renewed.outcome("DELETE /session")).toBe("204");
  expect(await renewed.outcome("GET /session")).toBe("401 unauthorized");
});

test("another site's page can't act with the cookie", async () => {
  const api = await serve(await openScheduler("sqlite"));
  const admin = await browser(api.url, "POST /session", { token: fragment((await api.ok("POST /session/link")).url) });
  const from = (headers: Record<string, string>) => admin.outcome("POST /runs", { script_id: "job" }, headers);
  expect(await from({ origin: api.url })).toBe("202");
  expect(await from({ origin: "https://proxied.example", "sec-fetch-site": "same-origin" })).toBe("202");
  for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"])
    expect(await from({ origin })).toBe("403 bad_origin");
  expect(await from({ "sec-fetch-site": "same-site" })).toBe("403 bad_origin");
  expect(await api.stranger.outcome("POST /session", ANN, { origin: "https://other.example" })).toBe("403 bad_origin");
});

test.each([true, false])("wrong passwords are limited for each address (trust_proxy: %s)", async (trust_proxy) => {
  const api = await serve(await openScheduler("sqlite", { trust_proxy }));
  await api.ok("POST /users", { ...ANN, role: "viewer" });
  const from = (address: string, password: string) =>
    api.stranger.outcome("POST /session", { ...ANN, password }, { "x-forwarded-for": address });
  const guesses = await Promise.all(Array.from({ length: 11 }, () => from("192.0.2.1", "wrong")));
  expect(guesses.sort()).toEqual([...Array(10).fill("401 bad_credentials"), "429 too_many_attempts"]);
  expect(await from("192.0.2.1", ANN.password)).toBe("429 too_many_attempts");
  expect(await from("192.0.2.2", ANN.password)).toBe(trust_proxy ? "200" : "429 too_many_attempts");
  await api.scheduler.clock.jump("5m");
  expect(await from("192.0.2.1", ANN.password)).toBe("200");
});

test("an instance's admin token signs in on the others, for as long as that instance runs with it", async () => {
  const scheduler = await openScheduler("postgres");
  await scheduler.start();
  const own = await serve(scheduler);
  const other = await serve(await scheduler.another({ instance_id: "b" }), undefined, "another-admin-token");
  const session = await follow(await follow(own, other.url), other.url);
  expect(await session.outcome("GET /users")).toBe("200");
  await scheduler.stop();
  expect(await session.outcome("GET /users")).toBe("401 unauthorized");
});

test("others' wrong passwords from the same address don't lock out a browser that has signed in before", async () => {
  const api = await serve(await openScheduler("sqlite"));
  await api.ok("POST /users", { ...ANN, role: "viewer" });
  const [, known] = (await api.stranger.send("POST /session", ANN)).headers.getSetCookie();
  const guess = { ...ANN, password: "a wrong guess" };
  await Promise.all(Array.from({ length: 10 }, () => api.stranger.send("POST /session", guess)));
  expect(await api.stranger.outcome("POST /session", ANN)).toBe("429 too_many_attempts");
  expect(await client(api.url, { cookie: known.replace(/;.*/, "") }).outcome("POST /session", ANN)).toBe("200");
});
