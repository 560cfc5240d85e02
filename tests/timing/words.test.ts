import { expect, test } from "vitest";
import * as timing from "../../src/timing/index.ts";
import { at, cron, iso, NOW, OFFICE, spec } from "./support.ts";

test.each([
  [cron("*/15 9-17 * * 1-5"), "Mon–Fri, 09–18, every 15 min", "Пн–Пт, 09–18, каждые 15 мин"],
  [spec("interval", { every_minutes: 15 }, OFFICE), "09–18, every 15 min", "09–18, каждые 15 мин"],
  [spec("interval", { every_minutes: 21 }), "Every 21 min", "Каждую 21 минуту"],
  [spec("interval", { every_seconds: 90 }), "Every 90 s", "Каждые 90 с"],
  [spec("mask", { minutes: "/60" }), "Every 60 min", "Каждые 60 мин"],
  [spec("mask", { hours: "/5", minutes: "30" }), "Every 5 hours at :30", "Каждые 5 часов в :30"],
  [spec("mask", { days: "/3", hours: "2", minutes: "30" }), "Every 3 days at 02:30", "Каждые 3 дня в 02:30"],
  [spec("mask", { months: "/2" }), "Every 2 months", "Каждые 2 месяца"],
  [spec("weekly", { time: "9:00", weekdays: [0, 3] }), "Wed, Sun at 09:00", "Ср, Вс в 09:00"],
  [
    spec("monthly", { time: "9:00", days: [1, 22] }),
    "On the 1st and 22nd of the month at 09:00",
    "1-го и 22-го числа в 09:00",
  ],
  [cron("0 2,12 * * *"), "Every day at 02:00 and 12:00", "Каждый день в 02:00 и 12:00"],
  [cron("30 9-17 * * *"), "Every hour from 09:30 to 17:30", "Каждый час с 09:30 до 17:30"],
  [cron("*/5 22-5 * * *"), "22–06, every 5 min", "22–06, каждые 5 мин"],
  [cron("*/5 */2 * * *"), "Every 2nd hour, every 5 min", "Каждый 2-й час, каждые 5 мин"],
  [cron("*/10 5 * * * *"), "During :05, every 10 s", "В течение минуты :05, каждые 10 с"],
  [cron("@hourly"), "Every hour", "Каждый час"],
  [cron("@yearly"), "On the 1st of January at 00:00", "1 января в 00:00"],
  [cron("0 0 * 6-8 *"), "June–August, every day at 00:00", "Июнь–август, каждый день в 00:00"],
  [cron("0 5 * * FRIL"), "On the last Friday of the month at 05:00", "В последнюю пятницу месяца в 05:00"],
  [cron("0 5 * * 2#2"), "On the 2nd Tuesday of the month at 05:00", "Во второй вторник месяца в 05:00"],
  [cron("0 0 13 * 5"), "On the 13th of the month and also on Fri at 00:00", "13-го числа, а также Пт в 00:00"],
  [spec("once", { at: "2027-05-01T07:00:00Z" }), "Once, on 2027-05-01 at 09:00", "Один раз, 01.05.2027 в 09:00"],
  [spec("on_start", {}), "Each time an instance starts", "При каждом запуске экземпляра"],
])("words %#", (given, en, ru) => {
  expect(timing.describeTiming(given)).toEqual({ en, ru });
});

test.each([
  [spec("mask", {}), "Every field is empty"],
  [spec("mask", { hours: "9" }), "minutes are not restricted"],
  [cron("* */2 * * *"), "minutes are not restricted"],
  [cron("*/45 * * * *"), "gaps are not all 45"],
  [cron("0 0 13 * 5"), "either one"],
  [cron("0 0 1-7 * */7"), "must match both"],
  [spec("monthly", { time: "9:00", days: [31] }), "no day 31"],
  [spec("interval", { every_minutes: 1440 }), "elapsed time"],
  [spec("mask", { days: "/2" }), "moment of creation"],
  [spec("mask", { months: "2", days: "13", weekdays: "5", hours: "0", minutes: "0" }), "more than a year"],
  [spec("once", { at: "2020-01-01" }), "has passed"],
])("warning %#", (given, words) => {
  expect(timing.timingWarnings(given, NOW).map(({ en }) => en)).toEqual([expect.stringContaining(words)]);
});

test("ordinary timings get no warning", () => {
  const ordinary = ["* * * * *", "* 9-17 * * *", "*/15 9-17 * * 1-5", "0 0 L * *", "0 0 25-31 * *", "@monthly"];
  expect(ordinary.flatMap((expression) => timing.timingWarnings(cron(expression), NOW))).toEqual([]);
});

test.each([
  ["* * * * *", "every_minute"],
  ["*/5 * * * *", null],
  ["30 2 * * *", "nightly"],
  ["0 14 * * *", null],
  ["@weekly", "weekly"],
  ["0 9 * * 5L", "monthly"],
  ["@yearly", null],
])("the cadence of %s is %s", (expression, cadence) => {
  expect(timing.cadenceOf(cron(expression))).toBe(cadence);
});

const SPRING = "clocks go forward from 02:00 to 03:00.";
const AUTUMN = "clocks go back from 03:00 to 02:00.";

test.each([
  [cron("30 2 * * *"), "2027-03-27", [`2027-03-28T01:00:00Z Moved from 02:30: ${SPRING}`]],
  [cron("30 2 * * *"), "2027-10-30", [`2027-10-31T00:30:00Z Only at the first 02:30: ${AUTUMN}`]],
  [cron("30 * * * *"), "2027-03-28", [`2027-03-28T01:00:00Z No tick at 02:30: ${SPRING}`]],
  [cron("30 * * * *"), "2027-10-31", [`2027-10-31T01:30:00Z The second 02:30 of the day: ${AUTUMN}`]],
  [cron("0 9 * * *"), "2027-03-27", []],
  [spec("interval", { every_minutes: 30 }), "2027-10-31", []],
])("notes %#", (given, from, expected) => {
  const { notes } = timing.previewTiming(given, { from: at(from), count: 4 });
  expect(notes.map((note) => `${iso(note.at)} ${note.text.en}`)).toEqual(expected);
});

test.each([
  [cron("30 2 * * *"), "2027-03-28T01:00:00Z", "tick"],
  [cron("30 2 * * *"), "2027-03-28T01:30:00Z", "clock_change"],
  [cron("30 2 * * *"), "2027-10-31T01:30:00Z", "clock_change"],
  [cron("30 * * * *"), "2027-03-28T01:00:00Z", "clock_change"],
  [cron("30 2 * * *"), "2027-10-31T01:31:00Z", "not_a_tick"],
  [cron("0 * * * *", OFFICE), "2027-02-01T03:00:00Z", "outside_window"],
])("instant %# is explained", (given, instant, reason) => {
  expect(timing.explainInstant(given, { anchor: null }, at(instant))).toBe(reason);
});

test("a nearby clock change is put in words", () => {
  const near = (instant) => timing.clockChangeNear("Europe/Berlin", at(instant))?.en;
  expect(near("2027-03-28T03:00:00Z")).toBe(`On 2027-03-28 in Europe/Berlin, ${SPRING}`);
  expect(near("2027-03-28T12:00:00Z")).toBeUndefined();
});
