import type { EventView } from "../../model/views/history.ts";
import type { RunView } from "../../model/views/runs.ts";
import type { ScheduleView } from "../../model/views/schedules.ts";
import { formatLocal } from "../../timing/zones/zones.ts";
import { list, pathOf } from "../client.ts";
import { say } from "../language.ts";
import { type ListFlags, sayMore } from "../listing.ts";
import { printTable } from "../terminal/table.ts";
import { runColumns } from "./run.ts";

const dueOf = (row: RunView | EventView): string => String("id" in row ? row.due_at : row.last_due_at);

/** Lists a schedule's runs with its missed ticks in their places. If it has missed none, it prints nothing and gives false. */
export async function showWithMisses(
  { id, timezone: zone }: ScheduleView,
  query: { since?: string; until?: string },
  flags: ListFlags,
): Promise<boolean> {
  const limit = flags.all ? undefined : flags.limit;
  const events = await list<EventView>(`${pathOf("schedules", id)}/events`, { type: "missed" }, limit);
  const [since, until] = [Date.parse(query.since ?? ""), Date.parse(query.until ?? "")];
  const misses = events.items.filter(
    (miss) => !(Date.parse(dueOf(miss)) < since || Date.parse(String(miss.due_at)) >= until),
  );
  if (misses.length === 0) return false;
  const runs = await list<RunView>("/runs", query, limit);
  const rows = [...runs.items, ...misses].sort((a, b) => dueOf(b).localeCompare(dueOf(a)));
  const columns = runColumns(zone).map((column, index, all) => ({
    ...column,
    cell(row: RunView | EventView) {
      if ("id" in row) return column.cell(row);
      if (index === all.length - 1) return row.message;
      const status = { text: say("missed", "не состоялся"), style: "red" } as const;
      return [null, status, formatLocal(zone, Date.parse(dueOf(row)))][index];
    },
  }));
  printTable(rows.slice(0, limit), columns);
  if (runs.next_cursor || events.next_cursor || rows.length > (limit ?? rows.length)) sayMore();
  return true;
}
