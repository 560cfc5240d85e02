// What Tickwell's own server and the handler for another program's have in common.

import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import cookies from "@fastify/cookie";
import fastify, { type FastifyInstance, type FastifyRequest } from "fastify";
import { text } from "../language/text.ts";
import { invalidField } from "../model/errors.ts";
import { readJson, writeJson } from "../model/json.ts";
import type { Services } from "../service/context.ts";
import { openApi } from "./openapi.ts";
import { HttpRefusal, sendProblem } from "./problems.ts";
import type { Route } from "./route.ts";

const HEADERS = {
  "content-security-policy":
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

/** Every body is JSON, whatever its Content-Type says: `curl -d` calls it a form. */
async function parseBody(_: FastifyRequest, body: Buffer): Promise<unknown> {
  try {
    return body.length === 0 ? undefined : readJson(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch (error) {
    const why = (error as Error).message.replace(/\p{Surrogate}/gu, "");
    throw new HttpRefusal(
      400,
      "bad_json",
      text(
        `The body must be JSON in UTF-8, such as {"name": "backup"}. ${why}`,
        `Тело запроса должно быть JSON в UTF-8, например {"name": "backup"}. ${why}`,
      ),
    );
  }
}

function trustedProxies(setting: boolean | string): boolean | string {
  const isKnown = (each: string): boolean =>
    ["loopback", "linklocal", "uniquelocal"].includes(each) || isIP(each.replace(/\/\d+$/, "")) !== 0;
  if (typeof setting === "boolean" || setting.split(",").every((each) => isKnown(each.trim()))) return setting;
  throw invalidField(
    "trust_proxy",
    text(
      `Expected true, or addresses such as "127.0.0.1, 10.0.0.0/8"; got "${setting}".`,
      `Ожидается true или адреса вида «127.0.0.1, 10.0.0.0/8»; получено «${setting}».`,
    ),
  );
}

function noCompiler(): never {
  throw new Error("A route can't have a schema of Fastify's.");
}

const without = (prefix: string, url: string): string =>
  prefix && url.startsWith(prefix) && /^([/?]|$)/.test(url.slice(prefix.length))
    ? url.slice(prefix.length).replace(/^\/?/, "/")
    : url;

/** An application with no routes yet. `prefixOf` gives the sub-path that a request's address may begin with. */
export async function newApp(
  services: Services,
  prefixOf: (request: IncomingMessage) => string,
): Promise<FastifyInstance> {
  const app = fastify({
    bodyLimit: 2 ** 20,
    requestTimeout: 120_000,
    trustProxy: trustedProxies(services.cluster.settings.trust_proxy),
    // Node's limit on a request's head bounds a path already; the operations refuse a long name in their own words.
    routerOptions: { maxParamLength: 2 ** 16, ignoreTrailingSlash: true },
    // A proxy may strip the sub-path or leave it on.
    rewriteUrl: (request) => without(prefixOf(request), request.url ?? "/"),
    frameworkErrors: (error, request, reply) => sendProblem(services, error, request, reply),
    return503OnClosing: false,
    // Routes are checked by zod. Without these, Fastify would load two large compilers of JSON Schema.
    schemaController: { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } },
  });
  app.setErrorHandler((error, request, reply) => sendProblem(services, error, request, reply));
  app.setReplySerializer((payload) => writeJson(payload));
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, parseBody);
  app.addHook("onRequest", async (_, reply) => void reply.headers(HEADERS));
  app.decorateRequest("caller", null);
  await app.register(cookies);
  return app;
}

export function serveOpenApi(app: FastifyInstance, routes: Route[], baseOf: (request: FastifyRequest) => string): void {
  for (const [path, version] of [
    ["/api/openapi.json", "v1"],
    ["/api/v2/openapi.json", "v2"],
  ] as const) {
    let last: { base: string; described: object } | undefined;
    app.get(path, async (request) => {
      const base = baseOf(request);
      if (last?.base !== base) last = { base, described: openApi(routes, version, base) };
      return last.described;
    });
  }
}
