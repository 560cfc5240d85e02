// A freeze is a pause that is planned ahead, for many schedules. It changes nothing in them: the planner drops the
// ticks that fall in it, and runs are held until it ends.
import { z } from "zod";
import type { Gap } from "../../timing/index.ts";
import { instant, shortText } from "../fields.ts";
import type { Schedule } from "../schedules/schedule.ts";
import { CLEANUP } from "../scripts/script.ts";

export const freezeFields = z.strictObject({
  from: instant.describe("Included"),
  to: instant.describe("Not included"),
  tags: z.array(shortText).max(50).optional().describe("It covers schedules with any of these; with none, all"),
  note: z.string().max(1000).nullish(),
});

export interface Freeze {
  name: string;
  from_at: number;
  to_at: number;
  tags: string[];
  note: string | null;
  team: string | null;
}

/**
 * One version of a freeze. An edit or a deletion closes the row and, for an edit, adds another. So a change never
 * reaches into the past, and the rows say for any moment what was frozen.
 */
export interface StoredFreeze extends Freeze {
  id: number;
  owner: string | null;
  source: string | null;
  version: number;
  written_at: number;
  replaced_at: number | null;
}

/** When this version is in force. It is empty if it never was. */
export const spanOf = ({ from_at, to_at, written_at, replaced_at }: StoredFreeze): Gap => ({
  from: Math.max(from_at, written_at),
  to: Math.min(to_at, replaced_at ?? to_at),
});

type Covered = Pick<Schedule, "definition">;

const covers = ({ tags }: Freeze, { definition }: Covered): boolean =>
  tags.length === 0 ? definition.script_id !== CLEANUP : tags.some((tag) => definition.tags.includes(tag));

/** The freeze that a schedule is in at a time; of several, the one that ends last. Pass `catalog.freezes`. */
export function frozenAt(freezes: readonly StoredFreeze[], schedule: Covered, at: number): StoredFreeze | null {
  let found: StoredFreeze | null = null;
  for (const freeze of freezes) {
    const { from, to } = spanOf(freeze);
    if (at >= from && at < to && covers(freeze, schedule) && (!found || freeze.to_at > found.to_at)) found = freeze;
  }
  return found;
}

/** The times between `from` and `to`, both included, in which a schedule is frozen: ascending, and apart. */
export function frozenSpans(freezes: readonly StoredFreeze[], schedule: Covered, from: number, to: number): Gap[] {
  const spans = freezes.flatMap((freeze) => {
    const span = spanOf(freeze);
    return span.from < span.to && span.to > from && span.from <= to && covers(freeze, schedule) ? span : [];
  });
  const merged: Gap[] = [];
  for (const span of spans.sort((a, b) => a.from - b.from)) {
    const last = merged.at(-1);
    if (last && span.from <= last.to) last.to = Math.max(last.to, span.to);
    else merged.push(span);
  }
  return merged;
}
