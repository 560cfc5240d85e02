import { z } from "zod";
import { staleVersion } from "./errors.ts";
import { writeJson } from "./json.ts";
import { sha256 } from "./sha256.ts";

// Versions for things that keep no counter of their edits, such as users and alert rules.

export const basedOn = z.int().min(1).optional().describe("The version that this edit is based on");

/** A number that changes whenever the content does. It does not grow, so it can only be compared for equality. */
export const versionOf = (content: unknown): number => 1 + Number.parseInt(sha256(writeJson(content)).slice(0, 12), 16);

/** Refuses an edit that is based on another version. One that names none goes through. */
export function checkVersion(given: number | undefined, current: number): void {
  if (given !== undefined && given !== current) throw staleVersion(given, current);
}
