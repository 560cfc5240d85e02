// This folder finds ticks. Every repeating timing becomes patterns (pattern.ts), and this file searches those in a
// zone.

import { monthOf } from "../dates.ts";
import { CYCLE, DAY, END_SECOND } from "../units.ts";
import type { Span, Zone } from "../zones/zones.ts";
import { type Rule, WORD } from "./rule.ts";
import { ALL_DAY, firstInside, type Window } from "./window.ts";

/** Ends a search among fields that never meet. Even the costliest mask gets through years of days first. */
const MAX_STEPS = 2_000_000;

const marks = new Int32Array(DAY / WORD);

/** Where ticks come from. Both methods take seconds, with `to` excluded. */
export interface Ticks {
  first(from: number, to: number): number | null;
  count(from: number, to: number): number;
}

/**
 * The ticks of some rules in a zone. Time is cut into spans with one offset each, and within a span only the wall
 * clock is searched. What a clock change does is a property of the span, so no answer depends on where a search starts.
 */
export class TickSearch implements Ticks {
  readonly zone: Zone;
  readonly rules: Rule[];
  private readonly window: Window;
  private readonly start: number;
  private readonly end: number;

  constructor(rules: Rule[], zone: Zone, window: Window) {
    this.rules = rules;
    this.zone = zone;
    this.window = window;
    this.start = Math.min(END_SECOND, ...rules.map((rule) => rule.begins));
    this.end = Math.min(END_SECOND, Math.max(...rules.map((rule) => rule.ends)));
  }

  first(from: number, to: number): number | null {
    const effort = { steps: 0 };
    let second = Math.max(from, this.start);
    const limit = Math.min(to, second + CYCLE, this.end);
    while (second < limit && effort.steps < MAX_STEPS) {
      const span = this.zone.spanAt(second);
      if (second === span.start && this.movedTo(span) !== null) return second;
      const end = Math.min(span.end, limit);
      const found = this.search(this.rulesIn(span), second, end, span.offset, this.window, effort);
      if (found !== null) return found;
      second = end;
    }
    return null;
  }

  count(from: number, to: number): number {
    const wholeDays = new Map<string, number>();
    let total = 0;
    for (let second = this.first(from, to); second !== null; ) {
      const span = this.zone.spanAt(second);
      const day = Math.floor((second + span.offset) / DAY);
      const midnight = day * DAY - span.offset;
      // The tick just found is counted alone if a gap may have put it there.
      const afterGap = second === span.start && span.jump > 0;
      const end = afterGap ? second + 1 : Math.min(midnight + DAY, span.end, to);
      const month = monthOf(day);
      const ticksToday = (rule: Rule): number => (rule.daysIn(month) >>> (day - month.first)) & 1;
      const rules = this.rulesIn(span);
      const whole = midnight >= from && midnight > span.start && end === midnight + DAY;
      const key = whole ? rules.map((rule) => (ticksToday(rule) ? rule.phase(midnight) : "off")).join("|") : null;
      const known = afterGap ? 1 : key === null ? undefined : wholeDays.get(key);
      const ticks = known ?? this.countInDay(rules.filter(ticksToday), second - midnight, end - midnight, midnight);
      if (key !== null) wholeDays.set(key, ticks);
      total += ticks;
      second = this.first(end, to);
    }
    return total;
  }

  /** The first tick of `rules` in `from`..`to`, were the clock at `offset` throughout. */
  search(
    rules: Rule[],
    from: number,
    to: number,
    offset: number,
    window: Window,
    effort = { steps: 0 },
  ): number | null {
    let day = Math.floor((from + offset) / DAY);
    while (day * DAY - offset < to && effort.steps < MAX_STEPS) {
      const month = monthOf(day);
      let days = 0;
      for (const rule of rules) days |= rule.daysIn(month);
      days >>>= day - month.first;
      if (!days) {
        day = month.first + month.length;
        continue;
      }
      day += 31 - Math.clz32(days & -days);
      const midnight = day * DAY - offset;
      for (const part of window) {
        const start = Math.max(part.from, from - midnight);
        const end = Math.min(part.to, to - midnight);
        let best = end;
        for (const rule of rules) {
          if ((rule.daysIn(month) >>> (day - month.first)) & 1) best = rule.first(start, best, midnight, effort);
        }
        if (best < end) return midnight + best;
      }
      effort.steps += rules.length;
      day++;
    }
    return null;
  }

  /** The first wall time of `rules` that the gap before a span skipped. */
  skippedBy({ start, offset, jump }: Span, rules: Rule[], window = this.window): number | null {
    const second = jump > 0 ? this.search(rules, start, start + jump, offset - jump, window) : null;
    return second === null ? null : second + offset - jump;
  }

  /** The wall time of a fixed tick that a gap moved to the start of a span. */
  movedTo(span: Span): number | null {
    if (span.jump <= 0 || firstInside(this.window, this.zone, span.start) !== span.start) return null;
    const fixed = this.rules.filter((rule) => rule.fixed);
    return this.skippedBy(span, fixed, ALL_DAY);
  }

  private rulesIn(span: Span): Rule[] {
    return span.jump < 0 ? this.rules.filter((rule) => !rule.fixed) : this.rules;
  }

  /** Rules may share a tick, so ticks are marked before they are counted. */
  private countInDay(rules: Rule[], from: number, to: number, midnight: number): number {
    marks.fill(0);
    for (const part of this.window) {
      for (const rule of rules) rule.mark(marks, Math.max(part.from, from), Math.min(part.to, to), midnight);
    }
    let total = 0;
    for (let word = Math.floor(from / WORD); word * WORD < to; word++) {
      for (let bits = marks[word] ?? 0; bits; bits &= bits - 1) total++;
    }
    return total;
  }
}
