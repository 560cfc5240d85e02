import { paint, plain, type Style } from "./terminal.ts";
import { linesOf, width } from "./width.ts";

export type Cell = string | { text: string; style?: Style };

export interface Column<Row> {
  title: string;
  cell(row: Row): Cell | null | undefined;
  /** How it gives way in a narrow terminal; without this it keeps its width. Only `wrap` keeps line breaks. */
  fit?: "cut" | "wrap";
  /** Left out where room is short, the rightmost first. */
  optional?: boolean;
}

const GAP = "  ";
// Columns that give way go down to the first width before others are left out, and to the second after that.
const COMFORTABLE = 26;
const NARROWEST = 14;

/** Narrows the widest of the columns that give way, evenly, until the table fits or none can give more. */
function squeezed(columns: { natural: number; fit?: string }[], room: number, least: number) {
  for (let cap = Math.max(room, least); ; cap--) {
    const widths = columns.map(({ natural, fit }) => (fit ? Math.min(natural, cap) : natural));
    const fits = widths.reduce((sum, each) => sum + each + GAP.length, -GAP.length) <= room;
    if (fits || cap === least) return { widths, fits };
  }
}

/** Aligned lines. A column with nothing in it is left out. With no `room`, as in a pipe, nothing is shortened. */
export function renderTable<Row>(rows: Row[], all: Column<Row>[], room?: number): string[] {
  const titled = all.some((column) => column.title);
  const columns = all.flatMap((column) => {
    const cells = rows.map((row) => {
      const cell = column.cell(row) ?? "";
      const { text, style } = typeof cell === "string" ? { text: cell, style: undefined } : cell;
      return {
        lines: plain(text)
          .replace(column.fit === "wrap" ? /\t/g : /[\n\t]+/g, " ")
          .trimEnd()
          .split("\n"),
        style,
      };
    });
    if (cells.every((cell) => cell.lines.join() === "")) return [];
    if (titled) cells.unshift({ lines: [column.title], style: "dim" });
    const natural = cells.flatMap((cell) => cell.lines).reduce((most, line) => Math.max(most, width(line)), 0);
    return [{ ...column, cells, natural }];
  });
  for (const column of columns.toReversed())
    if (room && column.optional && !squeezed(columns, room, column.fit ? NARROWEST : COMFORTABLE).fits)
      columns.splice(columns.indexOf(column), 1);
  const widths = room ? squeezed(columns, room, NARROWEST).widths : columns.map((column) => column.natural);

  return (columns[0]?.cells ?? []).flatMap((_, index) => {
    const row = columns.map(({ cells, fit }, at) => {
      const [{ lines = [], style } = {}, size = 0] = [cells[index], widths[at]];
      return { lines: lines.flatMap((line) => linesOf(line, size, fit)), style, size };
    });
    return Array.from({ length: Math.max(...row.map(({ lines }) => lines.length)) }, (_, line) =>
      row
        .map(({ lines: { [line]: part = "" }, style, size }) => paint(style, part) + " ".repeat(size - width(part)))
        .join(GAP)
        .trimEnd(),
    );
  });
}

export function printTable<Row>(rows: Row[], columns: Column<Row>[]): void {
  const lines = renderTable(rows, columns, process.stdout.columns);
  process.stdout.write(lines.map((line) => `${line}\n`).join(""));
}

export type Fact = [label: string, value: Cell | null | undefined | false];

/** Labels with their values; one that has no value is left out. */
export function printFacts(facts: Fact[]): void {
  const known = facts.filter(([, value]) => value);
  printTable(known, [
    { title: "", cell: ([text]) => ({ text: `  ${text}`, style: "dim" }) },
    { title: "", cell: ([, value]) => value || null, fit: "wrap" },
  ]);
}
