import type { Feature } from "../feature.ts";
import type { Era, Tick } from "../judge/outcome.ts";
import { instants, isTicking } from "../judge/ticks.ts";
import { DAY, iso } from "../world.ts";

const WEEK = 7 * DAY;

function isWorking({ weekend, days_off, working_days }: Era["is"], at: number): boolean {
  const date = iso(at).slice(0, 10);
  if (working_days?.includes(date)) return true;
  return !days_off?.includes(date) && !(weekend ?? [6, 7]).includes(new Date(at).getUTCDay() || 7);
}

/** Where a calendar puts a tick. Null if it drops it. */
function placeOf(own: number, calendar: Era["is"] | undefined, on_day_off: string): number | null {
  let at = own;
  while (calendar && !isWorking(calendar, at)) {
    if (on_day_off === "skip") return null;
    at += on_day_off === "next" ? DAY : -DAY;
  }
  return at;
}

const isDates = ({ field }) => field === "calendar_dates";

/** A change that only brings a schedule its calendar's dates may be audited before the calendar's own. */
const isKnownTo = ({ from, change }: Era, calendar: Era) =>
  calendar.from <= from &&
  (calendar.change.order < change.order ||
    change.fields.every(({ field }) => /calendar_dates|passed_over/.test(field)));

export default {
  name: "calendars",
  tempo: "days",
  share: 0.8,
  setUp: (step) => step.ask("calendars.create", { id: "office", weekend: step.random.of([6, 7], [7], [3, 7]) }),
  fields: ({ random }) => ({ calendar: "office", on_day_off: random.of("previous", "previous", "next", "skip") }),
  most: { turn: 8, look: 1, weekend: 1 },
  moves: {
    async look(step) {
      await step.ask("calendars.create", { id: step.name });
      await step.ask("calendars.get", step.name);
      await step.ask("calendars.days", "office");
      await step.ask("calendars.list");
      await step.ask("calendars.delete", step.name);
    },
  },
  edits: {
    turn: (step) =>
      step.ask("calendars.setDay", "office", step.instant(-4, 12).slice(0, 10), { working: step.random.chance(0.5) }),
    weekend: (step) => step.ask("calendars.update", "office", { weekend: step.random.of([6, 7], [5, 6], [1]) }),
  },
  /** A tick is known by its own time, before any move, and comes once. */
  ticks(ticks, { eras }, outcome) {
    if (!eras.some(({ is }) => is.calendar || is.on_day_off !== "skip")) return ticks;
    const calendars = outcome.erasOf("calendar");
    const placed = new Map<number, Tick>();
    /** The ticks that have come, and for each other where it last stood. They last as long as the timing does. */
    let [come, stood] = [new Set<number>(), new Map<number, number | null>()];
    const [joined, doubtful] = [new Map<number, number>(), new Set<number>()];
    for (const [index, era] of eras.entries()) {
      const { is, from } = era;
      const before = eras[index - 1];
      const goes_on = before && isTicking(before) && isTicking(era) && before.is.preset.cron === is.preset.cron;
      // After a pause or a new timing, what has come by the old one is not held against it, or for it.
      const had = goes_on ? new Set() : come;
      if (!goes_on) [come, stood] = [new Set(), new Map()];
      const to = Math.min(era.to, outcome.end);
      const weekdays = is.on_day_off === "skip" ? undefined : {};
      // A change that would alter overdue ticks reaches the schedule only once those are taken.
      const dated = eras.findLast((each, at) => at <= index && each.change.fields.some(isDates)) ?? era;
      const calendar = calendars.get(is.calendar)?.findLast((each) => isKnownTo(dated, each))?.is ?? weekdays;
      const owns = instants(is, from - 2 * WEEK, to + 2 * WEEK) ?? [];
      if (!isTicking(era)) {
        // A tick whose moment passes in a stop may count as come, wherever it is moved afterwards.
        const fellInStop = (at: number | null) => at > from && at <= to;
        for (const own of owns) if (fellInStop(placeOf(own, calendar, is.on_day_off))) doubtful.add(own);
        if (!is.paused_until) continue;
      }
      // Ticks that one edit moves to the same moment of the past are missed together.
      const [came, taken] = [[...come], new Set(placed.keys())];
      for (const own of owns) {
        const [at, was] = [placeOf(own, calendar, is.on_day_off), stood.get(own)];
        stood.set(own, at);
        if (at === null || at > to || come.has(own)) continue;
        // One that an edit has moved into the past is missed, unless it joins a tick that has come: then it may yet
        // be moved back.
        const overtaken = at <= from;
        if (overtaken && !(was > from)) continue;
        // Ticks at one moment give one run, even if the other came while it stood somewhere else.
        const isThere = (other: number) => placeOf(other, calendar, is.on_day_off) === at;
        if (overtaken && (taken.has(at) || came.some(isThere))) {
          // If it goes on from one such moment to another, the two may have come there together.
          if (was === Infinity && joined.get(own) !== at) {
            doubtful.add(own);
            if (!placed.has(at)) placed.set(at, { at, era, sure: false });
          }
          joined.set(own, at);
          stood.set(own, Infinity);
          continue;
        }
        // One that lands before its timing began, or has left a tick that it had joined, may or may not count as come.
        const is_open = overtaken && (was === Infinity || at <= eras.findLast(hasNewTiming(eras, index)).from);
        if (is_open) {
          doubtful.add(own);
          joined.set(own, at);
          stood.set(own, Infinity);
        } else come.add(own);
        if (!placed.has(at)) placed.set(at, { at, era, sure: isTicking(era) && !had.has(own) && !doubtful.has(own) });
      }
    }
    return [...placed.values()].sort((a, b) => a.at - b.at);
  },
} satisfies Feature;

/** Finds the era, up to `last`, with which the schedule last began to tick by its timing. */
const hasNewTiming = (eras: Era[], last: number) => (era: Era, index: number) =>
  index <= last &&
  (index === 0 || !isTicking(eras[index - 1]) || eras[index - 1].is.preset.cron !== era.is.preset.cron);
