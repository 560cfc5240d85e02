import { onTestFinished } from "vitest";
import { listen } from "../../src/http/server.ts";
import type { TestSchedulerOptions } from "../../src/library/test-scheduler.ts";
import type { Permission } from "../../src/model/access/access.ts";
import type { Engine } from "./databases.ts";
import { openScheduler } from "./scheduler.ts";

export const ADMIN_TOKEN = "the-admin-token";

/** Takes a line such as "GET /schedules", under /api/v1 unless the path begins with "//". A text body goes as it is. */
export function client(url: string, common: Record<string, string> = {}) {
  const open = (line: string, body?: unknown, headers: Record<string, string> = {}) => {
    const [, method, path = ""] = /^(\w+) (.*)$/s.exec(line) ?? [];
    return fetch(url + (path.startsWith("//") ? path.slice(1) : `/api/v1${path}`), {
      method,
      headers: { ...(body === undefined ? {} : { "content-type": "application/json" }), ...common, ...headers },
      body: typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body),
    });
  };
  const send = async (...request: Parameters<typeof open>) => {
    const response = await open(...request);
    const text = await response.text();
    const { status, headers } = response;
    return { status, headers, body: text && headers.get("content-type")?.includes("json") ? JSON.parse(text) : text };
  };
  /** The body of an answer that must be a success. */
  const ok = async (...request: Parameters<typeof open>) => {
    const { status, body } = await send(...request);
    if (status >= 300) throw new Error(`${request[0]}: ${status} ${JSON.stringify(body)}`);
    return body;
  };
  /** As "200", "409 last_admin" or "422 cron". */
  const outcome = async (...request: Parameters<typeof open>) => {
    const { status, body } = await send(...request);
    const why = status === 422 ? body.errors.map((error: { field: string }) => error.field).join() : body.code;
    return `${status} ${why ?? ""}`.trim();
  };
  return { open, send, ok, outcome };
}
export type Client = ReturnType<typeof client>;

type Scheduler = Awaited<ReturnType<typeof openScheduler>>;

/** Serves a scheduler on a free port until the test ends. Its requests are the admin token's. */
export async function serve(scheduler: Scheduler, console_folder?: string, admin_token = ADMIN_TOKEN) {
  const server = await listen(scheduler.engine, {
    host: "127.0.0.1",
    port: 0,
    admin_token,
    console_folder,
  });
  onTestFinished(() => server.close());
  const bearing = (token: string) => client(server.url, { authorization: `Bearer ${token}` });
  return {
    ...server,
    ...bearing(admin_token),
    scheduler,
    bearing,
    stranger: client(server.url),
    /** A client with a new token that has just these permissions. */
    holding: async (...permissions: Permission[]) =>
      bearing((await scheduler.tokens.create({ name: "test", permissions })).token),
  };
}

/** A started scheduler on a moved clock, with its API and the script "job", which logs and returns its params. */
export async function openApi(kind: Engine, options: TestSchedulerOptions = {}) {
  const scheduler = await openScheduler(kind, options);
  scheduler.script("job", ({ params, log }) => {
    log("working");
    if (params.fail) throw new Error("asked to fail");
    return params;
  });
  await scheduler.start();
  return serve(scheduler);
}

/** The API of another instance on the same database. SQLite has only the one. */
export const peerOf = async ({ scheduler }: { scheduler: Scheduler }) =>
  serve(
    scheduler.engine.cluster.store.dialect.engine === "sqlite"
      ? scheduler
      : await scheduler.another({ instance_id: "b" }),
  );

/** What a response has sent so far, and whether it is over. */
export function reading(response: Response) {
  const seen = { text: "", state: "open" };
  (async () => {
    for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) seen.text += piece;
  })().then(
    () => Object.assign(seen, { state: "ended" }),
    () => Object.assign(seen, { state: "broken" }),
  );
  return seen;
}
