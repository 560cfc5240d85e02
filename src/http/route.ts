import type { FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import type { Permission } from "../model/access/access.ts";
import type { Caller } from "../service/access/sessions.ts";
import type { Context } from "../service/context.ts";
import type { Gate } from "./gate.ts";

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
type NamesIn<P> = P extends `${string}{${infer Name}}${infer Rest}` ? Name | NamesIn<Rest> : never;

/** What a request brings. The types are the schemas', but nothing is checked yet: the operation does that. */
export interface RouteCall<Names extends string = string, Query = unknown, Body = unknown> {
  path: Record<Names, string>;
  query: Query;
  /** An absent body is `{}`. */
  body: Body;
  caller: Caller;
  /** Aborts when the client leaves, the server closes, or a stream's reader loses access. */
  signal: AbortSignal;
  gate: Gate;
  request: FastifyRequest;
  reply: FastifyReply;
}

interface Description {
  summary: string;
  /** What the operation itself asks for, whatever the input. A test holds every route to it. */
  permission: Permission | "signed_in" | "none";
  /** Of success. Default 200, or 204 when there is neither `response` nor `produces`. */
  status?: number;
  /** The JSON that it answers with. Its `scheduleId` and `runId` parts become UUIDs in v2. */
  response?: z.ZodType;
  /** The media type, when `call` gives text, or pieces of text to stream. */
  produces?: string;
  /** It lies at the root, not under /api/v1 and /api/v2. */
  root?: boolean;
  /** In bytes. Default 1 MiB. */
  body_limit?: number;
}

export interface Route extends Description {
  method: Method;
  path: string;
  query?: z.ZodType;
  body?: z.ZodType;
  call(context: Context, call: RouteCall): unknown;
}

/** One line of the API, such as `route("POST /schedules/{schedule}/pause", { … })`. */
export function route<P extends string, Q extends z.ZodType, B extends z.ZodType>(
  line: `${Method} ${P}`,
  definition: Description & {
    query?: Q;
    body?: B;
    call(context: Context, call: RouteCall<NamesIn<P>, z.input<Q>, z.input<B>>): unknown;
  },
): Route {
  const [method, path] = line.split(" ") as [Method, string];
  return { ...definition, method, path };
}

export const statusOf = ({ status, response, produces }: Route): number => status ?? (response || produces ? 200 : 204);
