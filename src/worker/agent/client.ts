import http from "node:http";
import https from "node:https";
import { withDeadline } from "../../executors/call.ts";
import { exchange, type HttpResponse, routeTo, type Transport } from "../../executors/http/client.ts";
import { messageOf } from "../../executors/outcomes.ts";
import { type Language, type Text, text } from "../../language/text.ts";
import { type TickwellError, unavailable } from "../../model/errors.ts";
import { readJson, writeJson } from "../../model/json.ts";
import { type Answers, type Operation, PROTOCOL, PROTOCOL_HEADER, type RequestOf } from "./protocol.ts";

const TIMEOUT_MS = 20_000;
const MAX_ANSWER_BYTES = 256 * 1024 * 1024;
/** Longer than the time between two heartbeats, which so share one connection. */
const KEPT = { keepAlive: true, timeout: 15_000 };
/** What a proxy says while the servers behind it are away or busy. */
const isPassing = (status: number): boolean => status >= 500 || status === 408 || status === 429;

export interface Address {
  url: URL;
  token: string;
  language: Language;
}

/** Makes an agent's requests, and tells a server that is away from one that will never take it. */
export class Client {
  /** Resolves when trying again can't help. */
  readonly refused: Promise<TickwellError>;
  private readonly address: Address;
  private readonly base: string;
  private readonly route: Transport;
  private refuse: (error: TickwellError) => void = () => {};
  /** Once Tickwell has answered at this address, any other answer is a proxy's passing trouble. */
  private met = false;

  constructor(address: Address) {
    const { url } = address;
    this.address = address;
    this.base = url.origin + url.pathname.replace(/(\/api\/v[12])?\/*$/, "");
    this.route = { ...routeTo(url, {}), agent: new https.Agent(KEPT), plain_agent: new http.Agent(KEPT) };
    this.refused = new Promise((resolve) => {
      this.refuse = resolve;
    });
  }

  async post<Name extends Operation>(
    name: Name,
    body: RequestOf<Name>,
    { ms = TIMEOUT_MS, signal }: { ms?: number; signal?: AbortSignal } = {},
  ): Promise<Answers[Name]> {
    const request = {
      url: new URL(`${this.base}/api/v1/agent/${name}`),
      method: "POST",
      headers: new Map([
        ["authorization", `Bearer ${this.address.token}`],
        ["content-type", "application/json"],
        ["accept-language", this.address.language],
        [PROTOCOL_HEADER, String(PROTOCOL)],
      ]),
      body: Buffer.from(writeJson(body)),
      max_answer_bytes: MAX_ANSWER_BYTES,
    };
    const response = await withDeadline(signal ? [signal] : [], ms, async (stop, expired) => {
      const exchanged = await exchange(this.route, request, stop);
      if ("response" in exchanged) return exchanged.response;
      throw this.away(expired() ? `no answer in ${Math.ceil(ms / 1000)} s` : messageOf(exchanged.error));
    });
    if (!response.headers[PROTOCOL_HEADER]) throw this.fromStranger(response);
    this.met = true;
    if (response.status === 200) return readJson(response.text);

    const { code, detail }: { code: string; detail: string } = readJson(response.text);
    if (response.status === 503) throw this.away(detail.replace(/\.$/, ""));
    if ([401, 403, 409, 426].includes(response.status)) throw this.giveUp(code, text(detail, detail));
    throw new Error(`The server refused the request "${name}": ${detail}`);
  }

  private fromStranger({ status, headers }: HttpResponse): Error {
    if (status === 413) return new Error("A proxy refused a request as too large. It must allow 1 MiB.");
    if (this.met || isPassing(status)) return this.away(`it answered ${status}`);
    const moved = headers.location?.replace(/\/api\/v1\/agent\/.*/, "");
    const [en, ru] = moved ? [` It redirects to ${moved}.`, ` Он перенаправляет на ${moved}.`] : ["", ""];
    return this.giveUp(
      "wrong_address",
      text(
        `${this.base} answered ${status}, and not as Tickwell 0.2 or later does.${en} Check TICKWELL_URL, with its sub-path.`,
        `${this.base} ответил ${status}, и это не Tickwell 0.2 или новее.${ru} Проверьте TICKWELL_URL, включая путь.`,
      ),
    );
  }

  private away(why: string): TickwellError {
    return unavailable(
      "server_unavailable",
      text(
        `Can't work with ${this.base}: ${why}. Still trying.`,
        `Нет связи с ${this.base}: ${why}. Попытки продолжаются.`,
      ),
    );
  }

  /** Makes the agent stop for good. The worker is given an outage, so that it drops no result while it stops. */
  private giveUp(code: string, message: Text): TickwellError {
    const error = unavailable(code, message);
    this.refuse(error);
    return error;
  }
}
