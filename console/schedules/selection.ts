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

export async function* selectedIds(selection: Selection, query: Query): AsyncGenerator<number> {
  if (!selection.all) return yield* selection.marked;
  // By id, which pausing does not change, so that none is met twice.
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page: ScheduleList = await get("schedules", { ...query, sort: "id", limit: 500, cursor });
    yield* page.items.map(({ id }) => id).filter((id) => isSelected(selection, id));
    cursor = page.next_cursor;
  }
}
