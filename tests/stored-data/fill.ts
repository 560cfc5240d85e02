import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { TransientError } from "../../src/index.ts";
import { openTestScheduler } from "../../src/library/test-scheduler.ts";
import { LIBRARY } from "../../src/model/access/access.ts";
import { Configuration } from "../../src/server/configuration.ts";
import { Served } from "../../src/server/files/served.ts";
import { once as onlyOnce } from "../../src/service/access/idempotency.ts";
import { signIn } from "../../src/service/access/sessions.ts";
import { backfillSchedule } from "../../src/service/runs/backfill.ts";
import { eventually } from "../chaos/node.ts";
import { OPTIONS, USER } from "./contents.ts";

const TIMINGS = {
  interval: { every_minutes: 5 },
  daily: { time: "12:02" },
  weekly: { time: "09:00", weekdays: [1, 5] },
  monthly: { time: "09:00", days: [1, "last"] },
  cron: { cron: "30 2 * * *" },
  mask: { days: "/3", hours: "2", minutes: "30" },
  query: { connection: "shop", sql: "select 7 as Hour" },
  once: { at: "2027-01-15T11:20:00Z" },
  on_start: {},
};

const FILE = `
name: shop
scripts:
  sync: { type: http, url: "https://crm.example.com/sync" }
schedules:
  from-a-file: { cron: "0 6 * * *", script_id: note }
`;

/** Unlike the clock's `settle`, this hands back no run that was claimed ahead. */
async function until(holds: () => Promise<unknown>): Promise<void> {
  if (!(await eventually(holds, 20_000))) throw new Error(`This never came true: ${holds}`);
}

/** Gives a scheduler in the middle of its work, with something in every table. It writes to the current folder. */
export async function fill(database: string) {
  const { scheduler: s, engine } = await openTestScheduler({
    ...OPTIONS,
    database,
    now: "2027-01-15T11:00:00Z",
    cleanup: true,
    concurrency: 3,
  });
  s.script("note", ({ params }) => params.kind);
  s.script("hang", ({ signal }) => once(signal, "abort"));
  s.script("call", {
    breaker: { key: "billing", failures: 1, cooldown_seconds: 600 },
    run() {
      // A real stack would name the folder of the checkout.
      throw Object.assign(new TransientError("Billing is away."), { stack: "TransientError: Billing is away." });
    },
  });
  await s.scripts.create({
    id: "greet",
    type: "shell",
    command: `echo "It's a log: привет" | tee "$TICKWELL_FILES/greeting.txt"`,
  });
  await s.scripts.create({ id: "month-end", type: "steps", steps: [{ run: "greet" }, { run: "note" }] });
  await s.alerts.create({ on: ["failed", "recovered"], run: "note" });
  // Its alert waits for a retry.
  s.script("page", () => Promise.reject(Object.assign(new Error("No pager."), { stack: "Error: No pager." })));
  await s.alerts.create({ on: ["late"], run: "page" });

  await s.roles.create({ name: "deployer", permissions: ["view", "run"] });
  await s.users.create({ ...USER, role: "deployer" });
  await s.teams.create({ name: "billing" });
  await s.users.update(USER.name, { teams: { billing: "viewer" } });
  await s.scripts.create({ id: "invoice", team: "billing", type: "shell", command: "true" });
  await s.schedule({ key: "of-a-team", team: "billing", cron: "1 11 * * *", script_id: "invoice" });
  await signIn(engine, USER);
  await s.tokens.create({ name: "web", agent: { instances: "web-*", labels: ["app"] } });
  await s.secrets.set("API_KEY", { value: "a value for the fixture" });
  const { token } = await s.tokens.create({ name: "monitor", permissions: ["view"] });

  for (const [kind, preset] of Object.entries(TIMINGS))
    await s.schedule({ key: kind, kind, preset, timezone: "Europe/Berlin", script_id: "note", params: { kind } });
  await s.schedule([
    { key: "steps", cron: "1 11 * * *", script_id: "month-end", tags: ["billing"], comment: "Закрытие месяца" },
    { key: "failing", cron: "1 11 * * *", command: "echo No disk >&2; exit 3", retry_limit: 1 },
    { key: "retrying", cron: "4 11 * * *", script_id: "call", retry_limit: 1, retry_delay_seconds: 900 },
    { key: "held", cron: "5 11 * * *", script_id: "call" },
    { key: "running", cron: "6,7 11 * * *", script_id: "hang" },
    { key: "elsewhere", cron: "2 11 * * *", external: true, succeed_within_seconds: 60, timeout_seconds: 600 },
    { key: "missed", cron: "3 11 * * *", script_id: "note", instance: "nowhere" },
    { key: "paused", every: "1h", script_id: "note" },
    { key: "inactive", every: "1h", script_id: "note", is_active: false },
    { key: "deleted", every: "1h", script_id: "note" },
  ]);
  await s.schedule([
    { key: "follower", after: ["failing", "passed-over"], when: "ended", script_id: "note" },
    { key: "passed-over", after: ["failing"], script_id: "note" },
    { key: "needing", cron: "3 11 * * *", needs: ["failing"], script_id: "note" },
    { key: "by-hand", kind: "manual", script_id: "note" },
    { key: "after-by-hand", after: ["by-hand"], script_id: "note" },
  ]);
  await s.schedule([
    { key: "hook", kind: "webhook", preset: { if: "event.body.wanted" }, script_id: "note" },
    { key: "waiting", cron: "3 11 * * *", wait_for: { script_id: "no", every_seconds: "1h" }, script_id: "note" },
  ]);
  const inputs = { pin: { type: "string", writeOnly: true } };
  await s.schedule({
    key: "runbook",
    kind: "manual",
    script_id: "note",
    inputs,
    params: { pin: "own" },
    approval: true,
  });
  await s.runs.reject((await s.schedules.run("runbook", { params: { pin: "given" } })).id, { note: "Not today" });
  s.script("no", () => false);
  for (const wanted of [true, false])
    await s.schedules.deliver("hook", {
      body: `{"wanted": ${wanted}}`,
      headers: { "idempotency-key": String(wanted) },
    });
  await s.calendars.create({ id: "office", holidays: "DE-BE", days_off: ["12-24"] });
  await s.schedule([
    {
      key: "payroll",
      kind: "monthly",
      preset: { time: "18:00", working_days: [-1] },
      calendar: "office",
      script_id: "note",
    },
    {
      key: "sprint",
      rrule: "FREQ=WEEKLY;INTERVAL=2;BYDAY=TU;BYHOUR=9",
      calendar: { weekend: [5, 6] },
      script_id: "note",
    },
  ]);
  await s.freezes.create({
    name: "year-end",
    from: "2027-12-20T00:00:00Z",
    to: "2028-01-05T00:00:00Z",
    tags: ["billing"],
  });
  await s.schedules.update("cron", { name: "Nightly report" });
  await s.schedules.pause("paused", { note: "Until the audit ends" });
  await s.schedules.delete("deleted");
  const day = { from: "2027-01-14T00:00:00Z", to: "2027-01-15T00:00:00Z" };
  const context = { cluster: engine.cluster, local: engine, actor: LIBRARY, language: "en" } as const;
  await onlyOnce(context, { key: "fixture", credential: token, content: "" }, async (keyed) =>
    JSON.stringify(await backfillSchedule(keyed, "daily", day)),
  );
  await s.enqueue({ script_id: "note", start_at: "2027-01-15T11:15:00Z", dedupe_key: "later" });
  const edit = { script_id: "note", start_at: "2027-01-15T11:15:00Z", meta: { tenant: "acme" } };
  await s.enqueue({ ...edit, dedupe_key: "edit", on_duplicate: "replace" });
  s.script("paced", { rate_limit: { max: 1, per_seconds: 60 }, run() {} });
  await s.enqueue({ script_id: "paced", priority: 5, partition: "acme" });
  s.script("parent", async ({ step, children }) => {
    const start_at = await step("when", () => "2027-01-15T11:15:00Z");
    await children("notes", [{ script_id: "note" }, { script_id: "note", start_at }]);
  });
  await s.enqueue({ script_id: "parent" });
  s.script("nap", ({ sleep }) => sleep("rest", "15m"));
  await s.enqueue({ script_id: "nap" });
  await s.scripts.create({
    id: "long",
    type: "shell",
    command: "yes $(printf %0999d 0) | head -n 100",
    limits: { memory: "256M" },
  });
  await s.enqueue({ script_id: "long" });
  await s.scripts.create({ id: "boxed", type: "shell", image: "alpine:3" });
  await s.schedule([
    { key: "inbox", kind: "watch", wait_for: { script_id: "no", every_seconds: "1h" }, script_id: "note" },
    { key: "timer", cron: "Mon *-*-* 04:00", dialect: "systemd", script_id: "boxed" },
    { key: "dismissed", cron: "2 11 * * *", command: "exit 1" },
    { key: "piling", cron: "0,30 3 * * *", script_id: "hang" },
  ]);
  const approved = await s.schedules.run("runbook", { params: { pin: "approved" } });
  await s.runs.approve(approved.id, { note: "Go ahead" });
  await s.schedules.run("runbook", { params: { pin: "undecided" } });
  await s.start();

  writeFileSync("tickwell.yaml", FILE);
  const configuration = new Configuration(["tickwell.yaml"], { timezone: "UTC" }, {});
  await new Served(engine, configuration, { ...engine.cluster.settings, database }).apply(await configuration.read());
  engine.cluster.catalog.connections = OPTIONS.connections;

  await s.clock.advance("330s");
  await s.schedules.update("missed", { cron: "3 12 * * *" });
  await s.clock.advance("2m", { wait: false });
  await s.report();
  await s.runs.dismiss((await s.runs.list({ schedule_id: "dismissed" })).items[0].id);
  // A day that the report has counted changes.
  await s.schedules.backfill("cron", day);
  await until(async () => (await s.runs.list({ schedule_id: "cron", status: "success" })).items.length > 0);
  // The first of these hangs, and the others wait as a range.
  await s.schedules.backfill("piling", { from: "2027-01-13T00:00:00Z", to: "2027-01-15T00:00:00Z" });
  // A run that has ended, and whose follower has yet to hear of it.
  await engine.loops.find((loop) => loop.name === "flows")?.stop();
  const { id: first } = await s.schedules.run("by-hand");
  await until(async () => (await s.runs.get(first)).ended_at);

  // A script proves quick and then hangs, which leaves runs that were claimed ahead and never started.
  s.script("brief", ({ params, signal }) => params.hang && once(signal, "abort"));
  const briefs = (length: number, hang: boolean) =>
    s.enqueue(Array.from({ length }, () => ({ script_id: "brief", params: { hang } })));
  await briefs(10, false);
  await until(async () => (await s.runs.list({ script_id: "brief", status: "success" })).items.length === 10);
  await briefs(12, true);
  await until(async () => (await s.runs.list({ script_id: "brief", status: "queued" })).items.length === 0);
  return { scheduler: s, token };
}
