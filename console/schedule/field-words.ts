import { fieldName } from "../i18n/fields.ts";
import { dateTime, span, weekdayName } from "../i18n/format.ts";
import { failureName, kindName, missedName, overlapName, retryName } from "../i18n/terms.ts";
import { inWords, isEmpty, isObject } from "../ui/Value.tsx";

const NAMES: Record<string, (name: string) => string> = {
  kind: kindName.or,
  missed_policy: missedName.or,
  overlap_policy: overlapName.or,
  retry_policy: retryName.or,
  retry_on: failureName.or,
};
const INSTANTS = ["at", "until", "anchor", "backfill_from", "backfill_to"];
/** Unlike params, these are made of fields of our own. */
const NESTED = ["preset", "pause"];

/** The value of one of a schedule's fields, as a person would say it. */
export function fieldInWords(field: string, value: unknown): string {
  if (isEmpty(value)) return inWords(value);
  if (NESTED.includes(field) && isObject(value))
    return Object.entries(value)
      .map(([name, each]) => `${fieldName.or(name)}: ${fieldInWords(name, each)}`)
      .join("; ");
  if (field === "weekdays" && Array.isArray(value)) return value.map(weekdayName).join(", ");
  if (field.endsWith("_seconds") && field !== "every_seconds") return span(Number(value) * 1000, 4);
  if (INSTANTS.includes(field) && (typeof value === "string" || typeof value === "number")) return dateTime(value);
  const say = NAMES[field];
  return say ? [value].flat().map(String).map(say).join(", ") : inWords(value);
}
