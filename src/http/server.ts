// This folder serves the API and the console. routes/ maps each request to an operation of the service layer, and
// gate.ts finds out who is calling.

import { type AddressInfo, isIP } from "node:net";
import cookies from "@fastify/cookie";
import fastify, { type FastifyInstance, type FastifyRequest } from "fastify";
import { publicUrl } from "../engine/cluster/cluster.ts";
import { text } from "../language/text.ts";
import { invalidField, type TickwellError, unavailable } from "../model/errors.ts";
import { readJson, writeJson } from "../model/json.ts";
import { ownFile } from "../packages/own-files.ts";
import { setupToken } from "../service/access/users.ts";
import { startMetrics } from "../service/cluster/metrics.ts";
import type { Services } from "../service/context.ts";
import { mountAgents } from "./agents.ts";
import { serveConsole } from "./console.ts";
import { basePath, Gate } from "./gate.ts";
import { mount } from "./mount.ts";
import { openApi } from "./openapi.ts";
import { servePings } from "./pings.ts";
import { HttpRefusal, sendProblem } from "./problems.ts";
import { ROUTES } from "./routes/index.ts";
import { Streams } from "./streams.ts";

const CLOSE_MS = 2000;

const HEADERS = {
  "content-security-policy":
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

export interface ServerOptions {
  host: string;
  port: number;
  /** Held in memory only. It acts as "admin", with every permission. */
  admin_token?: string;
  /** Where the built console is. Default: the package's own. */
  console_folder?: string;
}

export interface Server {
  url: string;
  /** The one-time link that creates the first admin; null once there is a user. */
  setupLink(): Promise<string | null>;
  close(): Promise<void>;
}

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

async function build(services: Services, streams: Streams, options: ServerOptions): Promise<FastifyInstance> {
  const base = basePath(services.cluster);
  const app = fastify({
    bodyLimit: 2 ** 20,
    requestTimeout: 120_000,
    trustProxy: trustedProxies(services.cluster.settings.trust_proxy),
    // Node's limit on a request's head bounds a path already; the operations refuse a long name in their own words.
    routerOptions: { maxParamLength: 2 ** 16, ignoreTrailingSlash: true },
    // A proxy may strip the sub-path or leave it on.
    rewriteUrl: ({ url = "/" }) =>
      base && url.startsWith(base) && /^([/?]|$)/.test(url.slice(base.length))
        ? url.slice(base.length).replace(/^\/?/, "/")
        : url,
    frameworkErrors: (error, request, reply) => sendProblem(services, error, request, reply),
    return503OnClosing: false,
  });
  app.setErrorHandler((error, request, reply) => sendProblem(services, error, request, reply));
  app.setReplySerializer((payload) => writeJson(payload));
  app.removeAllContentTypeParsers();
  app.addContentTypeParser("*", { parseAs: "buffer" }, parseBody);
  app.addHook("onRequest", async (_, reply) => void reply.headers(HEADERS));
  app.decorateRequest("caller", null);
  await app.register(cookies);

  const gate = new Gate(services, options.admin_token);
  for (const route of ROUTES) mount(app, gate, streams, route);
  mountAgents(app, services);
  for (const [path, version] of [
    ["/api/openapi.json", "v1"],
    ["/api/v2/openapi.json", "v2"],
  ] as const) {
    let described: object | undefined;
    app.get(path, async () => (described ??= openApi(ROUTES, version, base)));
  }
  await servePings(app, services.cluster);
  await serveConsole(app, services.cluster, options.console_folder ?? ownFile("console"));
  return app;
}

function cannotListen({ host, port }: ServerOptions, { code, message }: NodeJS.ErrnoException): TickwellError {
  if (code !== "EADDRINUSE")
    return unavailable(
      "cannot_listen",
      text(
        `Can't listen on ${host}, port ${port}: ${message}`,
        `Не удалось открыть порт ${port} на ${host}: ${message}`,
      ),
    );
  return unavailable(
    "port_busy",
    text(
      `Port ${port} on ${host} is already in use. Stop what uses it, or choose another port.`,
      `Порт ${port} на ${host} уже занят. Освободите его или выберите другой.`,
    ),
  );
}

/** Serves the API and the console, and sets `cluster.address`. */
export async function listen(services: Services, options: ServerOptions): Promise<Server> {
  startMetrics(services.cluster);
  const streams = new Streams();
  const app = await build(services, streams, options);
  await app.ready();
  await app.listen({ host: options.host, port: options.port }).catch((error) => {
    throw cannotListen(options, error);
  });
  const host = ["0.0.0.0", "::"].includes(options.host) ? "127.0.0.1" : options.host;
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${(app.server.address() as AddressInfo).port}`;
  services.cluster.address = url;
  return {
    url,
    async setupLink() {
      const token = await setupToken(services.cluster);
      return token && `${publicUrl(services.cluster)}/setup#${token}`;
    },
    async close() {
      streams.endAll();
      const impatience = setTimeout(() => app.server.closeAllConnections(), CLOSE_MS);
      await app.close();
      clearTimeout(impatience);
    },
  };
}
