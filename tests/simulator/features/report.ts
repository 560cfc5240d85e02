import type { Feature } from "../feature.ts";
import { at, groupBy, type Life, type Outcome, type Run } from "../judge/outcome.ts";
import { kernel } from "../machine/kernel.ts";
import { iso } from "../world.ts";

const DAY = 86_400_000;
const BEST_FIRST = ["succeeded", "unfinished", "failed", "missed", "cancelled", "skipped"];
const OF_TICKS = ["schedule", "catch_up", "backfill"];

const best = (fates: string[]) => BEST_FIRST.find((fate) => fates.includes(fate));

function fateOf({ status, reason, trigger, ended_at }: Run): string {
  if (ended_at === null) return "unfinished";
  if (status === "skipped")
    return ["expired", "upstream", "unwatched", "unmet", "unapproved"].includes(reason) &&
      (["schedule", "catch_up"].includes(trigger) || (trigger === "after" && reason === "unmet"))
      ? "missed"
      : "skipped";
  return { success: "succeeded", cancelled: "cancelled" }[status] ?? "failed";
}

/** A tick is as good as its best run, and as bad as its worst host. */
function fateOfTick(runs: Run[]): string {
  const hosts = [...groupBy(runs, (run) => run.each && run.instance).values()].map((own) => best(own.map(fateOf)));
  return best(hosts.filter((fate) => fate !== "succeeded")) ?? "succeeded";
}

/** Null if the judge can't tell which of the missed ticks have been run since, or some are not yet taken. */
function countsOf(outcome: Outcome, life: Life): Record<string, number> | null {
  const origin = (run: Run) => (run.trigger === "after" ? outcome.by_id.get(run.flow_id)?.trigger : run.trigger);
  const real = life.runs.filter((run) => !run.trial && run.due < outcome.end);
  if (!real.every(origin) || at(life.view.next_at) < outcome.end) return null;
  const runs = real.filter((run) => OF_TICKS.includes(origin(run)));
  const counts = { ...Object.fromEntries(BEST_FIRST.map((fate) => [fate, 0])), other_runs: real.length - runs.length };
  const fates = new Map([...groupBy(runs, (run) => run.due)].map(([due, own]) => [due, fateOfTick(own)]));
  // A moment counts once. After an edit, it may be both a missed tick and a run in another schedule's flow.
  const own = new Set(runs.flatMap((run) => (run.trigger === "after" && origin(run) !== "backfill" ? run.due : [])));
  for (const { due_at, last_due_at, count } of life.missed) {
    const isInside = (due: number) => due >= at(due_at) && due <= at(last_due_at);
    const ticks =
      count > 2
        ? life.ticks?.filter((tick) => isInside(tick.at) && !tick.dropped).map((tick) => tick.at)
        : [...new Set([at(due_at), at(last_due_at)])];
    if (ticks?.length === count)
      for (const due of ticks.filter((each) => !own.has(each))) fates.set(due, best(["missed", fates.get(due)]));
    else if ([...fates.keys()].some(isInside)) return null;
    else counts.missed += count;
  }
  for (const fate of fates.values()) counts[fate]++;
  return counts;
}

/** A tick that had no success by its deadline is late, and no other is. */
async function judgeLate(outcome: Outcome, life: Life, said: number): Promise<void> {
  const events = await outcome.all("schedules.events", life.view.id, { type: "late" });
  const recorded = events.reduce((sum, { count }) => sum + count, 0);
  const each = events.map(({ due_at, count }) => `${count} from ${outcome.world.time(at(due_at))}`).join(", ");
  if (said !== recorded)
    outcome.object("report", life, `it counts ${said} late ticks, and these are recorded: ${each}.`);
  const [era, edited] = life.eras;
  const within = era?.is.succeed_within_seconds * 1000;
  if (!within || edited || life.view.run_on === "each" || life.view.after.length > 0 || life.view.external) return;
  for (const { at: due, sure, dropped } of life.ticks ?? []) {
    if (!sure || dropped || due + within > outcome.world.calm_at || outcome.troubled(due, due + within)) continue;
    const later = life.runs.filter((run) => run.due >= due && !run.trial);
    if (later.some((run) => run.created <= due + within && outcome.retried(run))) continue;
    const done = Math.min(...later.filter(({ status }) => status === "success").map((run) => run.ended));
    const is_late = events.some((event) => at(event.due_at) <= due && due <= at(event.last_due_at));
    if (is_late !== done > due + within)
      outcome.object("report", { key: life.key, due }, `it is ${is_late ? "" : "not "}recorded as late, wrongly.`);
  }
}

async function judge(outcome: Outcome): Promise<void> {
  const [since, until] = [outcome.end - 200 * DAY, outcome.end];
  const split = outcome.end - outcome.step.random.int(1, Math.round(kernel.time));
  const rowsOf = async (from: number, to: number) => {
    const { items } = await outcome.ask("report", { since: iso(from), until: iso(to) });
    return new Map(items.map((item) => [item.schedule_id, item]));
  };
  const [whole, early, late] = [await rowsOf(since, until), await rowsOf(since, split), await rowsOf(split, until)];
  for (const life of outcome.lives.values()) {
    const said = (rows, field: string): number => rows.get(life.view.id)?.[field] ?? 0;
    for (const [field, count] of Object.entries(countsOf(outcome, life) ?? {}))
      if (said(whole, field) !== count)
        outcome.object("report", life, `it counts ${said(whole, field)} as ${field}, and ${count} were.`);
    for (const field of ["due", "late", ...BEST_FIRST])
      if (said(early, field) + said(late, field) !== said(whole, field))
        outcome.object("report", life, `its ${field} before and after ${outcome.world.time(split)} don't add up.`);
    await judgeLate(outcome, life, said(whole, "late"));
  }
}

export default {
  name: "report",
  share: 0.3,
  most: { read: 3 },
  fields: ({ random, world }) => ({ succeed_within_seconds: Math.ceil((random.int(1, 3) * world.beat_ms) / 1000) }),
  // A report counts the days that are over, and what happens to them afterwards must still be counted.
  moves: { read: (step) => step.ask("report") },
  judge: (outcome) => outcome.world.asked.some(({ operation }) => operation === "report") && judge(outcome),
} satisfies Feature;
