import { isKnownTo } from "../../model/calendars/sharing.ts";
import { DAY_MS, iso } from "../../model/fields.ts";
import { spanOf } from "../../model/freezes/freeze.ts";
import type { OverviewView } from "../../model/views/overview.ts";
import type { Context } from "../context.ts";

const NOTICE_MS = 14 * DAY_MS;

/** The freezes that were in force since `since`, or soon will be. */
export function freezesAround(
  { cluster, actor }: Context,
  since: number,
  now: number,
): OverviewView["timeline"]["freezes"] {
  const shown = new Map<string, { from: number; to: number; tags: string[]; note: string | null }>();
  for (const freeze of cluster.catalog.freezes.toSorted((a, b) => a.id - b.id)) {
    const { from, to } = spanOf(freeze);
    if (from >= to || to <= since || from > now + NOTICE_MS || !isKnownTo(actor, "view", freeze)) continue;
    // The versions of a freeze that was edited while in force are shown as one.
    const earlier = shown.get(freeze.name);
    shown.set(freeze.name, {
      from: earlier?.to === from ? earlier.from : from,
      to,
      tags: freeze.tags,
      note: freeze.note,
    });
  }
  return [...shown]
    .sort(([, a], [, b]) => a.from - b.from)
    .map(([name, { from, to, tags, note }]) => ({ name, from: iso(from), to: iso(to), tags, note }));
}
