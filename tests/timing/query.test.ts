import { expect, test } from "vitest";
import { compile, maskFromRow, previewTiming, readQueryRows } from "../../src/timing/index.ts";
import { iso, NOW, refusal, spec } from "./support.ts";

const query = spec("query", { connection: "db", sql: "SELECT 1" }, { timezone: "UTC" });

test.each([
  [{ Hour: 7 }, { hours: "7", minutes: "0" }],
  [
    { MONTH: "3-9/3", day: "" },
    { months: "3-9/3", days: "1", hours: "0", minutes: "0" },
  ],
  [{ Hour: "/5", Minute: null, note: "x" }, { hours: "/5" }],
  [
    { Day: 2n, Second: 0 },
    { days: "2", seconds: "0" },
  ],
])("row %# is a mask", (row, mask) => {
  expect(maskFromRow(row)).toEqual(mask);
});

test("rows are a union, whatever their order and repeats", () => {
  const rows = readQueryRows(
    [{ hour: 19 }, { hour: "07" }, { hour: 7, minute: 0 }, { hour: "/12" }],
    ["hour", "minute"],
  );
  expect(rows).toEqual(readQueryRows([{ Hour: "/12" }, { Hour: 7 }, { Hour: 19 }], ["Hour"]));
  expect(previewTiming(query, { from: NOW, count: 3, rows }).preview.map(iso)).toEqual([
    "2027-01-01T19:00:00Z",
    "2027-01-01T22:07:13Z",
    "2027-01-02T07:00:00Z",
  ]);
});

test("no rows means no ticks", () => {
  expect(compile(query, { anchor: NOW, rows: readQueryRows([], ["Hour"]) }).next(NOW)).toBeNull();
});

test.each([
  [[], ["hours"], 'Did you mean "Hour"'],
  [[{ Hour: 1 }, { Hour: 24 }], ["Hour"], "Row 2"],
  [[{ Hour: null }], ["Hour"], "must have a value"],
  [Array.from({ length: 1001 }, (_, i) => ({ Minute: Math.floor(i / 60), Second: i % 60 })), ["Minute"], "1000"],
  [Array.from({ length: 21 }, (_, i) => ({ Second: `/${i + 1}` })), ["Second"], '20 of them with "/n"'],
])("bad result %# is refused", (rows, columns, words) => {
  expect(refusal(() => readQueryRows(rows, columns))).toMatchObject({
    field: "preset.sql",
    message: expect.stringContaining(words),
  });
});

test.each([
  [{ Year: 2027, Month: 3, Day: 1, Hour: 9 }, ["2027-03-01T09:00:00Z"]],
  [{ Year: 2026, Month: 3, Day: 1 }, []],
  [{ year: "2028-2029" }, ["2028-01-01T00:00:00Z", "2029-01-01T00:00:00Z"]],
  [{ Year: null, Weekday: 1 }, ["2027-01-04T00:00:00Z", "2027-01-11T00:00:00Z", "2027-01-18T00:00:00Z"]],
])("the year and the weekday are honoured in %o", (row, ticks) => {
  const rows = readQueryRows([row], Object.keys(row));
  expect(previewTiming(query, { from: NOW, count: 3, rows }).preview.map(iso)).toEqual(ticks);
});

test.each([
  ["Minutes", "Minute"],
  ["day_of_week", "Weekday"],
])("the column %s is not passed over", (column, meant) => {
  expect(refusal(() => readQueryRows([], ["Hour", column])).message).toContain(`Did you mean "${meant}"`);
});
