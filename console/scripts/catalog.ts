import type { ScriptView } from "../../src/model/views/scripts.ts";
import { useAll } from "../api/queries.ts";

export const useScript = (id: string): ScriptView | undefined =>
  useAll<ScriptView>("scripts").data?.find((script) => script.id === id);

/** All of an id before its last `/` or `.`; empty for one that has neither. */
export const groupOf = (id: string): string => id.replace(/[/.]?[^/.]*$/, "");

/** The scripts whose id or title holds `search`, by group. Those in no group come first. */
export function grouped(scripts: ScriptView[], search: string): [group: string, scripts: ScriptView[]][] {
  const wanted = search.trim().toLowerCase();
  const groups = new Map<string, ScriptView[]>();
  for (const script of scripts.filter(({ id, title }) => `${id}\n${title ?? ""}`.toLowerCase().includes(wanted))) {
    const group = groupOf(script.id);
    if (!groups.get(group)?.push(script)) groups.set(group, [script]);
  }
  return [...groups].sort(([a], [b]) => a.localeCompare(b));
}
