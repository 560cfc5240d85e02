import fc from "fast-check";
import moment from "moment-timezone";
import { expect, test } from "vitest";
import { compile, MISSED_POLICIES, settleTicks, startTime, type Timing } from "../../src/timing/index.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const CHANGES = [
  ["Europe/Berlin", 2027],
  ["America/New_York", 2040],
  ["Australia/Lord_Howe", 2027],
  ["Pacific/Apia", 2011],
  ["America/Santiago", 2027],
  ["America/Havana", 2027],
  ["Antarctica/Troll", 2027],
  ["Pacific/Chatham", 2027],
  ["America/St_Johns", 2010],
].flatMap(([timezone, year]) =>
  moment.tz
    .zone(timezone)
    .untils.filter((until) => new Date(until).getUTCFullYear() === year)
    .map((change) => ({ timezone, change })),
);

const range = (from, to, step = 1) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, i) => from + i * step);

/** A field's text together with what it means, so that the walk needs no parser. */
const field = (min, max, likely = range(min, max)) =>
  fc.oneof(
    fc.constantFrom("*", `${min}-${max}`).map((source) => ({ source, values: range(min, max) })),
    fc.integer({ min: 2, max: 20 }).map((step) => ({ source: `*/${step}`, values: range(min, max, step) })),
    {
      weight: 4,
      arbitrary: fc
        .subarray(likely, { minLength: 1, maxLength: 4 })
        .map((values) => ({ source: values.join(), values })),
    },
  );

const clockTime = (minute) => new Date(minute * MINUTE).toISOString().slice(11, 16);
const halfHour = fc.constantFrom(0, 30, 60, 120, 150, 180, 240, 720, 1380, 1410);
const windows = fc.option(fc.uniqueArray(halfHour, { minLength: 2, maxLength: 2 }), { freq: 2 });
const windowFields = (window) => window && { window_start: clockTime(window[0]), window_end: clockTime(window[1]) };

const masks = fc.record({
  hours: field(0, 23, [0, 1, 2, 3, 12, 23]),
  minutes: field(0, 59, [0, 1, 15, 30, 45, 59]),
  weekdays: field(1, 7),
});
const presetOf = (mask) => Object.fromEntries(Object.entries(mask).map(([unit, { source }]) => [unit, source]));

/** Watches the clock minute by minute, as a cron daemon would. */
function naiveWalk(mask, timezone, window, from, to) {
  const zone = moment.tz.zone(timezone);
  const wallAt = (instant) => instant - zone.utcOffset(instant) * MINUTE;
  const inside = (minute) =>
    !window ||
    (window[0] < window[1] ? minute >= window[0] && minute < window[1] : minute >= window[0] || minute < window[1]);
  const matches = (wall) => {
    const date = new Date(wall);
    return (
      mask.minutes.values.includes(date.getUTCMinutes()) &&
      mask.hours.values.includes(date.getUTCHours()) &&
      mask.weekdays.values.includes(date.getUTCDay() || 7)
    );
  };
  if (!mask.hours.values.some((hour) => mask.minutes.values.some((minute) => inside(hour * 60 + minute)))) return [];
  const open = [mask.hours, mask.minutes].some(({ source }) => /^\*|-/.test(source));
  const ticks = [];
  let latest = wallAt(from);
  for (let instant = from + MINUTE; instant <= to; instant += MINUTE) {
    const wall = wallAt(instant);
    let due = open && matches(wall);
    for (; latest < wall; latest += MINUTE) due ||= !open && matches(latest + MINUTE);
    if (due && inside((wall % DAY) / MINUTE)) ticks.push(instant);
  }
  return ticks;
}

function ticksOf(timing: Timing, after: number, until: number) {
  const ticks = [];
  for (let tick = timing.next(after); tick !== null && tick <= until; tick = timing.next(tick)) ticks.push(tick);
  return ticks;
}

const changes = fc.constantFrom(...CHANGES);
const offsets = fc.oneof(
  fc.integer({ min: -3 * HOUR, max: 3 * HOUR }),
  fc.integer({ min: -2 * DAY, max: 2 * DAY }),
  fc.constantFrom(-HOUR, -1000, -1, 0, 1, HOUR - 1, HOUR),
);
const check = (property, numRuns) => fc.assert(property, { seed: 2027, numRuns });

test("the search agrees with a walk around clock changes, for one mask and for a union", () => {
  check(
    fc.property(
      changes,
      fc.array(masks, { minLength: 1, maxLength: 2 }),
      windows,
      ({ timezone, change }, rows, window) => {
        const [from, to] = [change - 26 * HOUR, change + 26 * HOUR];
        const spec = { kind: "query", preset: {}, timezone, ...windowFields(window) };
        const timing = compile(spec, { anchor: null, rows: rows.map(presetOf) });
        const walked = new Set(rows.flatMap((mask) => naiveWalk(mask, timezone, window, from, to)));
        expect(ticksOf(timing, from, to).join()).toBe([...walked].sort((a, b) => a - b).join());
        expect(timing.count(from, to)).toBe(walked.size);
      },
    ),
    400,
  );
});

const counted = (max) => fc.integer({ min: 1, max }).map((n) => `/${n}`);
const anyMask = fc.record(
  {
    days: counted(3),
    hours: fc.oneof(counted(7), fc.constantFrom("2", "0-3", "*/2")),
    minutes: fc.oneof(counted(90), fc.constantFrom("0", "15,45", "*/10")),
    seconds: fc.constantFrom("/45", "/29", "/100", "/3601", "0,29,30,59", "17"),
  },
  { requiredKeys: [] },
);
const definitions = fc.oneof(
  anyMask.map((preset) => ({ kind: "mask", preset })),
  masks.map((mask) => ({ kind: "mask", preset: presetOf(mask) })),
  fc.integer({ min: 20, max: 9000 }).map((every_seconds) => ({ kind: "interval", preset: { every_seconds } })),
  fc.array(anyMask, { maxLength: 3 }).map((rows) => ({ kind: "query", preset: {}, rows })),
);
const timings = fc
  .tuple(changes, definitions, windows, fc.integer({ min: -5 * 86_400, max: 3600 }))
  .map(([{ timezone, change }, { rows, ...definition }, window, age]) => ({
    change,
    spec: { ...definition, timezone, ...windowFields(window) },
    state: { anchor: change + age * 1000, rows },
  }));

test("next, previous and count give one set of ticks, wherever they start", () => {
  check(
    fc.property(timings, fc.array(offsets, { minLength: 5 }), ({ change, spec, state }, starts) => {
      const timing = compile(spec, state);
      const [from, to] = [change - 4 * DAY, change + 4 * DAY];
      const ticks = ticksOf(timing, from, to);
      expect(timing.count(from, to)).toBe(ticks.length);
      for (const start of starts.map((offset) => change + offset)) {
        const later = ticks.filter((tick) => tick > start);
        expect(timing.count(start, to)).toBe(later.length);
        expect(timing.count(from, start)).toBe(ticks.length - later.length);
        if (later.length) expect(timing.next(start)).toBe(later[0]);
        const earlier = ticks.findLast((tick) => tick < start);
        if (earlier) expect(timing.previous(start)).toBe(earlier);
      }
    }),
    250,
  );
});

test("settling accounts for every tick once, and runs exactly those within their grace", () => {
  const policies = fc.record({
    missed_policy: fc.constantFrom(...MISSED_POLICIES),
    missed_limit: fc.integer({ min: 1, max: 20 }),
    grace_seconds: fc.option(fc.constantFrom(1, 60, 7200, 86_400), { freq: 2 }),
  });
  check(
    fc.property(timings, offsets, fc.nat(DAY), policies, ({ change, spec, state }, offset, downtime, policy) => {
      const timing = compile(spec, state);
      const cursor = timing.next(change + offset);
      fc.pre(cursor !== null);
      const now = cursor + downtime;
      const ticks = ticksOf(timing, cursor - 1, now);
      const grace = (tick) =>
        policy.grace_seconds === null
          ? Math.min(Math.max((timing.next(tick) - tick) / 2, 10_000), HOUR)
          : policy.grace_seconds * 1000;
      const late = ticks.filter((tick) => now - tick > grace(tick));
      const { catch_up, due, missed, next, anchor } = settleTicks(timing, { cursor, now, ...policy });

      expect(due.join()).toBe(ticks.slice(late.length, late.length + 1000).join());
      const extra = { all: policy.missed_limit, last: due.length ? 0 : 1 }[policy.missed_policy] ?? 0;
      const lost = late.slice(0, Math.max(0, late.length - extra));
      const restart = policy.missed_policy === "restart" && !due.length ? [now - (now % 1000)] : [];
      expect(catch_up).toEqual([...late.slice(lost.length), ...restart]);
      expect(missed).toEqual(lost.length ? { count: lost.length, first: cursor, last: lost.at(-1) } : null);
      const after = anchor === null ? timing : compile(spec, { ...state, anchor });
      expect(next).toBe(ticks[late.length + 1000] ?? after.next(now));
    }),
    300,
  );
});

test("jitter stays before the next tick and inside the window", () => {
  check(
    fc.property(timings, offsets, fc.nat(1800), fc.string(), ({ change, spec, state }, offset, jitter, seed) => {
      const timing = compile(spec, state);
      const tick = timing.next(change + offset);
      fc.pre(tick !== null);
      const start = startTime(timing, tick, jitter, seed);
      expect(start).toBeGreaterThanOrEqual(tick);
      expect(start).toBeLessThanOrEqual(tick + jitter * 1000);
      expect(start).toBeLessThan(timing.next(tick) ?? Infinity);
      expect(timing.opensAt(start)).toBe(start);
    }),
    300,
  );
});
