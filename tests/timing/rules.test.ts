import { expect, test } from "vitest";
import { parseTiming } from "../../src/model/schedules/input.ts";
import { describeTiming, formatLocal, normalizeTiming, previewTiming } from "../../src/timing/index.ts";
import { at, NOW, refusal, spec } from "./support.ts";

const rule = (rrule: string, anchor?: string, rest = {}) => spec("rrule", { rrule, anchor }, rest);
const ticks = (timing, count = 4, from = NOW) =>
  previewTiming(timing, { from, count }).preview.map((tick) => formatLocal(timing.timezone, tick).slice(0, 16));

test.each([
  ["FREQ=DAILY;UNTIL=20270103", "2027-01-02 09:00", ["2027-01-02 09:00", "2027-01-03 09:00"]],
  ["FREQ=DAILY;UNTIL=20270103T075959Z", "2027-01-02 09:00", ["2027-01-02 09:00"]],
  ["FREQ=DAILY;UNTIL=20270103T080000Z", "2027-01-02 09:00", ["2027-01-02 09:00", "2027-01-03 09:00"]],
  ["FREQ=DAILY;COUNT=2", "2027-03-28 02:30", ["2027-03-28 03:00", "2027-03-29 02:30"]],
  ["FREQ=DAILY;COUNT=2", "2027-10-31 02:30", ["2027-10-31 02:30", "2027-11-01 02:30"]],
  ["FREQ=YEARLY;BYDAY=20MO;COUNT=2", "2027-01-01 09:00", ["2027-05-17 09:00", "2028-05-15 09:00"]],
  ["FREQ=YEARLY;BYWEEKNO=-1;BYDAY=SU;COUNT=2", "2027-01-01 09:00", ["2027-01-03 09:00", "2028-01-02 09:00"]],
  [
    "FREQ=MONTHLY;BYDAY=FR;BYHOUR=9,17;BYSETPOS=2,-2;COUNT=3",
    "2027-02-01 00:00",
    ["2027-02-05 17:00", "2027-02-26 09:00", "2027-03-05 17:00"],
  ],
  [
    "FREQ=DAILY;BYHOUR=9,17;COUNT=3\nEXDATE:20270102T170000",
    "2027-01-02 09:00",
    ["2027-01-02 09:00", "2027-01-03 09:00"],
  ],
  ["FREQ=DAILY;BYHOUR=9;COUNT=3", undefined, ["2027-01-02 09:00", "2027-01-03 09:00"]],
])("%s from %s", (rrule, anchor, expected) => {
  expect(ticks(rule(rrule, anchor))).toEqual(expected);
});

const EVENT = `BEGIN:VCALENDAR
BEGIN:VTIMEZONE
TZID:America/New_York
BEGIN:DAYLIGHT
DTSTART:19700308T020000
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=2SU
END:DAYLIGHT
END:VTIMEZONE
BEGIN:VEVENT
SUMMARY:Review
DTSTART;TZID=America/New_York:20270302T090000
RRULE:FREQ=WEEKLY;INTER
 VAL=2;COUNT=3
EXDATE:20270316T130000Z
END:VEVENT
END:VCALENDAR`;

test.each([
  EVENT,
  `\uFEFF${EVENT.replaceAll("\n", "\r\n")}`,
  "dtstart;tzid=America/New_York:20270302T090000 rrule:freq=weekly;interval=2;count=3; exdate;value=date:20270316",
])("pasted text %# brings its start, its zone and its exceptions", (rrule) => {
  const timing = parseTiming({ rrule }, { now: NOW, timezone: "UTC" });
  expect(timing.timezone).toBe("America/New_York");
  expect(ticks(timing)).toEqual(["2027-03-02 09:00", "2027-03-30 09:00"]);
  expect(normalizeTiming(timing, NOW)).toEqual(timing);
});

test.each([
  ["FREQ=HOURLY", "use an interval"],
  ["BYDAY=MO", "FREQ to be"],
  ["FREQ=WEEKLY;BYDAYS=MO", 'Did you mean "BYDAY"'],
  ["FREQ=WEEKLY;BYDAY=2MO", "can't be combined"],
  ["FREQ=DAILY;COUNT=2;UNTIL=20280101", "can't be combined"],
  ["FREQ=MONTHLY;BYMONTHDAY=0", "except 0"],
  ["FREQ=DAILY;UNTIL=20260101", "never ticks"],
  ["FREQ=DAILY\nRDATE:20270101", "RDATE is not supported"],
  ["RRULE:FREQ=DAILY\nRRULE:FREQ=WEEKLY", "one rule"],
  [EVENT, "America/New_York"],
])("%j is refused", (rrule, words) => {
  expect(refusal(() => rule(rrule))).toMatchObject({ field: "preset.rrule", message: expect.stringContaining(words) });
});

test("a rule that has run out stays valid, and says so", () => {
  const { preview, warnings } = previewTiming(rule("FREQ=DAILY;COUNT=2", "2020-01-01 09:00"), { from: NOW, count: 1 });
  expect([preview, warnings[0]?.en]).toEqual([[], "Its last tick has passed."]);
});

test("a restart policy leaves a rule's anchor alone", () => {
  const options = { from: at("2027-01-12T12:00Z"), count: 1, last_tick_at: NOW, missed_policy: "restart_and_wait" };
  expect(previewTiming(rule("FREQ=DAILY;INTERVAL=7", "2027-01-01 09:00"), options).preview).toEqual([
    at("2027-01-15T08:00Z"),
  ]);
});

test.each([
  ["FREQ=WEEKLY;INTERVAL=2", "Every 2 weeks, Tue at 09:00", "Каждые 2 недели, Вт в 09:00"],
  [
    "FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;COUNT=3",
    "Every year, November, on the 4th Thursday of the month at 09:00, 3 times",
    "Каждый год, ноябрь, в четвёртый четверг месяца в 09:00, всего срабатываний: 3",
  ],
  [
    "FREQ=YEARLY;BYYEARDAY=100,-1",
    "Every year, on the 100th and the last day of the year at 09:00",
    "Каждый год, в 100-й и последний день года в 09:00",
  ],
])("%s in words", (rrule, en, ru) => {
  expect(describeTiming(rule(rrule, "2027-03-02 09:00"))).toEqual({ en, ru });
});
