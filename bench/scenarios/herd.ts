import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { offsetAt, zoneNames } from "../../src/timing/index.ts";
import { countCpu, cpuOf, cpuPercent } from "../cpu.ts";
import { percentile, range, residentMb, Tally, until } from "../measure.ts";
import { openSystem, type Setup, type Timing } from "../systems/system.ts";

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

/** Every schedule is due in the same second. Lateness is from that second to the first line of the job. */
export async function herd(setup: Setup) {
  const { count, instances = 1, warm } = setup;
  const system = await openSystem(setup);
  const tally = new Tally(count);
  const unit = system.whole_minutes ? 60_000 : 1000;
  const lead = 8000 + instances * 1000 + count * (setup.system === "tickwell" ? 0.2 : 1.2);
  const due = Math.ceil((Date.now() + lead + (warm ? EARLIER_MS / 2 : 0)) / unit) * unit;
  const herdAt = (at: number): Timing[] =>
    range(count).map((index) => timingAt(at, index, !system.whole_minutes, setup.distinct));
  await system.schedule([...herdAt(due), ...(warm ? herdAt(due - EARLIER_MS) : [])]);
  await system.work((index) => index < count && tally.job(index));
  const others = range(instances - 1).map(() =>
    fork(process.argv[1] as string, ["follower", JSON.stringify({ ...setup, due })]),
  );
  const reports = Promise.all(others.map((other) => once(other, "message")));
  if (Date.now() > due - (warm ? EARLIER_MS : 6000))
    throw new Error("Setting up took too long for a fair measurement.");

  await sleep(due - 6000 - Date.now());
  const [rss_mb, waiting_cpu] = [residentMb(process.pid), await cpuPercent(cpuOf(process.pid), 1.5)];
  await sleep(due - 300 - Date.now());
  const cpu = await countCpu(setup.database);
  for (const [started] of await reports)
    for (const [index, at] of started as [number, number][]) tally.record(index, at);
  await until(() => tally.seen === count, 20);
  const used = cpu();
  await tally.verify();
  const lateness = tally.started.map((at) => at - due);
  return { p99_ms: percentile(lateness, 0.99), p50_ms: percentile(lateness, 0.5), waiting_cpu, rss_mb, ...used };
}

/** A further instance in a herd, which tells the first what it ran. */
export async function follower(setup: Setup & { due: number }) {
  const tally = new Tally(setup.count);
  await (await openSystem(setup)).work(tally.job);
  await sleep(setup.due + 4000 - Date.now());
  if (tally.repeats > 0) throw new Error("A job ran twice.");
  return [...tally.started.entries()].filter(([, at]) => at > 0);
}
