import { readFileSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { createSecureContext } from "node:tls";
import { LRUCache } from "lru-cache";
import { type Dispatcher, EnvHttpProxyAgent } from "undici";
import type { HttpRequest } from "./http-request.ts";
import { messageOf, Refusal } from "./outcomes.ts";
import { MAX_RAW_BYTES } from "./runner/protocol.ts";

export interface HttpResponse {
  status: number;
  /** Names in lower case. */
  headers: Record<string, string>;
  text: string;
  /** The body went on past `MAX_RAW_BYTES`, and the rest was not read. */
  truncated: boolean;
}

/** `sent` is false when the request can't have arrived. */
export type Exchange = { response: HttpResponse } | { error: unknown; sent: boolean };

const MAX_AGENTS = 50;
const agents = new LRUCache<string, Dispatcher>({ max: MAX_AGENTS });

/** Connections are kept for each set of certificates and proxies. Idle ones keep no program from ending. */
export function agentFor(tls: Record<string, string>): Dispatcher {
  try {
    const pems = Object.entries(tls).map(([name, pem]) => [
      name,
      pem.includes("-----") ? pem : readFileSync(pem, "utf8"),
    ]);
    const { http_proxy, HTTP_PROXY, https_proxy, HTTPS_PROXY } = process.env;
    const key = JSON.stringify([pems, http_proxy, HTTP_PROXY, https_proxy, HTTPS_PROXY]);
    const known = agents.get(key);
    if (known) return known;

    const connect = pems.length > 0 ? { secureContext: createSecureContext(Object.fromEntries(pems)) } : undefined;
    // Plain HTTP goes to a proxy as it is: most proxies allow CONNECT to port 443 only.
    const agent = new EnvHttpProxyAgent({ connect, proxyTunnel: false, headersTimeout: 0, bodyTimeout: 0 });
    agents.set(key, agent);
    return agent;
  } catch (error) {
    throw new Refusal(`The tls or proxy settings can't be used: ${messageOf(error)}`);
  }
}

/** Never rejects. Redirects are not followed. */
export function exchange(agent: Dispatcher, request: HttpRequest, signal: AbortSignal): Promise<Exchange> {
  return new Promise((resolve) => {
    const { url, method, headers, body } = request;
    const response: HttpResponse = { status: 0, headers: {}, text: "", truncated: false };
    const decoder = new StringDecoder();
    let room = MAX_RAW_BYTES;
    let started: Dispatcher.DispatchController | undefined;

    const fail = (error: unknown): void => resolve({ error, sent: started !== undefined });
    const abort = (): void => {
      fail(signal.reason);
      started?.abort(signal.reason);
    };
    if (signal.aborted) return abort();
    signal.addEventListener("abort", abort);
    agent.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method, headers: Object.fromEntries(headers), body },
      {
        onRequestStart(controller) {
          started = controller;
          // Stopped while it was connecting: nothing must go out now.
          if (signal.aborted) abort();
        },
        onResponseStart(_, status, received) {
          response.status = status;
          response.headers = Object.fromEntries(Object.entries(received).map(([name, value]) => [name, String(value)]));
        },
        onResponseData(controller, chunk) {
          response.text += decoder.write(chunk.subarray(0, room));
          room -= chunk.length;
          if (room >= 0) return;
          resolve({ response: { ...response, truncated: true } });
          controller.abort(new Error("The response is too long."));
        },
        onResponseEnd: () => resolve({ response }),
        onResponseError: (_, error) => fail(error),
      },
    );
  });
}
