import type { ScheduleList } from "../../src/model/views/schedules.ts";
import { get, type Query } from "../api/client.ts";

/** The marked schedules or, with `all`, every one that matches except the marked. */
export interface Selection {
  all: boolean;
  marked: number[];
}

export const NOTHING: Selection = { all: false, marked: [] };

export const isSelected = ({ all, marked }: Selection, id: number): boolean => all !== marked.includes(id);
export const countOf = ({ all, marked }: Selection, total: number): number =>
  all ? total - marked.length : marked.length;

export const toggled = ({ all, marked }: Selection, id: number): Selection => ({
  all,
  marked: marked.includes(id) ? marked.filter((each) => each !== id) : [...marked, id],
});

const BATCH = 100;

/** In batches. */
export async function* selectedIds(selection: Selection, query: Query): AsyncGenerator<number[]> {
  if (!selection.all) {
    for (let at = 0; at < selection.marked.length; at += BATCH) yield selection.marked.slice(at, at + BATCH);
    return;
  }
  // They are read in the order of their ids, which no action changes, so none is met twice.
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page: ScheduleList = await get("schedules", { ...query, sort: "id", limit: BATCH, cursor });
    const ids = page.items.map(({ id }) => id).filter((id) => isSelected(selection, id));
    if (ids.length > 0) yield ids;
    cursor = page.next_cursor;
  }
}
