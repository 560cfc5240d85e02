import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Scheduler } from "../../src/index.ts";

/** Worded or worked out at each reading, so a later version may give them differently. */
const NOT_STORED = new Set(["description", "warnings", "preview", "script"]);

/** All that was stored, as the library shows it. */
export async function contentsOf(s: Scheduler) {
  const page = { limit: 1000 };
  const each = async (list, get) => Promise.all((await list).items.map(({ id }) => get(id)));
  const schedule = async (id: number) => ({
    ...(await s.schedules.get(id)),
    events: (await s.schedules.events(id, page)).items.map((event) => ({ ...event, message: undefined })),
  });
  const run = async (id: number) => ({
    ...(await s.runs.get(id)),
    log: await text(Readable.from(await s.runs.log(id))),
    files: (await s.runs.files(id)).items,
  });
  const contents = {
    schedules: await each(s.schedules.list({ ...page, sort: "id" }), schedule),
    deleted: await each(s.schedules.list({ ...page, sort: "id", state: "deleted" }), schedule),
    runs: await each(s.runs.list(page), run),
    scripts: await Promise.all(["greet", "month-end", "sync"].map((id) => s.scripts.get(id))),
    changes: (await s.changes.list(page)).items,
    users: (await s.users.list()).items,
    role: await s.roles.get("deployer"),
    tokens: (await s.tokens.list()).items,
    alerts: (await s.alerts.list()).items,
    teams: (await s.teams.list()).items,
    secrets: (await s.secrets.list()).items,
    calendars: (await s.calendars.list()).items,
    freezes: (await s.freezes.list()).items,
    breakers: (await s.breakers.list()).items,
  };
  return JSON.parse(JSON.stringify(contents, (key, value) => (NOT_STORED.has(key) ? undefined : value)));
}

/** What the program that owns the database brings to it. */
export const OPTIONS = {
  instance_id: "one",
  lease_seconds: 300,
  connections: { shop: ":memory:" },
  secrets_key: "the-key-of-the-secrets-in-the-fixture",
};
export const USER = { name: "operator", password: "a password for the fixture" };
