import { z } from "zod";
import { runId, scheduleId } from "../model/views/common.ts";
import type { Context } from "../service/context.ts";
import { type IdKind, uuidsOf } from "../service/uuids.ts";

type Schema = z.core.$ZodType;
type Replace = (kind: IdKind, id: number, own_uuid?: unknown) => unknown;

/**
 * Ids are recognised by their schema's definition. `describe` copies a schema, so the schema itself can't be compared.
 */
export const idKindOf = ({ _zod: { def } }: Schema): IdKind | null =>
  def === scheduleId.def ? "schedule" : def === runId.def ? "run" : null;

/** A copy with other ids. It goes only where the schema leads, so never into params or results. */
function mapIds(schema: Schema, value: unknown, replace: Replace, own_uuid?: unknown): unknown {
  if (value === null || value === undefined) return value;
  const kind = idKindOf(schema);
  if (kind) return replace(kind, Number(value), own_uuid);
  if (schema instanceof z.ZodNullable || schema instanceof z.ZodOptional)
    return mapIds(schema.unwrap(), value, replace, own_uuid);
  if (schema instanceof z.ZodArray) return (value as unknown[]).map((item) => mapIds(schema.element, item, replace));
  if (schema instanceof z.ZodUnion) {
    const option = schema.options.find((each) => z.safeParse(each, value).success);
    return option ? mapIds(option, value, replace) : value;
  }
  if (!(schema instanceof z.ZodObject)) return value;
  const copy: Record<string, unknown> = { ...value };
  for (const [key, field] of Object.entries(schema.shape))
    copy[key] = mapIds(field, copy[key], replace, key === "id" ? copy.uuid : undefined);
  return copy;
}

/** Replaces the ids in an answer with UUIDs. That is the only difference between v1 and v2 of the API. */
export async function withUuids(context: Context, schema: Schema, value: unknown): Promise<unknown> {
  const uuids = { schedule: new Map<number, unknown>(), run: new Map<number, unknown>() };
  mapIds(schema, value, (kind, id, own_uuid) => uuids[kind].set(id, uuids[kind].get(id) ?? own_uuid));
  for (const kind of ["schedule", "run"] as const) {
    const unknown = [...uuids[kind]].flatMap(([id, uuid]) => (uuid ? [] : id));
    for (const [id, uuid] of await uuidsOf(context, kind, unknown)) uuids[kind].set(id, uuid);
  }
  return mapIds(schema, value, (kind, id) => uuids[kind].get(id) ?? null);
}
