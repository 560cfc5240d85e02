import { nearest } from "../../language/nearest.ts";
import { text } from "../../language/text.ts";
import { badValue, TimingError } from "../error.ts";
import type { QueryRow } from "../spec.ts";
import { RANGES, type Unit } from "./field.ts";
import { readMask } from "./presets.ts";

const MAX_ROWS = 1000;
/** Rows with `/n` make every day different, which is what makes counting missed ticks costly. */
const MAX_COUNTED_ROWS = 20;

const COLUMNS: [name: string, unit: Unit | "years"][] = [
  ["Year", "years"],
  ["Month", "months"],
  ["Day", "days"],
  ["Weekday", "weekdays"],
  ["Hour", "hours"],
  ["Minute", "minutes"],
  ["Second", "seconds"],
];
const NAMES = COLUMNS.map(([name]) => name);
const OTHER_NAMES = new Map([
  ["dayofmonth", "Day"],
  ["dayofweek", "Weekday"],
]);

/** The `mask` preset that means the same as a row with some of the columns above, in any letter case. */
export function maskFromRow(row: Record<string, unknown>): QueryRow {
  const cells = new Map(Object.entries(row).map(([name, value]) => [name.toLowerCase(), value]));
  const given = COLUMNS.map(([name, unit]) => readMask(cells.get(name.toLowerCase()), unit));
  const smallest = given.findLastIndex((source) => source !== undefined);
  if (smallest < 0) {
    const names = NAMES.join(", ");
    const message = text(
      `At least one of ${names} must have a value.`,
      `Нужно заполнить хотя бы одно из полей ${names}.`,
    );
    throw new TimingError("preset", message);
  }
  const counted = given[smallest]?.startsWith("/");
  const mask: QueryRow = {};
  for (const [index, [, unit]] of COLUMNS.entries()) {
    // Empty seconds already mean 0, and an empty weekday is any day.
    const atMinimum = index > smallest && !counted && unit !== "seconds" && unit !== "weekdays" && unit !== "years";
    const source = atMinimum ? String(RANGES[unit].min) : given[index];
    if (source !== undefined) mask[unit] = source;
  }
  return mask;
}

function readRow(row: Record<string, unknown>, index: number): QueryRow {
  try {
    return maskFromRow(row);
  } catch (error) {
    if (!(error instanceof TimingError)) throw error;
    const { en, ru } = error.text;
    throw new TimingError("preset.sql", text(`Row ${index + 1}: ${en}`, `Строка ${index + 1}: ${ru}`));
  }
}

/** Ignoring a column such as "Minutes" would tick at the wrong time. */
function refuseNearMisses(columns: string[]): void {
  const given = new Set(columns.map((column) => column.toLowerCase()));
  for (const column of columns) {
    const singular = column.toLowerCase().replaceAll("_", "").replace(/s$/, "");
    const name = NAMES.find((each) => each.toLowerCase() === singular) ?? OTHER_NAMES.get(singular);
    if (name && !given.has(name.toLowerCase()))
      throw badValue("preset.sql", column, text("a column's exact name", "точное имя столбца"), name);
  }
}

/** Checks a query's result. Results that mean the same come out equal, whatever their order or repeats. */
export function readQueryRows(rows: Record<string, unknown>[], columns: string[]): QueryRow[] {
  if (!columns.some((column) => NAMES.some((name) => name.toLowerCase() === column.toLowerCase()))) {
    const names = NAMES.join(", ");
    const form = text(`at least one of the columns ${names}`, `хотя бы один из столбцов ${names}`);
    const suggestion = columns.map((column) => nearest(column, NAMES)).find(Boolean);
    throw badValue("preset.sql", columns.join(", "), form, suggestion);
  }
  refuseNearMisses(columns);
  const distinct = new Map<string, QueryRow>();
  const counted = new Set<string>();
  for (const [index, row] of rows.entries()) {
    const mask = readRow(row, index);
    const key = JSON.stringify(mask);
    distinct.set(key, mask);
    if (Object.values(mask).some((source) => source.startsWith("/"))) counted.add(key);
    if (distinct.size > MAX_ROWS || counted.size > MAX_COUNTED_ROWS) {
      const message = text(
        `A query may return ${MAX_ROWS} different rows, ${MAX_COUNTED_ROWS} of them with "/n". Fold them with masks such as "9-18".`,
        `Запрос может вернуть до ${MAX_ROWS} разных строк, из них до ${MAX_COUNTED_ROWS} с "/n". Объедините их масками вроде "9-18".`,
      );
      throw new TimingError("preset.sql", message);
    }
  }
  return [...distinct].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, mask]) => mask);
}
