import type { ChangeView, EventView, RunView, Scheduler } from "../../src/index.ts";
import { everyItem } from "../support/pages.ts";
import type { Freeze } from "./faults.ts";
import { type Entry, PINNED } from "./workload.ts";

/** A change carries the time at which its transaction began, and a tick may be committed while that waits for its lock. */
const CHANGE_MS = 5000;

/** By when a change is surely in force. Its server may have been frozen between the beginning and the commit. */
const inForceBy = (began: number, freezes: Freeze[]): number =>
  Math.max(began, ...freezes.filter(([from]) => Math.abs(from - began) < CHANGE_MS).map(([, to]) => to)) + CHANGE_MS;

export interface Account {
  /** Ticks that ended as a run, and ticks counted as missed. */
  runs: number;
  missed: number;
  /** By the jobs' own ledger: the ticks that really started, and all attempts, with retries and manual runs. */
  started: number;
  starts: number;
  /** The other ticks' runs, by their status and reason. */
  unstarted: Record<string, number>;
  lost: number;
  violations: string[];
}

/** Holds the history against the jobs' own ledger, and against the ticks that the audit trail says there were. */
export async function check(
  history: Scheduler,
  keys: string[],
  ledger: Entry[],
  acknowledged: string[],
  freezes: Freeze[],
): Promise<Account> {
  const account: Account = { runs: 0, missed: 0, started: 0, starts: 0, unstarted: {}, lost: 0, violations: [] };
  const object = (what: string): unknown => account.violations.push(what);
  const runs = new Map<string, RunView>();
  for (const key of keys) {
    const own = await everyItem((page) => history.runs.list({ schedule_id: key, ...page }));
    const events = await everyItem((page) => history.schedules.events(key, page));
    const changes = await everyItem((page) => history.schedules.changes(key, page));
    for (const run of own) runs.set(run.uuid, run);
    checkTicks(key, own, events, changes.reverse(), freezes, account);
  }

  const started = new Set<string>();
  const firstRun = new Map<string, string>();
  for (const { word, key, due_at, attempt, run_id, at } of ledger) {
    const [name, run] = [`${key} ${due_at} attempt ${attempt}`, runs.get(run_id)];
    if (word === "overlap") {
      object(`overlap: ${name}`);
      continue;
    }
    account.starts++;
    const tick = run?.trigger === "manual" ? run_id : `${key} ${due_at} ${run?.each ? run.instance : ""}`;
    if (started.has(`${run_id} ${attempt}`) || (firstRun.get(tick) ?? run_id) !== run_id)
      object(`started twice: ${name}`);
    started.add(`${run_id} ${attempt}`);
    firstRun.set(tick, run_id);
    if (at < Date.parse(due_at)) object(`early: ${name}`);
    if (!run?.attempts.some((each) => each.number === attempt)) object(`not in the history: ${name}`);
  }

  const inLedger = new Set(ledger.map((entry) => entry.run_id));
  const ticks = new Map<string, string>();
  for (const run of runs.values()) {
    const tick = `${run.schedule_key} ${run.due_at}`;
    if (run.trigger === "manual" || ticks.get(tick) === "started") continue;
    ticks.set(tick, inLedger.has(run.uuid) ? "started" : [run.status, run.reason ?? []].flat().join(" "));
  }
  for (const fate of ticks.values())
    if (fate === "started") account.started++;
    else account.unstarted[fate] = (account.unstarted[fate] ?? 0) + 1;

  for (const run of runs.values()) {
    if (run.ended_at === null) object(`stuck: run ${run.id} is ${run.status}`);
    for (const { number, status, failure_class } of run.attempts) {
      if (failure_class === "lost") account.lost++;
      if (failure_class === "lost" && PINNED.includes(String(run.schedule_key)) && started.has(`${run.uuid} ${number}`))
        object(`kept and lost: run ${run.id}`);
      if (status === "success" && !started.has(`${run.uuid} ${number}`))
        object(`success that never ran: run ${run.id}`);
      if (status === "success" && number < run.attempt) object(`repeated after success: run ${run.id}`);
    }
  }
  for (const uuid of acknowledged) if (!runs.has(uuid)) object(`acknowledged and gone: run ${uuid}`);
  return account;
}

/** Each tick of the time in which a schedule was unpaused is one run or part of one `missed` event. */
function checkTicks(
  key: string,
  runs: RunView[],
  events: EventView[],
  changes: ChangeView[],
  freezes: Freeze[],
  account: Account,
): void {
  // From each instant on, the period in force; 0 while paused.
  const spells: { from: number; sure: number; period: number }[] = [];
  let [period, paused] = [0, false];
  for (const { at, fields } of changes) {
    for (const { field, new: value } of fields) {
      if (field === "preset") period = (value as { every_seconds: number }).every_seconds * 1000;
      if (field === "paused") paused = value === true;
    }
    const now = paused ? 0 : period;
    if (now !== spells.at(-1)?.period)
      spells.push({ from: Date.parse(at), sure: inForceBy(Date.parse(at), freezes), period: now });
  }

  const counts = new Map<number, number>();
  const count = (tick: number): unknown => counts.set(tick, (counts.get(tick) ?? 0) + 1);
  const spread = new Set<string>();
  for (const run of runs.filter((each) => each.trigger !== "manual")) {
    // A tick that gives every instance a run counts once, and once more for any instance that got two.
    const [same, own] = [run.due_at, `${run.due_at} ${run.instance}`];
    const further = run.each && spread.has(same) && !spread.has(own);
    if (run.each) spread.add(same).add(own);
    if (further) continue;
    account.runs++;
    count(Date.parse(run.due_at));
  }
  for (const event of events.filter((each) => each.type === "missed")) {
    const [first, last, total] = [
      Date.parse(String(event.due_at)),
      Date.parse(String(event.last_due_at)),
      Number(event.count),
    ];
    account.missed += total;
    for (let index = 0; index < total; index++) count(first + (index * (last - first)) / Math.max(1, total - 1));
  }

  const instants = new Set(counts.keys());
  for (let at = Math.ceil(spells[0].from / 1000) * 1000; at <= spells[spells.length - 1].from; at += 1000)
    instants.add(at);
  for (const at of instants) {
    const possible = spells.filter(({ from }, index) => from < at && (spells[index + 1]?.sure ?? Infinity) > at);
    const ticks = possible.map(({ period }) => period > 0 && at % period === 0);
    const [found, name] = [counts.get(at) ?? 0, `${key} ${new Date(at).toISOString()}`];
    if (found > 1) account.violations.push(`accounted for ${found} times: ${name}`);
    if (found === 0 && ticks.length > 0 && ticks.every(Boolean)) account.violations.push(`unaccounted for: ${name}`);
    if (found === 1 && !ticks.some(Boolean)) account.violations.push(`not a tick: ${name}`);
  }
}
