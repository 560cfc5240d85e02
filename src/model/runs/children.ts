import { z } from "zod";
import { instant, meta, params, priority, shortText } from "../fields.ts";

// The jobs that a function's `children` call enqueues. They travel to the cluster in batches.

export const MAX_CHILDREN = 100_000;
export const CHILDREN_AT_ONCE = 500;

export const childJob = z.strictObject({
  script_id: shortText,
  params: params.optional(),
  start_at: instant.nullish(),
  priority: priority.nullish(),
  partition: shortText.nullish(),
  meta: meta.nullish(),
});

/** Only the parent's attempt knows its secrets, so it names the params in which it has found one. */
export const sentChild = childJob.extend({ secret_params: z.array(z.string()).optional() });
