import { PermanentError, TransientError } from "../../src/index.ts";
import { PERMISSIONS, type Permission } from "../../src/model/access/access.ts";
import type { Engine } from "../support/databases.ts";
import { client, serve } from "../support/http-api.ts";
import { openScheduler } from "../support/scheduler.ts";

const PASSWORD = "long enough";

/** A server with the teams "billing" and "sales". It is not started. Its scripts are shared, except for "private". */
export async function openCompany(kind: Engine) {
  const scheduler = await openScheduler(kind, { secrets_key: "k".repeat(32) });
  const api = await serve(scheduler);
  for (const name of ["billing", "sales"]) await scheduler.teams.create({ name });
  scheduler.script("private", () => {});
  scheduler.script("job", { shared: true, run: ({ params }) => params });
  scheduler.script("fail", { shared: true, run: () => Promise.reject(new PermanentError("No.")) });
  scheduler.script("call", {
    shared: true,
    breaker: { key: "crm", failures: 1, cooldown_seconds: 3600 },
    run: ({ params }) => params.fine ?? Promise.reject(new TransientError("Away.")),
  });
  let users = 0;
  return {
    ...api,
    tokenOf: async (team: string, permissions: readonly Permission[] = PERMISSIONS) =>
      api.bearing((await scheduler.tokens.create({ name: team, team, permissions: [...permissions] })).token),
    /** A new user with these roles in teams, and none everywhere. The first is called "user-1". */
    async signedIn(teams: Record<string, string>) {
      const credentials = { name: `user-${++users}`, password: PASSWORD };
      await scheduler.users.create({ ...credentials, teams });
      const [cookie] = (await api.stranger.send("POST /session", credentials)).headers.getSetCookie();
      return client(api.url, { cookie: cookie.replace(/;.*/, "") });
    },
  };
}
