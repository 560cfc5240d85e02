import fc from "fast-check";
import moment from "moment-timezone";
import { expect, test } from "vitest";
import { readCalendar } from "../../src/formats/calendars/read.ts";
import { timingSince } from "../../src/model/ticks/plan.ts";
import { dayOff } from "../../src/model/why/day-off.ts";
import { compile, previewTiming, settleTicks } from "../../src/timing/index.ts";

// Everything that reads a timing is held against a walk over single days that shares no code with it.

const DAY = 86_400_000;
const [FIRST, LAST] = [Date.parse("2027-01-01") / DAY, Date.parse("2028-01-31") / DAY];
const MARGIN = 150;
const dateOf = (day) => new Date(day * DAY).toISOString().slice(0, 10);
const weekday = (day) => new Date(day * DAY).getUTCDay() || 7;
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

const entry = (longest) =>
  fc
    .tuple(fc.integer({ min: FIRST, max: LAST }), fc.integer({ min: 0, max: longest }), fc.boolean())
    .map(([day, length, yearly]) => [day, day + length].map((each) => dateOf(each).slice(yearly ? 5 : 0)).join(".."));

const calendars = fc.record({
  weekend: fc.subarray(range(1, 7), { maxLength: 4 }),
  days_off: fc.array(entry(35), { maxLength: 3 }),
  working_days: fc.array(entry(2), { maxLength: 3 }),
});

const listed = (entries, day) =>
  entries.some((written) => {
    const [from, to] = written.split("..");
    const date = dateOf(day).slice(-from.length);
    return from <= to ? date >= from && date <= to : date >= from || date <= to;
  });
const works = ({ weekend, days_off, working_days }, day) =>
  listed(working_days, day) || !(listed(days_off, day) || weekend.includes(weekday(day)));

const ANCHOR = FIRST + 40;
const time = fc.constantFrom("00:15", "09:00", "23:45");
const timings = fc.oneof(
  fc.tuple(time, fc.subarray(range(1, 7), { minLength: 1 })).map(([time, weekdays]) => ({
    spec: { kind: "weekly", preset: { time, weekdays } },
    times: (day) => (weekdays.includes(weekday(day)) ? [time] : []),
  })),
  fc.tuple(time, fc.subarray([1, 2, 15, 29, 31], { minLength: 1 })).map(([time, days]) => ({
    spec: { kind: "monthly", preset: { time, days } },
    times: (day) => (days.includes(Number(dateOf(day).slice(8))) ? [time] : []),
  })),
  fc.tuple(time, fc.subarray([-3, -1, 1, 2, 21], { minLength: 1 })).map(([time, working_days]) => ({
    spec: { kind: "monthly", preset: { time, working_days } },
    times(day, working) {
      const month = range(day - 31, day + 31).filter(
        (each) => working(each) && new Date(each * DAY).getUTCMonth() === new Date(day * DAY).getUTCMonth(),
      );
      return working_days.some((place) => month.at(place > 0 ? place - 1 : place) === day) ? [time] : [];
    },
  })),
  // It begins and ends in the middle of a day.
  fc.tuple(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 40 })).map(([step, count]) => ({
    spec: {
      kind: "rrule",
      preset: { rrule: `FREQ=DAILY;INTERVAL=${step};BYHOUR=6,18;COUNT=${count}`, anchor: `${dateOf(ANCHOR)}T12:00:00` },
    },
    times(day) {
      const nth = (day - ANCHOR) / step;
      return Number.isInteger(nth)
        ? ["06:00", "18:00"].filter((_, late) => nth * 2 + late >= 1 && nth * 2 + late <= count)
        : [];
    },
  })),
  fc.integer({ min: 2, max: 9 }).map((step) => ({
    spec: { kind: "mask", preset: { days: `/${step}`, hours: "6,18", minutes: "0" } },
    times: (day) => (day < ANCHOR || (day - ANCHOR) % step ? [] : day === ANCHOR ? ["18:00"] : ["06:00", "18:00"]),
  })),
);

test("ticks, their count, missed ticks, backfill, the preview and why agree with a day-by-day reading", async () => {
  await fc.assert(
    fc.asyncProperty(
      calendars,
      timings,
      fc.constantFrom("skip", "next", "previous"),
      fc.constantFrom("Europe/Berlin", "Pacific/Auckland", "America/Los_Angeles"),
      fc.nat(),
      async (calendar, { spec: own, times }, on_day_off, timezone, pick) => {
        const all = range(FIRST - MARGIN, LAST + MARGIN);
        const workingDays = new Set(all.filter((day) => works(calendar, day)));
        const working = (day) => workingDays.has(day);
        const instant = (day, time) => moment.tz(`${dateOf(day)} ${time}`, timezone).valueOf();
        const [from, to] = [instant(FIRST, "00:00"), instant(LAST, "00:00")];
        const displaced = [];
        const found = all.flatMap((day) => {
          const others =
            on_day_off === "next" ? all.filter((each) => each >= day) : all.filter((each) => each <= day).reverse();
          const target = working(day) ? day : on_day_off === "skip" ? undefined : others.find(working);
          return times(day, working).flatMap((time) => {
            const lands = target === undefined ? undefined : instant(target, time);
            if (target !== day && day >= FIRST && day < LAST) displaced.push({ at: instant(day, time), lands });
            return lands ?? [];
          });
        });
        const expected = [...new Set(found)].filter((at) => at > from && at <= to).sort((a, b) => a - b);

        const spec = { ...own, timezone, on_day_off, calendar: "office" };
        const state = { anchor: instant(ANCHOR, "12:00"), days: (await readCalendar(calendar, from)).days };
        const schedule = { definition: spec, state };
        const timing = compile(spec, state);
        const { preview, description } = previewTiming(spec, { ...state, from, count: expected.length + 1 });
        expect(preview.filter((at) => at <= to)).toEqual(expected);
        expect(description.en).toContain("working day");
        expect(timing.count(from, to)).toBe(expected.length);
        expect(timingSince(schedule, from).count(from, to)).toBe(expected.length);
        if (expected.length > 0) {
          expect(timing.previous(to + 1)).toBe(expected.at(-1));
          const options = { cursor: expected[0], now: to, missed_policy: "all", missed_limit: 3, grace_seconds: 1 };
          const { catch_up, missed } = settleTicks(timing, options);
          expect([catch_up, missed?.count ?? 0]).toEqual([expected.slice(-3), Math.max(expected.length - 3, 0)]);
        }
        const asked = displaced[pick % displaced.length];
        if (asked)
          expect(dayOff(schedule, asked.at, asked.at + 1000)).toMatchObject({ code: "day_off", due_at: asked.lands });
      },
    ),
    { seed: 19, numRuns: 150 },
  );
}, 120_000);
