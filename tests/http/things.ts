import { sql } from "kysely";
import { pack } from "../../src/model/runs/packing.ts";
import { insertUser } from "../../src/store/access/accounts.ts";
import { insertLease } from "../../src/store/cluster/leases.ts";
import { writeOutput } from "../../src/store/output/write.ts";
import type { Opened } from "../support/scheduler.ts";

/** Makes real things for requests to act on, in `team` if there is one. Each call makes a new one, and gives what names it in a path. */
export function thingsOn(s: Opened, team?: string, made = 0) {
  const { store } = s.cluster;
  const name = () => `${team ?? "thing"}-${++made}`;
  const make = {
    name,
    /** What a body needs to say whose new thing this is, and what it is called. */
    named: (field = "name") => ({ [field]: name(), ...(team && { team }) }),
    member: () => ({ name: name(), role: team ? null : "viewer", teams: team ? { [team]: "viewer" } : {} }),
    file: () => `${team ? `team: ${team}\n` : ""}schedules:\n  ${name()}: { cron: "@daily", command: "true" }\n`,
    script: async () => (await s.scripts.create({ ...make.named("id"), type: "http", url: "http://127.0.0.1:1/" })).id,
    schedule: async () =>
      (await s.schedules.create({ ...make.named("key"), cron: "@daily", script_id: await make.script() })).key,
    externalJob: async () => (await s.schedules.create({ ...make.named("key"), cron: "@daily", external: true })).key,
    webhook: async () =>
      (await s.schedules.create({ ...make.named("key"), kind: "webhook", script_id: await make.script() })).key,
    async missedSchedule() {
      const { id, key } = await s.schedules.get(await make.schedule());
      await store.insertMany("misses", [
        { schedule_id: id, due_at: 1000, last_due_at: 1000, count: 1, reason: "late" },
      ]);
      return key;
    },
    deletedSchedule: async () => (await s.schedules.delete(await make.schedule())).id,
    async scheduleOfFile() {
      const key = await make.schedule();
      await store.run(store.q.updateTable("schedules").set({ owner: "files" }).where("key", "=", key));
      return key;
    },
    calendar: async () => (await s.calendars.create(make.named("id"))).id,
    freezing: () => ({ ...make.named(), from: "2099-01-01T00:00:00Z", to: "2099-01-02T00:00:00Z" }),
    freeze: async () => (await s.freezes.create(make.freezing())).name,
    run: async () => (await s.schedules.run(await make.schedule())).id,
    async askingRun() {
      const { key } = await s.schedules.update(await make.schedule(), { approval: true });
      const { id } = await s.schedules.run(key);
      // The library has made the tests' tokens, so it must not be the one who asks.
      const detail = sql<string>`replace(detail, '"library"', '"someone"')`;
      await store.run(store.q.updateTable("live_runs").set({ detail }).where("id", "=", id));
      return id;
    },
    endedRun: async () => (await s.runs.cancel(await make.run())).id,
    async failedRun() {
      const id = await make.endedRun();
      await store.run(store.q.updateTable("runs").set({ status: "error" }).where("id", "=", id));
      return id;
    },
    async runWithFile() {
      const run_id = await make.endedRun();
      const files = [{ name: "made.txt", total: 2, position: 0, size: 2, packed: pack("{}"), secret: 0 }];
      await store.transaction((tx) => writeOutput(tx, { run_id, attempt: 0, started_at: 1, chunks: [], files }));
      return run_id;
    },
    rule: async () => (await s.alerts.create({ on: ["failed"], run: await make.script() })).id,
    // Straight into the store, because hashing a password is slow on purpose.
    user: async () => (await store.transaction((tx) => insertUser(tx, { ...make.member(), password_hash: "" }))).name,
    ownTeam: async () => team ?? (await make.team()),
    team: async () => (await s.teams.create({ name: name() })).name,
    role: async () => (await s.roles.create({ name: name(), permissions: ["admin"] })).name,
    async instance() {
      const lease = { ...s.engine.worker.lease, token: name(), name: name(), team: team ?? null, ended_at: 1 };
      await store.transaction((tx) => insertLease(tx, lease));
      return lease.name;
    },
    secret: async () => (await s.secrets.set(name(), { value: "a value", team })).name,
    token: async () => (await s.tokens.create({ ...make.named(), permissions: ["admin"] })).id,
  };
  return make;
}

export type Things = ReturnType<typeof thingsOn>;

/** For each table, an expression that gives one of its rows as text. */
const ROWS_AS_TEXT = {
  sqlite: sql`select t.name, group_concat('quote("' || c.name || '")', ' || '','' || ') as text
    from sqlite_schema t, pragma_table_info(t.name) c where t.type = 'table' and t.name not glob 'sqlite_*'
    group by t.name order by t.name`,
  postgres: sql`select tablename as name, 'each_row::text' as text
    from pg_tables where schemaname = 'tickwell' order by tablename`,
};
const knownTables = new WeakMap<object, { name: string; text: string }[]>();

/** Every row of every table, but for what a request may touch without changing anything. */
export async function dumpOf({ cluster: { store } }: Opened, except: string[] = []): Promise<string> {
  const { engine } = store.dialect;
  if (!knownTables.has(store)) knownTables.set(store, await store.all(ROWS_AS_TEXT[engine]));
  const schema = engine === "sqlite" ? "main" : "tickwell";
  // One statement, because some tests take thousands of dumps.
  const columns = knownTables
    .get(store)
    .filter(({ name }) => !["meta", "counters", "leases", ...except].includes(name))
    .map(({ name, text }) => `(select string_agg(${text}, ' ') from ${schema}.${name} each_row) as "${name}"`);
  return JSON.stringify((await store.connection.query(`select ${columns.join()}`, [])).rows);
}
