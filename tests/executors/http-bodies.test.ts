import { randomBytes } from "node:crypto";
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { encodeBody } from "../../src/executors/http/body.ts";
import { ENGINES } from "../support/databases.ts";
import { startHttp } from "../support/http.ts";
import { openScheduler } from "../support/scheduler.ts";
import { failure, setEnv, setup } from "./harness.ts";

async function answered(body: Buffer | string, headers: Record<string, string>, more = {}, status = 200) {
  const { url } = await startHttp((response) => response.writeHead(status, headers).end(body));
  return setup().run({ type: "http", url, ...more });
}
const coded = (coding: string) => ({ "content-encoding": coding });
const typed = (type: string) => ({ "content-type": type });
const JSON_TEXT = '{"ok":"да"}';
const CP1251 = Buffer.from([0xe4, 0xe0]);

test.each([
  ["gzip", gzipSync(JSON_TEXT)],
  ["deflate", deflateSync(JSON_TEXT)],
  ["Deflate", deflateRawSync(JSON_TEXT)],
  ["br", brotliCompressSync(JSON_TEXT)],
  ["gzip, br", brotliCompressSync(gzipSync(JSON_TEXT))],
  ["UTF-8", JSON_TEXT],
])("Content-Encoding: %s is decoded", async (coding, body) => {
  expect(await answered(body, coded(coding))).toMatchObject({ status: "success", result: { body: { ok: "да" } } });
});

test.each([
  ["text/plain; charset=windows-1251", CP1251, "да"],
  ['text/plain;Charset="KOI8-R"', Buffer.from([0xc4, 0xc1]), "да"],
  ["text/plain; charset=windows-1252", Buffer.from([0x80, 0xe9]), "€é"],
  ["text/plain; charset=ISO-8859-1", Buffer.from("да"), "да"],
  ["text/plain", Buffer.from("\uFEFFда", "utf16le"), "да"],
  ["text/xml", Buffer.concat([Buffer.from("<?xml version='1.0' encoding='cp1251'?>"), CP1251]), "?>да"],
  ["text/html", Buffer.concat([Buffer.from("<html><meta charset=cp1251>"), CP1251]), ">да"],
])("%s is read in its charset", async (type, body, end) => {
  const outcome = await answered(body, typed(type), { expect: `response.text.endsWith("${end}")` });
  expect(outcome).toMatchObject({ status: "success" });
});

test("a body that can't be decoded is no success, and a failure keeps its class", async () => {
  const cutShort = gzipSync(JSON_TEXT).subarray(0, 15);
  expect(await answered(cutShort, coded("gzip"))).toMatchObject(failure("unknown", "Content-Encoding is gzip"));
  expect(await answered("x", coded("zstd"))).toMatchObject(failure("unknown", "zstd"));
  expect(await answered(CP1251, typed("text/plain; charset=x-own"))).toMatchObject(failure("unknown", "x-own"));
  expect(await answered("x", coded("gzip"), {}, 503)).toMatchObject(failure("transient", "503"));
  expect(await answered("", coded("gzip"), { method: "HEAD" })).toMatchObject({ status: "success" });
});

test("unpacking stops at the limit, and expect judges no body by its beginning", async () => {
  for (const body of [Buffer.alloc(20_000_000, "a"), randomBytes(1_200_000)])
    expect(await answered(gzipSync(body), coded("gzip"), { expect: "response.status == 200" })).toMatchObject({
      status: "success",
      result: { truncated: true },
    });
  const outcome = await answered(`${"a".repeat(2 ** 20)}ERROR`, {}, { expect: "!response.text.contains('ERROR')" });
  expect(outcome).toMatchObject(failure("unknown", "1 MiB"));
});

test("informational answers are passed over", async () => {
  const { url, requests } = await startHttp((response) => {
    response.writeContinue();
    response.writeEarlyHints({ link: "</a>; rel=preload" });
    response.end("done");
  });
  expect(await setup().run({ type: "http", url })).toMatchObject({ status: "success", result: { body: "done" } });
  expect(requests).toHaveLength(1);
});

test("a request is sent in the charset that it names", async () => {
  const type = "text/plain; charset=windows-1251";
  expect(encodeBody("да", type)).toEqual(CP1251);
  const { url, requests } = await startHttp();
  const send = (body: string) => setup().run({ type: "http", url, body, headers: typed(type) });
  expect(await send("東")).toMatchObject(failure("permanent", "windows-1251"));
  await send("да");
  expect(requests).toMatchObject([{ headers: { "content-length": "2" } }]);
});

test.each(["", " ", "whsec_", "whsec_=", "whsec_пароль"])("nothing is signed with the key %j", async (KEY) => {
  const { url, requests } = await startHttp();
  setEnv({ TICKWELL_SECRET_KEY: KEY });
  const outcome = await setup().run({ type: "http", url, signing_secret: "${{ secrets.KEY }}" });
  expect([outcome, requests]).toMatchObject([failure("permanent", "signing_secret"), []]);
});

test.each(ENGINES)("a null body survives a replacement and an edit of another field (%s)", async (engine) => {
  const s = await openScheduler(engine);
  const script = { type: "http", url: "http://127.0.0.1/", body: null } as const;
  await s.scripts.create({ id: "a", ...script });
  expect((await s.scripts.update("a", { ...script, title: null }, { replace: true })).definition).toEqual(script);
  expect((await s.scripts.update("a", { title: "A" })).definition).toEqual({ ...script, title: "A" });
  expect((await s.scripts.update("a", { body: null })).definition).not.toHaveProperty("body");
});
