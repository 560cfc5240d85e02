import { z } from "zod";
import { writeJson } from "../model/json.ts";
import { validate } from "../model/validate.ts";
import { once } from "../service/access/idempotency.ts";
import type { Context } from "../service/context.ts";
import type { Route, RouteCall } from "./route.ts";

const header = z.object({ "Idempotency-Key": z.string().min(1).max(255) });

/** Every POST of someone who is signed in takes an Idempotency-Key, so a new route has nothing to remember. */
export const takesKey = ({ method, permission, produces }: Route): boolean =>
  method === "POST" && permission !== "none" && !produces;

/** Gives the body as text, because a repeat gets the very same bytes. */
export async function answerOnce(
  context: Context,
  { request, reply, gate, body }: RouteCall,
  operation: (context: Context) => Promise<unknown>,
): Promise<string | undefined> {
  const { headers, url } = request;
  const key = validate(header, { "Idempotency-Key": headers["idempotency-key"] })["Idempotency-Key"];
  const serialize = (value: unknown): string => (value === undefined ? "" : String(writeJson(value)));
  const keyed = { key, credential: gate.credential(request), content: serialize([url, headers["x-id-format"], body]) };
  const { answer, replayed } = await once(context, keyed, (recording) => operation(recording).then(serialize));
  if (replayed) reply.header("idempotent-replayed", "true");
  if (answer) reply.type("application/json; charset=utf-8");
  return answer || undefined;
}
