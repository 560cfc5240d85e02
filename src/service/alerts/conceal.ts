import { text } from "../../language/text.ts";
import { can } from "../../model/access/access.ts";
import type { Run } from "../../model/runs/run.ts";
import type { RunView } from "../../model/views/runs.ts";
import type { Context } from "../context.ts";

// An alert's run carries its rule's params, such as an address or a key, and only admins may read rules. Whatever the
// script returns, prints or fails with may quote them.

export const CONCEALED = text(
  'The details of an alert need the permission "admin".',
  "Чтобы видеть подробности оповещения, нужно право «admin».",
);

/** An alert's own params that say only what it was about. They win a clash, so none comes from the rule. */
const PLAIN = ["kind", "subject", "link", "name", "schedule_id", "run_id"];

export const isConcealed = ({ actor }: Context, { trigger, team }: Pick<Run, "trigger" | "team">): boolean =>
  trigger === "alert" && !can(actor, "admin", { team });

export function concealAlert(context: Context, view: RunView): RunView {
  if (!isConcealed(context, view)) return view;
  const note = CONCEALED[context.language];
  const blank = <T extends { error: string | null }>(part: T): T => ({
    ...part,
    result: null,
    error: part.error && note,
  });
  return {
    ...blank(view),
    params: Object.fromEntries(Object.entries(view.params).filter(([name]) => PLAIN.includes(name))),
    // A script's own words, or the address of a target that is down.
    message: view.reason === "script" || view.status === "paused" ? note : view.message,
    reported_status: null,
    attempts: view.attempts.map((attempt) => ({ ...blank(attempt), reported_status: null })),
    steps: view.steps.map((step) => ({ ...blank(step), log: null })),
  };
}
