// An application with the library inside: program.mjs DATABASE NAME LEASE_SECONDS.
// Its function is nearly always quick, so its runs are claimed ahead, and now and then slow, so some are handed back.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createScheduler } from "../../dist/index.js";

const [database, instance_id, lease] = process.argv.slice(2);
const settings = { database, instance_id, lease_seconds: Number(lease), shutdown_seconds: 1, kill_grace_seconds: 1 };

async function insist(work) {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (error.code !== "database_unavailable") throw error;
      await sleep(200);
    }
  }
}

let slow_until = 0;

async function run({ schedule_key, due_at, attempt, run_id }) {
  const now = performance.timeOrigin + performance.now();
  appendFileSync("ledger", `start ${schedule_key} ${due_at} ${attempt} ${run_id} ${now / 1000}\n`);
  if (now > slow_until + 4000 && Math.random() < 0.02) slow_until = now + 150;
  if (now < slow_until) await sleep(150);
}

const scheduler = await insist(() => createScheduler({ ...settings, concurrency: 8 }));
scheduler.script("quick", run);
scheduler.script("limited", { run, max_concurrency: 1, rate_limit: { max: 5, per_seconds: 1 } });
process.on("SIGTERM", () => scheduler.stop().then(() => process.exit()));
await insist(() => scheduler.start());
