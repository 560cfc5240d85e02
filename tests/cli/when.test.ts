import { expect, test } from "vitest";
import { parseWhen } from "../../src/cli/flags/when.ts";

// A Wednesday, 14:20:35 in Berlin.
const outlook = { zone: "Europe/Berlin", now: Date.parse("2027-01-20T13:20:35.500Z") };

test.each([
  ["now", "2027-01-20T13:20:35.500Z"],
  ["02:30", "2027-01-20T01:30Z"],
  ["23:00", "2027-01-19T22:00Z"],
  ["  Yesterday  at 2:30 ", "2027-01-19T01:30Z"],
  ["yesterday", "2027-01-18T23:00Z"],
  ["today 3pm", "2027-01-20T14:00Z"],
  ["12:15 am", "2027-01-19T23:15Z"],
  ["вчера 02:30", "2027-01-19T01:30Z"],
  ["позавчера в 9:00:15", "2027-01-18T08:00:15Z"],
  ["2027-01-15 02:30", "2027-01-15T01:30Z"],
  ["2027-07-15T02:30", "2027-07-15T00:30Z"],
  ["5.01.2027 02:30", "2027-01-05T01:30Z"],
  ["2027-01-15T02:30:00Z", "2027-01-15T02:30Z"],
  ["2027-01-15 02:30 +03:00", "2027-01-14T23:30Z"],
  ["2h ago", "2027-01-20T11:20Z"],
  ["1h30m", "2027-01-20T11:50Z"],
  ["10 seconds ago", "2027-01-20T13:20:25Z"],
  ["3 дня назад", "2027-01-17T13:20Z"],
  ["last monday 9:00", "2027-01-18T08:00Z"],
  ["sat 9:00", "2027-01-16T08:00Z"],
  ["wednesday 9:00", "2027-01-20T08:00Z"],
  ["wednesday 18:00", "2027-01-13T17:00Z"],
  ["last wed 9:00", "2027-01-13T08:00Z"],
  ["в прошлую пятницу в 9:00", "2027-01-15T08:00Z"],
  // The clock skips this time, and then repeats one.
  ["2027-03-28 02:30", "2027-03-28T01:00Z"],
  ["2027-10-31 02:30", "2027-10-31T00:30Z"],
])("looking back, %s", (typed, instant) => {
  expect(parseWhen("--at", typed, { ...outlook, toward: "past" })).toBe(new Date(instant).toISOString());
});

test.each([
  ["02:30", "2027-01-21T01:30Z"],
  ["2h", "2027-01-20T15:20:35.500Z"],
  ["in 1 week", "2027-01-27T13:20:35.500Z"],
  ["через 5 минут", "2027-01-20T13:25:35.500Z"],
  ["завтра 9:00", "2027-01-21T08:00Z"],
  ["monday", "2027-01-24T23:00Z"],
  ["wednesday 18:00", "2027-01-20T17:00Z"],
  ["next wednesday 18:00", "2027-01-27T17:00Z"],
])("looking ahead, %s", (typed, instant) => {
  expect(parseWhen("--until", typed, { ...outlook, toward: "future" })).toBe(new Date(instant).toISOString());
});

test("yesterday is a day on the calendar, not 24 hours", () => {
  const now = Date.parse("2027-03-28T22:30Z");
  expect(parseWhen("--at", "yesterday 01:00", { ...outlook, now, toward: "past" })).toBe("2027-03-28T00:00:00.000Z");
});

test("a day can stand for its end, unless it has a time", () => {
  const end = (typed: string) => parseWhen("--to", typed, { ...outlook, toward: "past", dayEnd: true });
  expect([end("2027-01-15"), end("2027-01-15 00:00")]).toEqual([
    "2027-01-15T22:59:59.000Z",
    "2027-01-14T23:00:00.000Z",
  ]);
});

test.each([
  "",
  "soon",
  "25:00",
  "13pm",
  "5",
  "2027-02-30",
  "2027-02-30T00:00Z",
  "in 2h ago",
  "2 moons",
  "999999999w",
  "last",
])("%j is refused", (typed) => {
  expect(() => parseWhen("--at", typed, { ...outlook, toward: "past" })).toThrow(/^--at: expected a time such as/);
});
