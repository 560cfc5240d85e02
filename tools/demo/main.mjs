// Serves a scratch database that holds a believable month. It is deleted on exit.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { createScheduler } from "tickwell";
import { playHistory } from "./history.mjs";
import { signIn } from "./sign-in.mjs";
import { registerJobs, startService, storedScripts } from "./work.mjs";

const { port } = parseArgs({ options: { port: { type: "string", default: "0" } } }).values;
const folder = mkdtempSync(join(tmpdir(), "tickwell-demo-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit());

const settings = { database: join(folder, "demo.db"), data_dir: folder, instance_id: "shop-1", log_level: "silent" };
const password = randomBytes(6).toString("hex");
const world = { broken: new Map(), crm_down: false };
const scripts = storedScripts(await startService(world, () => world.crm_down), await startService(world, () => false));

console.log("Playing a month of history…");
await playHistory(settings, world, { scripts, password });

Object.assign(world, { hurried: false, sleep: (ms, signal) => sleep(ms, undefined, { signal }) });
const scheduler = await createScheduler({ ...settings, concurrency: 20 });
registerJobs(scheduler, world);
const { url } = await scheduler.listen({ port: Number(port) });
await scheduler.start();
const operator = await signIn(url, "operator", password);
for (const key of ["search-index", "warehouse-clicks"]) await operator(`POST /schedules/${key}/run`);
const link = await (await signIn(url, "admin", password))("POST /session/link");

console.log(`
Open this link, which works once: ${link.url}
Or sign in at ${url} as admin, operator, on-call or viewer, with the password ${password}
Ctrl-C stops the demo and deletes its data.`);
