export { cadenceOf } from "./cadence.ts";
export { clockChangeNear, explainInstant } from "./clock-changes.ts";
export { compile, initialAnchor, type Timing } from "./compile.ts";
export { describeTiming } from "./describe.ts";
export { TimingError } from "./error.ts";
export { startTime } from "./jitter.ts";
export { nearest } from "./nearest.ts";
export { normalizeTiming } from "./normalize.ts";
export { previewTiming } from "./preview.ts";
export { maskFromRow, readQueryRows } from "./query.ts";
export { graceMs, settleTicks } from "./settle.ts";
export { KINDS, type Kind, MISSED_POLICIES, type MissedPolicy, type QueryRow, type TimingSpec } from "./spec.ts";
export { type Language, type Text, text } from "./text.ts";
export { parseDuration } from "./units.ts";
export { timingWarnings } from "./warnings.ts";
export {
  canonicalZone,
  formatLocal,
  fromLocal,
  hostZone,
  offsetAt,
  unknownZone,
  ZONE_RULES_VERSION,
  zoneNames,
} from "./zones.ts";
