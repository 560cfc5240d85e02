import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";
import { EARLIEST_MS } from "../../src/model/runs/pace.ts";
import { offsetAt, zoneNames } from "../../src/timing/index.ts";
import { countCpu, cpuOf, cpuPercent } from "../cpu.ts";
import type { Orders, Report } from "../herd-instance.ts";
import { percentile, range, Tally, until } from "../measure.ts";
import { addHistory } from "../seed.ts";
import type { Setup, Timing } from "../systems/system.ts";

const zones = zoneNames();

/** Hourly, at `due`. Distinct ones each have an expression and a zone of their own. */
function timingAt(due: number, index: number, seconds: boolean, distinct = false): Timing {
  const timezone = distinct ? String(zones[index % zones.length]) : "UTC";
  const local = new Date(due + offsetAt(timezone, due));
  const second = seconds ? `${local.getUTCSeconds()} ` : "";
  if (!distinct) return { cron: `${second}${local.getUTCMinutes()} * * * *`, timezone };
  const [hour, day] = [`${local.getUTCHours()},${index % 24}`, `${local.getUTCDate()},${1 + (index % 29)}`];
  return {
    cron: `${second}${local.getUTCMinutes()} ${hour} ${day} ${local.getUTCMonth() + 1},${1 + (Math.floor(index / 696) % 12)} *`,
    timezone,
  };
}

/** With `warm`, a herd of as many other schedules comes this much earlier. */
const EARLIER_MS = 8000;
/** All is set up this long before the herd, which is further ahead than any system plans. */
const QUIET_MS = 6000;
/** Time enough to store one schedule. */
const STORING_MS = { tickwell: 0.3, bullmq: 1.2, "pg-boss": 1.2, "graphile-worker": 0.2 };

const BENCH = join(import.meta.dirname, "..");
const COMPILED = join(BENCH, "node_modules/.cache/herd");
const LIBRARY = join(BENCH, "../dist/index.js");

const compile = () =>
  build({
    entryPoints: [join(BENCH, "herd-instance.ts")],
    outdir: COMPILED,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    packages: "external",
    plugins: [
      {
        name: "library",
        setup: ({ onResolve }) => onResolve({ filter: /dist\/index\.js$/ }, () => ({ path: LIBRARY, external: true })),
      },
    ],
  });

function start(orders: Orders): ChildProcess {
  const instance = fork(join(COMPILED, "herd-instance.mjs"), { execArgv: [], serialization: "advanced" });
  instance.on("exit", (code) => code !== 0 && process.exit(1)).send(orders);
  return instance;
}

/**
 * Every schedule is due in the same second. Lateness is from that second to the first line of the job. `peak_mb` is the
 * first instance's, which has stored the schedules too unless it is `fresh`.
 */
export async function herd(given: Setup) {
  const { old_runs, ...setup } = given;
  const { count, instances = 1, warm } = setup;
  if (old_runs) await addHistory(setup.database, old_runs, 0);
  await compile();
  // Graphile Worker's cron has no seconds, and lives in the memory of the process that runs it.
  const graphile = setup.system === "graphile-worker";
  const unit = graphile ? 60_000 : 1000;
  const lead = QUIET_MS + 2000 + instances * 1000 + count * STORING_MS[setup.system] * (warm ? 2 : 1);
  const due = Math.ceil((Date.now() + lead + (warm ? EARLIER_MS : 0)) / unit) * unit;
  const herdAt = (at: number): Timing[] => range(count).map((index) => timingAt(at, index, !graphile, setup.distinct));
  const timings = [...herdAt(due), ...(warm ? herdAt(due - EARLIER_MS) : [])];

  const apart = setup.fresh && !graphile;
  if (apart) await once(start({ setup, timings, works: false }), "exit");
  const [all, seen]: [ChildProcess[], number[]] = [[], []];
  for (const index of range(instances)) {
    const stores = index === 0 && !apart;
    const instance = start({ setup: { ...setup, joins: !stores }, timings: stores ? timings : undefined, works: true });
    all.push(instance.on("message", (jobs) => seen.splice(index, 1, Number(jobs))));
    await once(instance, "message");
  }
  if (Date.now() > due - (warm ? EARLIER_MS : QUIET_MS))
    throw new Error("Setting up took too long for a fair measurement.");

  const first = Number(all[0]?.pid);
  await sleep(due - QUIET_MS - Date.now());
  const waiting_cpu = await cpuPercent(cpuOf(first), 1.5);
  // Tickwell begins to store the herd before its tick.
  await sleep(due - EARLIEST_MS - 100 - Date.now());
  const cpu = await countCpu(setup.database, first);
  await until(() => seen.reduce((a, b) => a + b) >= count, 20);
  const used = cpu();

  // A job that runs twice has a moment to show itself.
  await sleep(1000);
  const reports = await Promise.all(all.map(reportOf));
  const tally = new Tally(count);
  for (const { started, repeats } of reports) {
    tally.repeats += repeats;
    for (const [index, at] of started.entries()) if (at) tally.record(index, at);
  }
  await tally.verify(0);
  const lateness = tally.started.map((at) => at - due);
  const peak_mb = Number(reports[0]?.peak_mb);
  return { p99_ms: percentile(lateness, 0.99), p50_ms: percentile(lateness, 0.5), waiting_cpu, peak_mb, ...used };
}

async function reportOf(instance: ChildProcess): Promise<Report> {
  instance.send("report");
  const [report] = await once(instance, "message");
  instance.disconnect();
  return report;
}
