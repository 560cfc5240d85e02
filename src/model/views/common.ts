// This folder has the views: what the API, the library and the console are given. This file has the pieces that they
// share.

import { z } from "zod";

/** Ids are marked by being these very schemas: that is how the serializer finds them to show UUIDs instead. */
export const scheduleId = z.int().describe("A schedule's id; its UUID in v2");
export const runId = z.int().describe("A run's id; its UUID in v2");

export const time = z.iso.datetime();
export const json = z.record(z.string(), z.unknown());
export const words = z.string().nullable();

export const fileProblemView = z.object({ file: z.string(), line: z.int().nullable(), message: z.string() });

export const listOf = <T extends z.ZodType>(item: T) => z.object({ items: z.array(item), next_cursor: words });
export interface List<T> {
  items: T[];
  next_cursor: string | null;
}
