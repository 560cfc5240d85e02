import { alerts } from "./alerts.ts";
import { calendars } from "./calendars.ts";
import { freezes } from "./freezes.ts";
import type { ThingKind } from "./kind.ts";
import { schedules } from "./schedules.ts";
import { scripts } from "./scripts.ts";

/** Things are stored in this order and removed in the reverse, so a kind comes after those that it uses. */
export const THING_KINDS: ThingKind[] = [scripts, alerts, calendars, freezes, schedules];
