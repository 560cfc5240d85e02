import { z } from "zod";
import { time, words } from "./common.ts";

export const freezeView = z.object({
  name: z.string(),
  team: words,
  from: time,
  to: time,
  tags: z.array(z.string()),
  note: words,
  state: z.enum(["planned", "active", "ended"]),
  origin: words.describe("The file that it comes from"),
  editable: z.boolean(),
  version: z.int(),
  warnings: z.array(z.string()),
});
export type FreezeView = z.output<typeof freezeView>;
