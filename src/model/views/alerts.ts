import { z } from "zod";
import { LANGUAGES } from "../../language/text.ts";
import { ALERT_KINDS, alertRule } from "../alerts/rule.ts";
import { basedOn } from "../content-version.ts";
import { runView } from "./runs.ts";

export const alertRuleView = z.object({
  id: z.int(),
  version: z.int(),
  team: z.string().nullable(),
  on: z.array(z.enum(ALERT_KINDS)),
  run: z.string().describe("The script that delivers the alert"),
  params: z.record(z.string(), z.unknown()),
  after_failures: z.int(),
  tags: z.array(z.string()),
  language: z.enum(LANGUAGES),
  summarise: z.boolean(),
  origin: z.string().nullable().describe("The file that it comes from"),
  editable: z.boolean(),
  script_missing: z.boolean().describe("No instance can run its script, so its alerts wait"),
});
export type AlertRuleView = z.output<typeof alertRuleView>;

const { on, run, params, after_failures, tags, language, summarise } = alertRule.shape;

/** Changes the given fields; null unsets one. */
export const alertRulePatch = z.strictObject({
  version: basedOn,
  team: alertRule.shape.team,
  on: on.optional(),
  run: run.optional(),
  params: params.nullable(),
  after_failures: after_failures.nullable(),
  tags: tags.nullable(),
  language: language.nullable(),
  summarise: summarise.nullable(),
});

export const alertTestRequest = z.strictObject({
  rule_id: z.int().min(1).optional().describe("The rule to try; without it, all of them"),
});

export const alertTestView = z.object({ items: z.array(z.object({ rule_id: z.int(), run: runView })) });
export type AlertTestView = z.output<typeof alertTestView>;
