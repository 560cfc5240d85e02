import type { Text } from "../../language/text.ts";
import { DAY_MS } from "../../model/fields.ts";

/** How many items are shown of each kind that needs attention. */
export const SHOWN = 10;
/** Kinds that have no total at hand are counted up to this. */
export const COUNTED = 1000;
/** Nothing ever clears a lost instance, or the failure of a run that has no schedule, so they fade. */
export const FADE_MS = DAY_MS;

export interface Item {
  title: string;
  text: Text;
  since?: number | null;
  schedule_id?: number | null;
  run_id?: number | null;
  external?: boolean;
}
