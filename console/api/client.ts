import type { Problem } from "../../src/model/views/server.ts";
import { common } from "../i18n/common.ts";
import { language } from "../i18n/language.ts";

/** A refusal, in the server's words. Status 0 means that nothing answered. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: string | undefined;
  readonly errors: Problem["errors"];
  readonly setup_pending: boolean;

  constructor(
    status: number,
    { code, detail = common("unreachable"), errors = [], setup_pending = false }: Partial<Problem> = {},
  ) {
    super(detail);
    this.status = status;
    this.code = code;
    this.errors = errors;
    this.setup_pending = setup_pending;
  }
}

export const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ApiError && error.status === status;

export type Query = Record<string, string | number | undefined>;

export function apiUrl(path: string, query: Query = {}): string {
  const url = new URL(`api/v1/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query))
    if (value !== undefined && value !== "") url.searchParams.set(name, String(value));
  return url.href;
}

/** The path of a thing whose name a person chose. */
export const pathOf = (collection: string, name: string | number): string =>
  `${collection}/${encodeURIComponent(name)}`;

let ahead_ms = 0;

/** By the server's clock, so that "in 5 s" is true on a computer whose own is wrong. */
export const serverNow = (): number => Date.now() + ahead_ms;

export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const headers = { "accept-language": language, ...init.headers };
  const response = await fetch(url, { ...init, headers }).catch(() => {
    throw new ApiError(0);
  });
  const gap = Date.parse(response.headers.get("date") ?? "") - Date.now();
  // The header has whole seconds and took a while to come, so a small gap means nothing.
  ahead_ms = Math.abs(gap) > 5000 ? gap : 0;
  if (response.ok) return response;
  // A proxy in front of a server that is down answers with a page of its own.
  throw new ApiError(response.status, await response.json().catch(() => undefined));
}

export const get = async <T>(path: string, query?: Query): Promise<T> => (await request(apiUrl(path, query))).json();

export async function send<T>(method: "POST" | "PUT" | "PATCH" | "DELETE", path: string, body?: unknown): Promise<T> {
  const content =
    body === undefined ? {} : { headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await request(apiUrl(path), { method, ...content });
  return response.status === 204 ? (undefined as T) : response.json();
}

export const post = <T>(path: string, body: unknown = {}): Promise<T> => send("POST", path, body);
