import type { Era, Life, Outcome, Run, Tick } from "./outcome.ts";

const DAY = 86_400_000;

export const isTicking = ({ deleted, is }: Era) => !deleted && is.is_active && !is.paused;

function every(period: number, anchor: number, from: number, to: number): number[] {
  const first = anchor + (Math.floor((from - anchor) / period) + 1) * period;
  return Array.from({ length: Math.max(0, Math.floor((to - first) / period) + 1) }, (_, n) => first + n * period);
}

/** The instants after `from` and up to `to`, for the few timings that stories use, which are all in UTC. */
export function instants({ kind, preset, anchor }: Era["is"], from: number, to: number): number[] | null {
  if (["manual", "after", "webhook", "watch"].includes(kind)) return [];
  if (kind === "interval")
    return every((preset.every_seconds ?? preset.every_minutes * 60) * 1000, Date.parse(anchor), from, to);
  const [, seconds] = /^\*\/(\d+) \* \* \* \* \*$/.exec(preset.cron) ?? [];
  if (seconds) return every(Number(seconds) * 1000, 0, from, to);
  const [, minute, hour, weekdays] = /^(\d+) (\d+) \* \* ([*\d,]+)$/.exec(preset.cron) ?? [];
  if (!weekdays) return null;
  const daily = every(DAY, (Number(hour) * 60 + Number(minute)) * 60_000, from, to);
  return daily.filter((at) => weekdays === "*" || weekdays.includes(String(new Date(at).getUTCDay())));
}

export function ticksOf({ eras }: Life, end: number): Tick[] | null {
  const ticks: Tick[] = [];
  for (const era of eras) {
    // A pause is over at its end, though the audit trail has the moment at which an instance noticed.
    const resumed = era.is.paused_until && isTicking({ ...era, is: { ...era.is, paused: false } });
    if (!isTicking(era) && !resumed) continue;
    const found = instants(era.is, resumed ? Date.parse(era.is.paused_until) - 1 : era.from, Math.min(era.to, end));
    if (!found) return null;
    for (const at of found) ticks.push({ at, era, sure: !resumed });
  }
  return ticks;
}

export const isTick = ({ trigger }) => trigger === "schedule" || trigger === "catch_up";

/** Whether a tick's fate must be known by the end. One that nobody can take stays the next until its grace is over. */
export function isSettled({ world }: Outcome, { view }: Life, { at }: Tick): boolean {
  const is_next = Date.parse(view.next_at) <= at;
  return at < world.calm_at - (is_next ? 10 * world.beat_ms : 0);
}

/** Each tick is one run, or is counted in one `missed` event. Nothing else is either. */
export function accountForTicks(outcome: Outcome, life: Life): void {
  const { world } = outcome;
  const object = (due: number, text: string) => outcome.object("every tick", { key: life.key, due }, text);
  const ticks = new Map(life.ticks?.map((tick) => [tick.at, tick]));
  const runs = new Map<number, Run>();
  for (const run of life.runs.filter(isTick)) {
    const tick = ticks.get(run.due);
    if (runs.has(run.due) && !(run.each && runs.get(run.due).each)) object(run.due, "it has two runs.");
    else if (!tick) object(run.due, "it has a run, and is no tick.");
    else if (tick.dropped && tick.sure)
      outcome.object(tick.dropped, run, `the tick is ${tick.dropped}, and has a run.`);
    runs.set(run.due, run);
  }
  const rest = [...ticks.values()].filter(({ at, dropped, sure }) => !runs.has(at) && !(dropped && sure));
  const counted = new Set<Tick>();
  for (const event of life.missed) {
    const [first, last] = [Date.parse(event.due_at), Date.parse(event.last_due_at)];
    const inside = rest.filter((tick) => tick.at >= first && tick.at <= last && !counted.has(tick));
    const least = inside.filter(({ sure }) => sure).length;
    if (event.count < least || event.count > inside.length)
      object(
        first,
        `${event.count} are counted as missed (${event.reason}) up to ${world.time(last)}, and ${least} were.`,
      );
    for (const tick of inside) counted.add(tick);
  }
  const lost = rest.find((tick) => tick.sure && !counted.has(tick) && isSettled(outcome, life, tick));
  if (lost) object(lost.at, "it has no run, and is not counted as missed.");
}
