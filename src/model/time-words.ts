import { canonicalZone, formatLocal } from "../timing/index.ts";

/**
 * Falls back on UTC, because a message may be about the very fact that this version doesn't know the schedule's zone.
 */
const known = (zone: string): string => canonicalZone(zone) ?? "UTC";

/** "2027-03-28 03:00", with seconds only where there are any. */
export const shortTime = (zone: string, at: number): string => formatLocal(known(zone), at).replace(/:00$/, "");

/** For a sentence that is read beside times in another zone, or by itself. */
export const zonedTime = (zone: string, at: number): string => `${shortTime(zone, at)} (${known(zone)})`;
