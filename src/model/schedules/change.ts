import { isCollection, writeJson } from "../json.ts";

export const CHANGE_ACTIONS = [
  "create",
  "edit",
  "enable",
  "disable",
  "pause",
  "resume",
  "run_requested",
  "run_withdrawn",
  "approve",
  "reject",
  "cancel",
  "dismiss",
  "renew",
  "delete",
  "restore",
  "adopt",
] as const;
export type ChangeAction = (typeof CHANGE_ACTIONS)[number];

export const CHANGE_ENTITIES = [
  "schedule",
  "run",
  "script",
  "secret",
  "calendar",
  "freeze",
  "alert",
  "user",
  "role",
  "token",
  "team",
  "instance",
  "partition",
] as const;
export type ChangeEntity = (typeof CHANGE_ENTITIES)[number];

export interface FieldChange {
  field: string;
  old: unknown;
  new: unknown;
}

/** Why a set was applied. It is recorded with each of the changes. */
export interface ChangeReason {
  note?: string;
  commit?: string;
}

/** One entry of the audit trail. */
export interface Change {
  entity: ChangeEntity;
  entity_id: string;
  at: number;
  actor: string;
  action: ChangeAction;
  fields: FieldChange[];
  run_id?: number | null;
  /** Who may read it besides those who may read everything. */
  team?: string | null;
}

function sorted(value: unknown): unknown {
  if (!isCollection(value) || value instanceof Date) return value;
  if (Array.isArray(value)) return value.map(sorted);
  const fields = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(fields.map(([key, item]) => [key, sorted(item)]));
}

/** JSON that is the same for equal values, whatever the order of their keys. */
export const canonical = (value: unknown): string => writeJson(sorted(value));

export const same = (a: unknown, b: unknown): boolean =>
  a === b || writeJson(a) === writeJson(b) || canonical(a) === canonical(b);

/** The fields that differ. An absent field counts as null. */
export function diff(before: object, after: object): FieldChange[] {
  const [a, b] = [before, after] as [Record<string, unknown>, Record<string, unknown>];
  return [...new Set([...Object.keys(a), ...Object.keys(b)])]
    .filter((field) => !same(a[field] ?? null, b[field] ?? null))
    .map((field) => ({ field, old: a[field] ?? null, new: b[field] ?? null }));
}
