import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { text as readAll } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { readJson, writeJson } from "../model/json.ts";
import type { List } from "../model/views/common.ts";
import type { ScheduleSnapshot } from "../model/views/schedules.ts";
import { findLocalServer, localServers, standsIn } from "../server/local-servers.ts";
import { badUsage, CliError, fieldLines } from "./error.ts";
import { language, say } from "./language.ts";
import { remark, warn } from "./terminal/terminal.ts";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
export type Query = Record<string, string | number | boolean | null | undefined>;

const PAGE = 1000;
const ANSWER_MS = 120_000;
const REPEAT_AFTER_MS = [200, 1000, 3000];

/** The request may have been carried out, though no answer from Tickwell says so. */
export class InDoubt extends CliError {}

/** The server refused what it was sent, field by field. */
export class Refused extends CliError {}

interface Server {
  url: string;
  token: string;
  /** It answers only because this folder's server is down. */
  stands_in?: boolean;
}
let chosen: Server | undefined;

/** Chosen once: a command that began with one server must not finish with another. */
function server(): Server {
  chosen ??= chooseServer();
  return chosen;
}

/** The local token is only ever paired with the address that was stored beside it. */
function chooseServer(): Server {
  const { TICKWELL_URL: url, TICKWELL_TOKEN: given } = process.env;
  const token = given?.trim();
  if (token && !/^[!-~]+$/.test(token))
    throw badUsage(say("TICKWELL_TOKEN holds characters that no token has.", "В TICKWELL_TOKEN недопустимые символы."));
  if (!url) {
    const local = findLocalServer();
    const stands_in = local !== null && standsIn(local);
    if (stands_in)
      warn(
        say(
          `This folder's server is not running. Using the one at ${local.url} (${local.data_dir}).`,
          `Сервер этой папки не запущен. Используется сервер ${local.url} (${local.data_dir}).`,
        ),
      );
    else if (local && localServers().length > 1)
      remark(say(`Using the server at ${local.url} (${local.data_dir}).`, `Сервер: ${local.url} (${local.data_dir}).`));
    if (local) return { url: local.url, token: token || local.token, stands_in };
    throw new CliError(
      say(
        "No server is running for this user.\nStart one with `tickwell serve`, or set TICKWELL_URL and TICKWELL_TOKEN.",
        "У этого пользователя нет запущенного сервера.\nЗапустите `tickwell serve` или задайте TICKWELL_URL и TICKWELL_TOKEN.",
      ),
    );
  }
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw badUsage(
      say(
        `TICKWELL_URL: expected an address such as https://jobs.example.com, got "${url}".`,
        `TICKWELL_URL: ожидается адрес вида https://jobs.example.com, получено «${url}».`,
      ),
    );
  if (token) return { url: url.replace(/(\/api\/v\d)?\/*$/, ""), token };
  throw badUsage(
    say(
      "TICKWELL_URL needs TICKWELL_TOKEN as well. Make one with `tickwell token create`, or in the console.",
      "Вместе с TICKWELL_URL нужен TICKWELL_TOKEN. Создайте его командой `tickwell token create` или в консоли.",
    ),
  );
}

/** A successful response, not yet read. Not `fetch`: that is slow to load, and gives up on a log that stays silent. */
export async function send(
  method: Method,
  path: string,
  query: Query = {},
  body?: object,
  key?: string,
): Promise<IncomingMessage> {
  const { url, token, stands_in } = server();
  // The same key on another server may well be production's.
  if (stands_in && method !== "GET")
    throw new CliError(
      say(
        "Nothing was done, since that may be the wrong server.\nStart this folder's server, or run the command in the other one's folder.",
        "Ничего не сделано: возможно, это не тот сервер.\nЗапустите сервер этой папки или выполните команду в папке другого сервера.",
      ),
    );
  const address = new URL(`${url}/api/v1${path}`);
  for (const [name, value] of Object.entries(query)) if (value != null) address.searchParams.set(name, String(value));
  const { request } = await (address.protocol === "https:" ? import("node:https") : import("node:http"));
  const headers = {
    authorization: `Bearer ${token}`,
    "accept-language": language(),
    ...(key && { "idempotency-key": key }),
    ...(body && { "content-type": "application/json" }),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = request(address, { method, headers, timeout: query.follow ? 0 : ANSWER_MS }, resolve);
    sent.on("timeout", () => sent.destroy(new Error("ETIMEDOUT")));
    sent.on("error", (error) => reject(unreachable(error))).end(body && writeJson(body));
  });
  if (Number(response.statusCode) < 300) return response;
  const problem = await jsonOf<{ code?: string; detail?: string; errors?: { field: string; message: string }[] }>(
    response,
  );
  const fields = response.statusCode === 422 ? fieldLines(problem?.errors ?? []) : "";
  if (fields) throw new Refused(fields, 2);
  throw problem?.detail ? Object.assign(new CliError(problem.detail), { code: problem.code }) : stranger(response);
}

export const serverUrl = (): string => new URL(server().url).origin;

export function unreachable(error: NodeJS.ErrnoException): CliError {
  const [{ origin }, cause] = [new URL(server().url), error.code ?? error.message];
  const neverSent = ["connect", "getaddrinfo"].includes(error.syscall ?? "") || cause === "ECONNREFUSED";
  return new (neverSent ? CliError : InDoubt)(
    say(
      `No answer from ${origin} (${cause}).\nIf no server is running there, start one with \`tickwell serve\`.`,
      `Нет ответа от ${origin} (${cause}).\nЕсли сервер не запущен, запустите его: \`tickwell serve\`.`,
    ),
  );
}

function stranger({ statusCode, headers: { location } }: IncomingMessage): CliError {
  const [{ origin }, status] = [new URL(server().url), `HTTP ${statusCode}${location ? ` → ${location}` : ""}`];
  return new (statusCode === 502 || statusCode === 504 ? InDoubt : CliError)(
    say(
      `The answer from ${origin} is not Tickwell's (${status}).`,
      `По адресу ${origin} отвечает не Tickwell (${status}).`,
    ),
  );
}

export const textOf = (response: IncomingMessage): Promise<string> =>
  readAll(response).catch((error) => Promise.reject(unreachable(error)));

async function jsonOf<T>(response: IncomingMessage): Promise<T | null> {
  const content = await textOf(response);
  if (response.statusCode === 204) return null;
  try {
    return readJson(content);
  } catch {
    throw stranger(response);
  }
}

export const get = async <T>(path: string, query?: Query): Promise<T> =>
  (await jsonOf(await send("GET", path, query))) as T;

/** A POST whose answer is lost is sent again. Its Idempotency-Key keeps it from being carried out twice. */
export async function call<T>(method: Method, path: string, body?: object): Promise<T> {
  const key = method === "POST" ? randomUUID() : undefined;
  const attempt = async (): Promise<T> => (await jsonOf(await send(method, path, {}, body, key))) as T;
  for (const wait_ms of key ? REPEAT_AFTER_MS : []) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof InDoubt)) throw error;
      await sleep(wait_ms);
      // A 0.1 server ignores the key, and would do the work again.
      const { version } = await get<{ version: string }>("/session");
      if (version.startsWith("0.1.")) throw error;
    }
  }
  return attempt();
}

/** Follows the cursors until it has `most` items, or all. */
export async function list<T>(path: string, query: Query = {}, most = Number.POSITIVE_INFINITY): Promise<List<T>> {
  const items: T[] = [];
  let cursor: string | null = null;
  do {
    const page: List<T> = await get(path, { ...query, cursor, limit: Math.min(PAGE, most - items.length) });
    items.push(...page.items);
    cursor = page.next_cursor;
  } while (cursor && items.length < most);
  return { items, next_cursor: cursor };
}

export function pathOf(collection: string, name: string | number): string {
  // These would name the collection itself, or its parent.
  if (/^\.{0,2}$/.test(String(name))) throw badUsage(say(`"${name}" is not a name.`, `«${name}» — не имя.`));
  return `/${collection}/${encodeURIComponent(name)}`;
}

export const getSchedule = (name: string | number): Promise<ScheduleSnapshot> => get(pathOf("schedules", name));

/** A number or a UUID is a run. Anything else is a schedule's key. */
export const isRunName = (name: string): boolean => /^(#?\d+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i.test(name);
