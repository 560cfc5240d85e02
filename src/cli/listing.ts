import type { Command } from "commander";
import { list, type Query } from "./client.ts";
import { JSON_FLAG, type Json, positiveNumber } from "./define.ts";
import { say } from "./language.ts";
import { type Column, printTable } from "./terminal/table.ts";
import { printJson, remark } from "./terminal/terminal.ts";

export interface ListFlags extends Json {
  limit?: number;
  all?: boolean;
}

/** For a list that has no end: it shows the newest unless told otherwise. */
export const withHistoryFlags = (command: Command): Command =>
  command
    .option("-n, --limit <n>", "how many to show", positiveNumber, 20)
    .option("--all", "show them all")
    .option(...JSON_FLAG);

export const sayMore = (): void => remark(say("There are more: raise --limit.", "Показано не всё: увеличьте --limit."));

export async function showList<Row>(
  flags: ListFlags,
  request: { path: string; query?: Query; empty: string },
  columns: Column<Row>[] | ((rows: Row[]) => Promise<Column<Row>[]>),
): Promise<Row[]> {
  const found = await list<Row>(request.path, request.query, flags.all ? undefined : flags.limit);
  if (flags.json) printJson(found);
  else if (found.items.length === 0) remark(request.empty);
  else printTable(found.items, Array.isArray(columns) ? columns : await columns(found.items));
  if (found.next_cursor && !flags.json) sayMore();
  return found.items;
}

/** A table leaves out a column that is empty, so this shows only where teams are in use. */
export const teamColumn = (): Column<{ team: string | null }> => ({
  title: say("TEAM", "КОМАНДА"),
  cell: (row) => row.team,
  fit: "cut",
});
