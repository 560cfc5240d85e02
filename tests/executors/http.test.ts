import { createHmac } from "node:crypto";
import { describe, expect, test, vi } from "vitest";
import { certificate, startHttp } from "../support/http.ts";
import { freePort } from "../support/ports.ts";
import { failure, RUN_ID, setEnv, setup, TRACEPARENT } from "./harness.ts";

const http = (url: string, more = {}) => ({ type: "http", url, ...more });

/** What a server receives from a script. */
async function sent(path: string, more: object, params = {}) {
  const { url, requests } = await startHttp();
  const outcome = await setup().run(http(url + path, more), { params });
  return { ...outcome, ...requests[0] };
}

async function answered(status: number, body = "", headers = {}, more = {}) {
  const { url, requests } = await startHttp((response) => response.writeHead(status, headers).end(body));
  return { ...(await setup().run(http(url, more))), url, requests };
}

test("by default it posts the params, with the run's headers", async () => {
  expect(await sent("/sync?a=1", {}, { n: 1 })).toMatchObject({
    status: "success",
    result: { status: 200, body: "ok" },
    method: "POST",
    url: "/sync?a=1",
    body: '{"n":1}',
    headers: {
      "content-type": "application/json",
      "idempotency-key": RUN_ID,
      "tickwell-schedule": encodeURIComponent("ночной отчёт"),
      "tickwell-due-at": "2027-01-31T09:00:00.000Z",
      "tickwell-attempt": "1",
      "tickwell-status-url": "http://127.0.0.1/status",
      "tickwell-status-token": "token-of-this-attempt",
      traceparent: TRACEPARENT,
    },
  });
  expect(await sent("/", { method: "get" }, { n: 1 })).toMatchObject({ method: "GET", body: "" });
});

describe("params stay data", () => {
  const v = 'a"b\\<&>/?#\r\nX: я]]>';

  test("in a URL", async () => {
    const encoded = encodeURIComponent(v);
    expect((await sent("/u/${{ params.v }}?q=${{ params.v }}", {}, { v })).url).toBe(`/u/${encoded}?q=${encoded}`);
    for (const [path, dots] of [
      ["/a/${{ params.v }}/b", ".."],
      ["/a/.${{ params.v }}", "."],
      ["/${{ params.v }}", "."],
    ])
      expect(await sent(String(path), {}, { v: dots })).toMatchObject(failure("permanent", '".."'));
  });

  test("in a header", async () => {
    const { headers } = await sent("/", { headers: { "X-Note": "${{ params.v }}" } }, { v });
    expect(Buffer.from(String(headers?.["x-note"]), "latin1").toString()).toBe(v.replace("\r\n", " "));
    expect(headers?.x).toBeUndefined();
  });

  test.each([
    ["an object", { text: "<${{ params.v }}>", whole: "${{ params.v }}", n: "${{ params.n + 1 }}" }],
    ["text", '{"text": "<${{ params.v }}>", "whole": ${{ params.v }}, "n": ${{ params.n + 1 }}}'],
  ])("in JSON written as %s", async (_, body) => {
    expect(JSON.parse(String((await sent("/", { body }, { v, n: 1 })).body))).toEqual({
      text: `<${v}>`,
      whole: v,
      n: 2,
    });
  });

  test("in XML and forms", async () => {
    const xml = await sent("/", { body: "<a>${{ params.v }}<![CDATA[${{ params.v }}]]></a>" }, { v: "]]><b>&" });
    expect(xml.body).toBe("<a>]]&gt;&lt;b&gt;&amp;<![CDATA[]]>]]&gt;&lt;b&gt;&amp;<![CDATA[]]></a>");
    const headers = { "Content-Type": "application/x-www-form-urlencoded" };
    for (const body of ["v=${{ params.v }}", { v: "${{ params.v }}" }, undefined])
      expect([...new URLSearchParams((await sent("/", { headers, body }, { v })).body)]).toEqual([["v", v]]);
  });

  test("a param's own value is never a template, and a missing one sends nothing", async () => {
    const template = "${{ secrets.KEY }}";
    expect((await sent("/", { body: "${{ params.v }}" }, { v: template })).body).toBe(template);
    const missing = await sent("/", { body: "${{ params.v }}" });
    expect(missing).toMatchObject({ ...failure("permanent", "params.v"), reports: [] });
    expect(missing.method).toBeUndefined();
  });
});

test.each([
  ...[400, 401, 404, 422].map((status) => [status, "permanent", "available"] as const),
  ...[408, 425, 429, 500].map((status) => [status, "transient", "available"] as const),
  ...[502, 504].map((status) => [status, "transient", "unavailable"] as const),
  [503, "transient", "unreachable"] as const,
])("HTTP %d is %s, and its target %s", async (status, name, availability) => {
  const outcome = await answered(status, "sorry");
  expect(outcome).toMatchObject({ ...failure(name, "sorry"), result: { status }, reports: [availability] });
  expect(outcome.targets).toEqual([outcome.url]);
});

test("Retry-After is read as seconds or a date", async () => {
  expect(await answered(429, "", { "retry-after": "120" })).toMatchObject({ retry_after_ms: 120_000 });
  expect(await answered(503, "", { "retry-after": "Sun, 31 Jan 2027 09:01:01 GMT" })).toMatchObject({
    retry_after_ms: 60_000,
  });
});

test("a redirect is named, not followed", async () => {
  const outcome = await answered(302, "", { location: "/moved" });
  expect(outcome).toMatchObject(failure("unknown", "/moved"));
  expect(outcome.requests).toHaveLength(1);
});

test.each([200, 500])("a SOAP fault with HTTP %d is unknown", async (status) => {
  const fault = "<s:Envelope><s:Body>\n<s:Fault><faultstring>No account</faultstring></s:Fault></s:Body></s:Envelope>";
  expect(await answered(status, fault)).toMatchObject(failure("unknown", "No account"));
  const commented = fault.replace("\n", "<!-- node-2 -->\n<!---->");
  expect(await answered(status, commented)).toMatchObject(failure("unknown", "No account"));
});

test("expect judges a 2xx, and async leaves it awaiting", async () => {
  const options = { expect: "response.status == 200 && response.body.ok && response.headers.etag == 'v1'" };
  expect(await answered(200, '{"ok":true}', { etag: "v1" }, options)).toMatchObject({
    result: { body: { ok: true } },
    status: "success",
  });
  expect(await answered(200, '{"ok":false}', {}, options)).toMatchObject(
    failure("unknown", "Expected response.status"),
  );
  expect(await answered(200, "<html>", {}, options)).toMatchObject(failure("unknown", "<html>"));
  expect(await answered(202, "", {}, { async: true })).toMatchObject({ status: "awaiting" });
  const { url } = await startHttp();
  expect(await setup().run(http(url, { async: true }), { status_url: "" })).toMatchObject(
    failure("permanent", "public_url"),
  );
});

test("a long body is cut, and expect still sees it", async () => {
  const body = JSON.stringify({ filler: "я".repeat(100_000), ok: true });
  const { status, result } = await answered(200, body, {}, { expect: "response.body.ok" });
  expect([status, result]).toMatchObject(["success", { status: 200, truncated: true }]);
  expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(64 * 1024);
});

test("no connection, a broken one and no answer are told apart", async () => {
  const { run } = setup();
  const closed = http(`http://127.0.0.1:${await freePort()}`);
  expect(await run(closed)).toMatchObject({ ...failure("transient", "ECONNREFUSED"), reports: ["unreachable"] });
  const { url, requests } = await startHttp((response, request) =>
    request.url === "/reset" ? response.destroy() : response.write("…"),
  );
  expect(await run(http(`${url}/reset`))).toMatchObject({ failure_class: "transient", reports: ["unavailable"] });

  const timers = vi.spyOn(globalThis, "setTimeout");
  const silent = run(http(url, { response_timeout_seconds: 1234 }));
  await expect.poll(() => requests.length).toBe(2);
  const [fire, , ...rest] = timers.mock.calls.find(([, ms]) => ms === 1_234_000) ?? expect.unreachable();
  timers.mockRestore();
  fire(...rest);
  expect(await silent).toMatchObject({ ...failure("no_response", "1234 s"), reports: ["unavailable"] });
  expect(await run(closed, { admit: async () => async () => true })).toMatchObject({
    status: "paused",
    target: closed.url,
  });
});

test("an open breaker holds the call back, unless it is off", async () => {
  const { run } = setup();
  const { url, requests } = await startHttp();
  const open = { admit: async () => null };
  expect(await run(http(url, { breaker: { key: "crm" } }), open)).toMatchObject({ status: "paused", target: "crm" });
  expect(requests).toEqual([]);
  expect(await run(http(url, { breaker: false }), open)).toMatchObject({ status: "success" });
});

test.each(["abort", "close"])("%s drops the connection, and tells the breaker nothing", async (how) => {
  let hungUp = false;
  const { url, requests } = await startHttp((response) =>
    response.on("close", () => {
      hungUp = true;
    }),
  );
  const { start, executors } = setup();
  const { abort, done, seen } = start(http(url, { response_timeout_seconds: 3600 }));
  await expect.poll(() => requests.length).toBe(1);
  await (how === "abort" ? abort() : executors.close());
  expect([(await done).status, seen.reports]).toEqual(["error", []]);
  await expect.poll(() => hungUp).toBe(true);
});

test("a signed call carries the Standard Webhooks headers", async () => {
  setEnv({ TICKWELL_SECRET_SIGN: `whsec_${btoa("the key")}` });
  const { headers, body } = await sent("/", { signing_secret: "${{ secrets.SIGN }}" }, { name: "Ёж" });
  const signature = createHmac("sha256", "the key").update(`${RUN_ID}.1801386001.${body}`).digest("base64");
  expect(headers).toMatchObject({
    "webhook-id": RUN_ID,
    "webhook-timestamp": "1801386001",
    "webhook-signature": `v1,${signature}`,
  });
});

test("a secret may be the whole URL, and shows nowhere", async () => {
  const { url, requests } = await startHttp((response, request) =>
    response.writeHead(404).end(JSON.stringify(request)),
  );
  const { run } = setup();
  setEnv({ TICKWELL_SECRET_HOOK: `${url.replace("//", "//bot:p%40ssword@")}/hooks/T0KEN`, TICKWELL_SECRET_BASE: url });
  const outcome = await run(http("${{ secrets.HOOK }}"));
  expect(requests[0]).toMatchObject({
    url: "/hooks/T0KEN",
    headers: { authorization: `Basic ${btoa("bot:p@ssword")}` },
  });
  expect(outcome).toMatchObject({ failure_class: "permanent", targets: [url] });
  expect(JSON.stringify(outcome)).not.toMatch(new RegExp(`T0KEN|token-of|${btoa("bot:p@ssword")}`));
  expect((await run(http("${{ secrets.BASE }}/x"))).targets).toEqual(["secrets.BASE"]);
});

test("tls trusts a given authority, and shows a client certificate", async () => {
  const [server, client] = [certificate(), certificate()];
  const { url } = await startHttp(undefined, {
    key: server.key,
    cert: server.cert,
    ca: client.cert,
    requestCert: true,
  });
  setEnv({ TICKWELL_SECRET_KEY: client.key });
  const { run } = setup();
  expect(await run(http(url))).toMatchObject({ ...failure("transient", "self-signed"), reports: ["unreachable"] });
  expect(await run(http(url, { tls: { ca: server.cert } }))).toMatchObject({ status: "error" });
  const tls = { ca: server.path, cert: client.cert, key: "${{ secrets.KEY }}" };
  expect(await run(http(url, { tls }))).toMatchObject({ status: "success" });
  expect(await run(http(url, { tls: { ca: "/no/such.pem" } }))).toMatchObject(failure("permanent", "/no/such.pem"));
});
