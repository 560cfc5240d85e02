import { z } from "zod";
import { time } from "./common.ts";

export const backfillProgress = z.object({
  id: z.int(),
  from: time.describe("Its first tick"),
  to: time.describe("Its last tick"),
  runs: z.int(),
  ended: z.int(),
  failed: z.int().describe("Among those that ended"),
});
export type BackfillProgress = z.output<typeof backfillProgress>;
