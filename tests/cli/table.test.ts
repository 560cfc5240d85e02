import fc from "fast-check";
import widthOf from "string-width";
import { expect, test } from "vitest";
import { typedValue } from "../../src/cli/flags/assignments.ts";
import { duration, relative } from "../../src/cli/show/words.ts";
import { type Column, renderTable } from "../../src/cli/terminal/table.ts";

const columns: Column<string[]>[] = [
  { title: "NAME", cell: (row) => row[0], fit: "cut" },
  { title: "EXTRA", cell: (row) => row[1], optional: true },
  { title: "NOTE", cell: (row) => row[2], fit: "wrap" },
];

test("wide and Cyrillic characters line up, and an empty column is left out", () => {
  const rows = ["日本語", "отчёт", "e\u0301", "👍"].map((name) => [name, "", "x"]);
  expect(renderTable(rows, columns)).toEqual([
    "NAME    NOTE",
    "日本語  x",
    "отчёт   x",
    "e\u0301       x",
    "👍      x",
  ]);
});

test("a narrow terminal drops, cuts and wraps; a pipe gets everything", () => {
  const row = ["a-rather-long-schedule-name", "extra", "one two three four five six"];
  expect(renderTable([row], columns, 34)).toEqual([
    "NAME              NOTE",
    "a-rather-long-s…  one two three",
    "                  four five six",
  ]);
  expect(renderTable([row], columns)[1]).toBe(row.join("  "));
});

test("no text controls the terminal or overflows it", () => {
  const unit = fc.constantFrom(..."aя日👍 \n\t\r\x1b[\x07\x9b\u202e\u0301");
  const rows = fc.array(fc.array(fc.string({ unit, size: "medium" }), { minLength: 3, maxLength: 3 }), {
    maxLength: 3,
  });
  fc.assert(
    fc.property(rows, fc.integer({ min: 30, max: 100 }), (cells, room) => {
      for (const line of renderTable(cells, columns, room)) {
        expect(line).not.toMatch(/[\p{Cc}\u202e]/u);
        expect(widthOf(line)).toBeLessThanOrEqual(room);
      }
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("times are short", () => {
  const at = (seconds: number) => relative(new Date(1e12 + seconds * 1000).toISOString(), 1e12);
  expect([0, 59, 3600, 3725, -90_000].map(at)).toEqual(["now", "in 59s", "in 1h", "in 1h 2m", "1d 1h ago"]);
  expect([7, 1540, 125_000].map(duration)).toEqual(["7ms", "1.5s", "2m 5s"]);
});

test("a value is JSON only where that loses nothing", () => {
  const written = ["7", "true", "[1]", '"7"', "007", "1.10", "12345678901234567890", "a=b", ""];
  expect(written.map(typedValue)).toEqual([7, true, [1], "7", ...written.slice(4)]);
});
