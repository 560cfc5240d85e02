import { z } from "zod";
import { text } from "../../language/text.ts";
import { TickwellError } from "../errors.ts";
import { label, shortText } from "../fields.ts";

/** All that an agent's token allows. */
export const agentGrantInput = z.strictObject({
  instances: z
    .union([shortText, z.array(shortText).min(1).max(100)])
    .transform((names) => [names].flat())
    .describe("The names that it may join under; * stands for any characters"),
  labels: z.array(label).max(100).default([]).describe("The labels that it may claim"),
});
export const agentGrantView = z.object({ instances: z.array(z.string()), labels: z.array(z.string()) });
export type AgentGrant = z.output<typeof agentGrantView>;

export function matchesName(pattern: string, name: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.length - at >= last.length && name.endsWith(last);
}

export const allowsName = (grant: AgentGrant, name: string): boolean =>
  grant.instances.some((pattern) => matchesName(pattern, name));

export function authorizeAgent(grant: AgentGrant, { name, labels }: { name: string; labels: string[] }): void {
  if (!allowsName(grant, name)) {
    const names = grant.instances.join(", ");
    const message = text(
      `This token can't join as "${name}". Give --instance-id a name that it allows: ${names}.`,
      `С этим токеном нельзя подключиться как «${name}». Укажите в --instance-id разрешённое имя: ${names}.`,
    );
    throw new TickwellError("forbidden", "name_not_allowed", message);
  }
  const other = labels.find((each) => !grant.labels.includes(each));
  if (other === undefined) return;
  const allowed = grant.labels.join(", ");
  const message = text(
    `This token can't claim the label "${other}". It allows ${allowed || "no labels"}.`,
    `С этим токеном нельзя взять метку «${other}». Разрешённые метки: ${allowed || "нет"}.`,
  );
  throw new TickwellError("forbidden", "label_not_allowed", message);
}
